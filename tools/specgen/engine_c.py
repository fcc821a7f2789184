"""Emits ibscope/hw.h and soc.h: plain macros, usable in a kernel and in firmware."""

from .common import banner
from .engine import Engine


def emit(engine: Engine) -> str:
    macros = {constant.name: f"{constant.value:#x}u" for constant in engine.constants}
    for enum in engine.enums.values():
        macros |= {f"{enum.name}_{value}": f"{n}u" for n, value in enumerate(enum.values)}
    for struct in engine.structs.values():
        for field in struct.fields:
            name = f"{struct.name}_{field.name}"
            if struct.bits > 64:
                macros[f"{name}_word"] = f"{field.shift // 64}"
            macros[f"{name}_shift"] = f"{field.shift % 64}"
            macros[f"{name}_mask"] = f"{((1 << field.bits) - 1) << field.shift % 64:#x}ull"
    for block in engine.blocks:
        macros[f"block_{block.name}_type"] = f"{block.type}u"
        macros[f"block_{block.name}_major_version"] = f"{block.major_version}u"
        macros[f"block_{block.name}_version"] = f"{block.version}u"
        macros[f"block_{block.name}_bytes"] = f"{block.bytes:#x}u"
        macros[f"block_{block.name}_address"] = f"{block.address:#x}u"
        macros[f"block_{block.name}_settings(x)"] = " ".join(
            f"X({register.offset:#x}u, {register.count}u, {register.stride}u)"
            for register in block.registers
            if register.access in ("setting", "table")
        )
        macros |= {f"{block.name}_max_{name}": f"{n}u" for name, n in block.parameters.items()}
        for register in block.registers:
            name = f"reg_{block.name}_{register.name}"
            if register.since:
                macros[f"{name}_since"] = f"{register.since}u"
            if register.count_name:
                macros[f"{name}(i)"] = f"({register.offset:#x}u + {register.stride}u * (I))"
            else:
                macros[name] = f"{register.offset:#x}u"
    guard = f"IBSCOPE_{engine.names.stem.upper()}_H"
    prefix = engine.names.macro_prefix
    lines = [
        f"/* {banner(engine.names.source)}",
        " * A REG counts from the start of its block. A WORD is 64 bits, little-endian.",
        " * SETTINGS lists a block's settings and tables as X(offset, count, stride). */",
        f"#ifndef {guard}",
        f"#define {guard}",
        "",
        *(f"#define {prefix}_{name.upper()} {value}".rstrip() for name, value in macros.items()),
        "",
        "#endif",
        "",
    ]
    return "\n".join(lines)
