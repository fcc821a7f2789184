"""What is generated from spec/infiniband.toml and spec/line.toml."""

from pathlib import Path

from .. import docs, infiniband, infiniband_cpp, infiniband_sv, line, line_cpp, line_sv


def generate(spec: Path) -> dict[str, str]:
    protocol = infiniband.read(spec / "infiniband.toml")
    lanes = line.read(spec / "line.toml")
    return {
        "rtl/ib_spec_pkg.sv": infiniband_sv.emit(protocol),
        "rtl/ib_line_pkg.sv": line_sv.emit(lanes),
        "include/ibscope/protocol/tables.hpp": infiniband_cpp.emit(protocol),
        "include/ibscope/protocol/line.hpp": line_cpp.emit(lanes),
        "docs/reference/fields.md": docs.fields(protocol),
    }
