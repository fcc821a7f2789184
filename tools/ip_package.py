"""Gathers the RTL that users put into their own designs.

Usage: ip_package.py OUT VERSION SOURCE...

The sources come in the order of compilation. Each module and package gets the prefix ibscope_, so
that it cannot clash with a user's axi_pkg or async_fifo, and each include is put in its place.
"""

import re
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PREFIX = "ibscope_"
SWITCH = """`ifdef IBSCOPE_ASSERTIONS
  localparam bit Assertions = 1'b1;
`else
  localparam bit Assertions = 1'b0;
`endif
"""
# The RTL has no delays. A time scale of its own would carry over into the user's files.
NO_TIME_SCALE = "/* verilator lint_off TIMESCALEMOD */\n{}/* verilator lint_on TIMESCALEMOD */\n"
CONSTRAINTS = ROOT / "rtl/probe/probe.sdc"


def with_includes(text: str) -> str:
    return re.sub(
        r'^ *`include "(.+)"$', lambda found: (ROOT / found[1]).read_text(), text, flags=re.M
    )


def with_prefix(text: str, names: list[str]) -> str:
    """Signals may have a module's name too, so only declarations and uses are changed."""
    name = rf"(?:{'|'.join(names)})\b"
    declared = rf"(?<=^module )(?={name})|(?<=^package )(?={name})"
    in_scope = rf"\b(?={name}::)"
    text = re.sub(f"{declared}|{in_scope}", PREFIX, text, flags=re.M)
    instance = rf"^([^/\n]*?)\b(?={name} +(?:#\(|u_\w+ *\())(?<!module )"
    return re.sub(instance, rf"\1{PREFIX}", text, flags=re.M)


def with_assertions_off(text: str) -> str:
    """They are for our own benches, and would stop a user's before its first reset."""
    text = re.sub(r"\bassert \(", f"if ({PREFIX}hw_pkg::Assertions) assert (", text)
    text = text.replace(f"package {PREFIX}hw_pkg;\n", f"package {PREFIX}hw_pkg;\n{SWITCH}")
    if "unique case" not in text:
        return text
    text = text.replace("unique case", "/* verilator lint_off CASEINCOMPLETE */ case")
    return f"{text}/* verilator lint_on CASEINCOMPLETE */\n"


def core_file(version: str, files: list[str]) -> str:
    return "\n".join(
        [
            "CAPI=2:",
            f"name: ::ibscope:{version}",
            "description: The recording engine behind the tops of 'ibscope probe generate'",
            "filesets:",
            "  rtl:",
            "    file_type: systemVerilogSource",
            "    files:",
            *(f"      - {name}" for name in files),
            "targets:",
            "  default:",
            "    filesets: [rtl]",
            "",
        ]
    )


def main(out: Path, version: str, sources: list[Path]) -> None:
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    names = [source.stem for source in sources]
    files = [f"{PREFIX}{name}.sv" for name in names]
    for source, file in zip(sources, files, strict=True):
        text = with_prefix(with_includes(source.read_text()), names)
        (out / file).write_text(NO_TIME_SCALE.format(with_assertions_off(text)))
    (out / "ibscope.f").write_text("".join(f"{file}\n" for file in files))
    (out / "ibscope.core").write_text(core_file(version, files))
    shutil.copy(CONSTRAINTS, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], [Path(name) for name in sys.argv[3:]])
