"""What is generated from spec/upli.toml."""

from pathlib import Path

from ... import infiniband
from . import upli, upli_cpp, upli_docs, upli_sv


def generate(spec: Path) -> dict[str, str]:
    interface = upli.read(spec / "upli.toml", infiniband.read(spec / "infiniband.toml"))
    return {
        "rtl/upli_spec_pkg.sv": upli_sv.emit(interface),
        "include/ibscope/protocol/upli_tables.hpp": upli_cpp.emit(interface),
        "docs/reference/upli-fields.md": upli_docs.emit(interface),
    }
