"""Emits the reference pages docs/reference/registers.md and docs/reference/fields.md."""

from .common import banner
from .engine import ACCESS, Block, Engine, Struct
from .infiniband import Protocol


def table(heading: list[str], rows: list[list[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows]] + [""]


def _struct(struct: Struct) -> list[str]:
    rows = []
    for field in struct.fields:
        top = f"{field.shift + field.bits - 1}:" if field.bits > 1 else ""
        rows.append([f"{top}{field.shift}", f"`{field.name}`", field.doc])
    return [f"### `{struct.name}`", "", struct.doc, "", *table(["Bits", "Field", "Meaning"], rows)]


def _block(block: Block) -> list[str]:
    rows = [
        [
            f"{register.offset:#06x}",
            f"`{register.name}`" + (f" × {register.count}" if register.count_name else ""),
            f"[`{register.struct.name}`](#{register.struct.name})"
            if register.struct
            else str(register.bits),
            register.access,
            register.doc,
        ]
        for register in block.registers
    ]
    return [
        f"### Block `{block.name}`",
        "",
        f"Type {block.type}, major version {block.major_version}, version {block.version}, "
        f"at {block.address:#06x}. {block.doc}",
        "",
        *table(["Offset", "Register", "Bits", "Access", "Meaning"], rows),
    ]


def registers(engine: Engine) -> str:
    lines = [
        f"<!-- {banner(engine.names.source)} -->",
        f"# {engine.names.title}",
        "",
        "This page is for those who write a driver or a bench. The [glossary](glossary.md)",
        "explains its terms.",
        "",
        "Registers are little-endian, and every access is 32 bits wide. To find a block, follow",
        "the chain of [headers](#block_header) from address 0. Access the low half of a wider",
        "register first. Reading the low half latches the high half, and a write takes effect when",
        "the high half is written.",
        "",
        *table(["Access", "Meaning"], [[name, doc] for name, doc in ACCESS.items()]),
        "## Blocks",
        "",
    ]
    for block in engine.blocks:
        lines += _block(block)
    lines += ["## Layouts", ""]
    for struct in engine.structs.values():
        lines += _struct(struct)
    lines += ["## Enums", ""]
    for enum in engine.enums.values():
        rows = [[str(n), f"`{name}`", doc] for n, (name, doc) in enumerate(enum.values.items())]
        lines += [f"### `{enum.name}`", "", enum.doc, ""]
        lines += table(["Value", "Name", "Meaning"], rows)
    rows = [[f"`{row.name}`", f"{row.value}", row.doc] for row in engine.constants]
    return "\n".join([*lines, "## Constants", "", *table(["Name", "Value", "Meaning"], rows)])


def fields(protocol: Protocol) -> str:
    rows = []
    for header in protocol.headers.values():
        rows.append([f"**`{header.name}`**", str(8 * header.size or ""), header.title])
        rows += [[f"`{header.name}.{f.name}`", str(f.bits), f.title] for f in header.fields]
    opcodes = [
        [f"`{opcode.name}`", str(opcode.value), ", ".join(h.name for h in opcode.headers)]
        for opcode in protocol.opcodes
    ]
    return "\n".join(
        [
            f"<!-- {banner('infiniband.toml')} -->",
            "# Header fields and opcodes",
            "",
            "These are InfiniBand's names for `--fields` and for [expressions](expressions.md),",
            "as in `ibscope decode FILE --where 'lrh.vl == 15'`. That page lists the other names.",
            "",
            *table(["Name", "Bits", "Meaning"], rows),
            "## Opcodes",
            "",
            *table(["Name", "Value", "Extended headers"], opcodes),
        ]
    )
