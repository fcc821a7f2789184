"""Emits a package of constants, enums and structs for the RTL."""

from . import sv
from .common import camel
from .engine import Engine, Enum, Struct


def _enum(enum: Enum) -> list[str]:
    names = ", ".join(camel(f"{enum.name}_{value}") for value in enum.values)
    return [f"typedef enum {sv.logic(enum.bits)} {{{names}}} {enum.name}_e;", ""]


def _struct(struct: Struct) -> list[str]:
    lines = ["typedef struct packed {"]
    for field in reversed(struct.fields):
        kind = f"{field.enum.name}_e" if field.enum else sv.logic(field.bits)
        lines.append(f"  {kind} {field.name};")
    return [*lines, f"}} {struct.name}_t;", ""]


def emit(engine: Engine) -> str:
    body = sv.constants(engine.constants)
    for block in engine.blocks:
        for name, value in block.parameters.items():
            body.append(f"localparam int unsigned Max{camel(name)} = {value};")
    body.append("")
    for enum in engine.enums.values():
        body += _enum(enum)
    for struct in engine.structs.values():
        body += _struct(struct)
    return sv.package(engine.names.source, f"{engine.names.stem}_pkg", body)
