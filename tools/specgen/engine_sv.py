"""Emits a package of constants, enums and structs for the RTL."""

from . import sv
from .common import camel
from .engine import Block, Engine, Enum, Struct


def _enum(enum: Enum) -> list[str]:
    names = ", ".join(camel(f"{enum.name}_{value}") for value in enum.values)
    return [f"typedef enum {sv.logic(enum.bits)} {{{names}}} {enum.name}_e;", ""]


def _struct(struct: Struct) -> list[str]:
    lines = ["typedef struct packed {"]
    for field in reversed(struct.fields):
        kind = f"{field.enum.name}_e" if field.enum else sv.logic(field.bits)
        lines.append(f"  {kind} {field.name};")
    return [*lines, f"}} {struct.name}_t;", ""]


def _write_struct(block: Block) -> list[str]:
    tables = [register for register in block.registers if register.in_ram]
    if not tables:
        return []
    return [
        "// A write to a table that is kept in RAM. At most one of the flags is set.",
        "typedef struct packed {",
        *(f"  logic {table.name};" for table in tables),
        f"  {sv.logic(max(table.count - 1 for table in tables).bit_length())} index;",
        "  logic [63:0] entry;",
        f"}} {block.name}_write_t;",
        "",
    ]


def emit(engine: Engine) -> str:
    body = sv.constants(engine.constants)
    for block in engine.blocks:
        for name, value in block.parameters.items():
            body.append(f"localparam int unsigned Max{camel(name)} = {value};")
        body += [
            f"localparam int unsigned {camel(f'{block.name}_{register.name}')}Address = "
            f"'h{block.address + register.offset:x};"
            for register in block.registers
            if register.access == "command"
        ]
    body.append("")
    for enum in engine.enums.values():
        body += _enum(enum)
    for struct in engine.structs.values():
        body += _struct(struct)
    for block in engine.blocks:
        body += _write_struct(block)
    return sv.package(engine.names.source, f"{engine.names.stem}_pkg", body)
