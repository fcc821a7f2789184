"""Emits ibscope/protocol/tables.hpp: headers, fields and opcodes for the host."""

from . import cpp
from .common import camel
from .infiniband import Field, Header, Protocol

TYPES = """\
struct HeaderInfo {
  std::string_view name;
  std::uint32_t bytes;  // 0 where the size varies
  bool extended;
};

struct HeaderField {
  std::string_view name;
  Header header;
  std::uint32_t bit;  // From the top bit of the header's first byte
  std::uint32_t bits;
  bool variant;  // Taken as all ones in the ICRC
  bool gid;
  std::optional<std::uint8_t> syndrome_opcode;  // Present only when the AETH has this one
  std::optional<Header> also_in;
  bool flag;  // Alone in an expression it means "is 1"
};

struct OpcodeInfo {
  std::string_view name;  // Empty for an opcode that is not defined
  std::uint64_t headers;  // The extended ones in a packet's order: a Header a byte, first lowest
  bool payload;
  bool response;
  bool carries_mads;
};
"""


def _field(header: Header, field: Field) -> str:
    flags = f"{cpp.boolean(field.variant)}, {cpp.boolean(field.format == 'gid')}"
    place = f"Header::k{camel(header.name)}, {field.bit}, {field.bits}"
    guard = "{}" if field.syndrome_opcode is None else field.syndrome_opcode
    also_in = f"Header::k{camel(field.also_in)}" if field.also_in else "{}"
    flag = cpp.boolean(field.format == "flag")
    return f'{{"{header.name}.{field.name}", {place}, {flags}, {guard}, {also_in}, {flag}}}'


def emit(protocol: Protocol) -> str:
    headers = list(protocol.headers.values())
    body = cpp.constants(protocol.constants)
    body += ["// A header's value is its anchor in the match tables."]
    body += ["enum class Header : std::uint16_t {"]
    body += [f"  k{camel(header.name)}," for header in headers]
    body += ["};", "", TYPES]
    rows = [f'{{"{h.name}", {h.size}, {cpp.boolean(h.extended)}}}' for h in headers]
    body += cpp.array("HeaderInfo", "kHeaders", rows)

    fields = {
        f"k{camel(header.name)}{camel(field.name)}": _field(header, field)
        for header in headers
        for field in header.fields
    }
    body += [f"inline constexpr HeaderField {name}{row};" for name, row in fields.items()]
    body += ["", *cpp.array("HeaderField", "kHeaderFields", list(fields))]

    rows = ["{}"] * 256
    for opcode in protocol.opcodes:
        flags = ", ".join(map(cpp.boolean, (opcode.payload, opcode.response, opcode.carries_mads)))
        order = int.from_bytes(bytes(header.anchor for header in opcode.headers), "little")
        rows[opcode.value] = f'{{"{opcode.name}", {order:#x}, {flags}}}'
    body += cpp.array("OpcodeInfo", "kOpcodes", rows)
    for opcode in protocol.opcodes:
        body.append(f"inline constexpr std::uint8_t k{camel(opcode.name)} = {opcode.value:#x};")
    includes = ["<array>", "<cstdint>", "<optional>", "<string_view>"]
    return cpp.header_file("infiniband.toml", "ibscope::protocol", includes, [*body, ""])
