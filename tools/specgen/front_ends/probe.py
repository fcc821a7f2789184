"""What is generated from spec/probe.toml: its constants, for the RTL and for the host."""

from pathlib import Path

from .. import cpp, sv
from ..common import constants_of, load

SOURCE = "probe.toml"


def generate(spec: Path) -> dict[str, str]:
    constants = constants_of(load(spec / SOURCE))
    return {
        "rtl/probe_spec_pkg.sv": sv.package(SOURCE, "probe_spec_pkg", sv.constants(constants)),
        "include/ibscope/protocol/probe_tables.hpp": cpp.header_file(
            SOURCE, "ibscope::probe", ["<cstdint>"], cpp.constants(constants)
        ),
    }
