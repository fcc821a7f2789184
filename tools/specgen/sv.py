"""Pieces that all generated SystemVerilog shares."""

from .common import Constant, banner, camel


def package(source: str, name: str, body: list[str]) -> str:
    # A package describes the whole interface, whether or not one image uses all of it.
    lines = [f"// {banner(source)}", "/* verilator lint_off UNUSEDPARAM */", f"package {name};", ""]
    lines += [f"  {line}".rstrip() for line in body]
    lines += ["endpackage", "/* verilator lint_on UNUSEDPARAM */", ""]
    return "\n".join(lines)


def constants(rows: list[Constant]) -> list[str]:
    return [
        f"localparam int unsigned {camel(row.name)} = 32'h{row.value:x};  // {row.doc}"
        for row in rows
    ] + [""]


def logic(bits: int) -> str:
    return "logic" if bits == 1 else f"logic [{bits - 1}:0]"


def word_table(name: str, bits: int, entries: list[int]) -> str:
    value = sum(entry << (bits * index) for index, entry in enumerate(entries))
    shape = f"logic [{len(entries) - 1}:0][{bits - 1}:0]"
    return f"localparam {shape} {name} = {bits * len(entries)}'h{value:x};"
