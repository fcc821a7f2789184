"""Emits ib_spec_pkg: header sizes, field positions and the opcode table for the RTL."""

from . import sv
from .common import camel
from .infiniband import Header, Opcode, Protocol


def _header(header: Header) -> list[str]:
    name = camel(header.name)
    lines = [f"localparam int unsigned Anchor{name} = {header.anchor};"]
    if header.size:
        lines.append(f"localparam int unsigned {name}Bytes = {header.size};")
    if any(header.variant_mask):
        mask = int.from_bytes(header.variant_mask, "little")
        bits = 8 * header.size
        lines.append(f"localparam {sv.logic(bits)} {name}Variant = {bits}'h{mask:x};")
    if header.fields:
        lines.append("typedef struct packed {")
        position = 0
        for field in header.fields:
            if field.bit > position:
                lines.append(f"  {sv.logic(field.bit - position)} unnamed{position};")
            if field.bit >= position:
                lines.append(f"  {sv.logic(field.bits)} {field.name};")
                position = field.bit + field.bits
        if position < 8 * header.size:
            lines.append(f"  {sv.logic(8 * header.size - position)} unnamed{position};")
        lines.append(f"}} {header.name}_t;")
    return [*lines, ""]


def _offsets(opcode: Opcode, payload: Header) -> int:
    """The words between the BTH and each header after it, in four bits at the header's anchor."""
    table = words = 0
    for header in [*opcode.headers, payload]:
        table |= words << 4 * header.anchor
        words += header.size // 4
    return table


def emit(protocol: Protocol) -> str:
    headers = list(protocol.headers.values())
    count = len(headers)
    body = sv.constants(protocol.constants)
    body += ["// Structs have their first byte highest; variant masks have it lowest."]
    for header in headers:
        body += _header(header)
    extended = sum(header.extended << header.anchor for header in headers)
    payload = protocol.headers["payload"]
    mad_opcodes = " || ".join(
        f"opcode == 8'h{opcode.value:02x}" for opcode in protocol.opcodes if opcode.carries_mads
    )
    body += [
        f"localparam int unsigned Headers = {count};",
        f"localparam {sv.logic(count)} IsExtended = {count}'h{extended:x};",
        "",
        "// What follows the BTH. Both fields are indexed by a header's anchor.",
        "typedef struct packed {",
        "  logic [Headers-1:0] has_header;",
        "  logic [Headers-1:0][3:0] words_after_bth;  // Before the header; 0 if it is absent",
        "} opcode_layout_t;",
        "",
        "function automatic opcode_layout_t opcode_layout(input logic [7:0] opcode);",
        "  case (opcode)",
        *(
            f"    8'h{opcode.value:02x}: return {{{count}'h{opcode.header_mask:x}, "
            f"{4 * count}'h{_offsets(opcode, payload):x}}};  // {opcode.name}"
            for opcode in protocol.opcodes
            if opcode.headers
        ),
        "    default: return '0;",
        "  endcase",
        "endfunction",
        "",
        "function automatic logic carries_mads(input logic [7:0] opcode);",
        f"  return {mad_opcodes};",
        "endfunction",
        "",
    ]
    return sv.package("infiniband.toml", "ib_spec_pkg", body)
