"""Emits ibscope/run_tables.h from spec/run_control.toml, for the driver and the host library."""

from pathlib import Path

from .common import SpecError, Table, banner, constants_of, load
from .engine import Block, Engine, Register

SOURCE = "run_control.toml"

ROW_TYPES = """\
/* A block that a BusEngine must have. */
struct ibscope_needed_block {
\tconst char *name;
\t__u32 type;
\t__u32 major_version;
\t__u32 least_version;
\t__u32 bytes;
};

/* A register, and the member of a struct that holds its value. */
struct ibscope_member {
\t__u32 block_type;
\t__u32 since; /* the version of the block that added the register, or 0 */
\t__u32 register_offset;
\t__u32 member_offset;
\t__u32 bytes; /* of both: 4 or 8 */
};
"""


def _array(kind: str, name: str, rows: list[list[object]]) -> list[str]:
    lines = ["\t{ " + ", ".join(str(cell) for cell in row) + " }," for row in rows]
    return [f"static const struct {kind} {name}[] __attribute__((unused)) = {{", *lines, "};"]


def _blocks(engine: Engine) -> list[str]:
    rows: list[list[object]] = [
        [
            f'"{block.name.upper()}"',
            block.type,
            block.major_version,
            block.least_version,
            block.bytes,
        ]
        for block in engine.blocks
    ]
    return [
        f"#define IBSCOPE_LAST_BLOCK_TYPE {max(block.type for block in engine.blocks)}u",
        *_array("ibscope_needed_block", "ibscope_needed_blocks", rows),
        "",
    ]


def _register(engine: Engine, path: str) -> tuple[Block, Register]:
    for block in engine.blocks:
        for register in block.registers:
            if path == f"{block.name}.{register.name}":
                return block, register
    raise SpecError(f"{SOURCE}: there is no register {path}")


def _members(engine: Engine, name: str, table: Table) -> list[str]:
    struct = f"struct {table['struct']}"
    rows: list[list[object]] = []
    checks = []
    for member, path in table["members"].items():
        block, register = _register(engine, path)
        if ("[]" in member) != (register.count_name is not None):
            raise SpecError(f"{SOURCE}: of {member} and {path}, only one is an array")
        elements = [member.replace("[]", f"[{index}]") for index in range(register.count)]
        for index, element in enumerate(elements):
            offset = f"{register.offset + index * register.stride:#x}"
            place = f"offsetof({struct}, {element})"
            rows.append([block.type, register.since, offset, place, register.stride])
        checks.append(
            f"static_assert(sizeof((({struct} *)0)->{elements[0]}) == {register.stride});"
        )
    array = _array("ibscope_member", f"ibscope_{name}_members", rows)
    return [f"/* {table['doc']} */", *array, *checks, ""]


def emit(spec: Path, engine: Engine) -> str:
    description = load(spec / SOURCE)
    lines = [
        f"/* {banner(SOURCE)}",
        " * Include ibscope/run_control.h instead of this file. */",
        "#ifndef IBSCOPE_RUN_TABLES_H",
        "#define IBSCOPE_RUN_TABLES_H",
        "",
        *(
            f"#define IBSCOPE_{constant.name.upper()} {constant.value}u /* {constant.doc} */"
            for constant in constants_of(description)
        ),
        "",
        ROW_TYPES,
        *_blocks(engine),
    ]
    for name, table in description["tables"].items():
        lines += _members(engine, name, table)
    return "\n".join([*lines, "#endif", ""])
