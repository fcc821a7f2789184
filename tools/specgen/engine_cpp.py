"""Emits ibscope/hw.hpp: typed records and registers for the host."""

from . import cpp
from .common import camel
from .engine import Block, Engine, Enum, Field, Struct

PRELUDE = """\
__extension__ using Uint128 = unsigned __int128;

// `offset` counts from the start of the register's block.
struct Register {
  std::uint32_t offset;
  std::uint32_t bytes;

  [[nodiscard]] constexpr Register operator[](std::size_t index) const {
    return {offset + static_cast<std::uint32_t>(index) * bytes, bytes};
  }
};
"""


def _unsigned(bits: int) -> str:
    size = next(size for size in (8, 16, 32, 64, 128) if bits <= size)
    return "Uint128" if size == 128 else f"std::uint{size}_t"


def _type(field: Field) -> str:
    if field.enum:
        return camel(field.enum.name)
    return "bool" if field.bits == 1 else _unsigned(field.bits)


def _enum(enum: Enum) -> list[str]:
    name = camel(enum.name)
    names = ", ".join(f'"{value}"' for value in enum.values)
    return [
        f"// {enum.doc}",
        f"enum class {name} : {_unsigned(enum.bits)} {{",
        *(f"  k{camel(value)},  // {doc}" for value, doc in enum.values.items()),
        "};",
        f"inline constexpr auto k{name}Names = std::to_array<std::string_view>({{{names}}});",
        f"constexpr std::string_view name({name} value) {{",
        "  const auto index = static_cast<std::size_t>(value);",
        f'  return index < k{name}Names.size() ? k{name}Names[index] : "unknown";',
        "}",
        "",
    ]


def _struct(struct: Struct) -> list[str]:
    name = camel(struct.name)
    word = _unsigned(max(struct.bits, 32))
    lines = [f"// {struct.doc}", f"struct {name} {{"]
    lines += [f"  {_type(field)} {field.name}{{}};  // {field.doc}" for field in struct.fields]
    lines += ["", f"  static constexpr std::size_t kBytes = {-(-struct.bits // 8)};", ""]
    lines += [f"  [[nodiscard]] constexpr {word} pack() const {{", f"    {word} bits = 0;"]
    for field in struct.fields:
        value = f"static_cast<{word}>({field.name}) & {(1 << field.bits) - 1:#x}U"
        lines.append(f"    bits |= ({value}) << {field.shift};")
    lines += ["    return bits;", "  }"]
    lines += [f"  static constexpr {name} unpack({word} bits) {{", "    return {"]
    for field in struct.fields:
        value = f"(bits >> {field.shift}) & {(1 << field.bits) - 1:#x}U"
        lines.append(f"        static_cast<{_type(field)}>({value}),")
    lines += ["    };", "  }", f"  bool operator==(const {name}&) const = default;", "};", ""]
    return lines


def _block(block: Block) -> list[str]:
    numbers = {"type": block.type, "version": block.version, "address": block.address}
    numbers |= {"major_version": block.major_version}
    numbers |= {f"max_{name}": value for name, value in block.parameters.items()}
    return [
        f"namespace {block.name} {{",
        *(f"inline constexpr std::uint32_t k{camel(key)} = {n};" for key, n in numbers.items()),
        *(
            f"inline constexpr Register k{camel(register.name)}"
            f"{{{register.offset:#x}, {register.stride}}};  // {register.doc}"
            for register in block.registers
        ),
        f"}}  // namespace {block.name}",
        "",
    ]


def emit(engine: Engine) -> str:
    body = [PRELUDE, *cpp.constants(engine.constants)]
    for enum in engine.enums.values():
        body += _enum(enum)
    for struct in engine.structs.values():
        body += _struct(struct)
    for block in engine.blocks:
        body += _block(block)
    includes = ["<array>", "<cstddef>", "<cstdint>", "<string_view>"]
    return cpp.header_file("engine.toml", "ibscope::hw", includes, body)
