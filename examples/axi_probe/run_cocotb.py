"""Usage: run_cocotb.py verilator|icarus TRIGGER OUT.pcapng

Builds axi_system with bus_probe.sv, which `ibscope probe generate` has written here, and runs
test_probe.py on it. Icarus reads too little SystemVerilog, so Yosys first makes Verilog of it.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

HERE = Path(__file__).resolve().parent
SHARE = Path(shutil.which("ibscope") or sys.exit("ibscope is not on the PATH")).resolve()
SHARE = SHARE.parents[1] / "share/ibscope"
TOP = "system_with_probe"

simulator, trigger, output = sys.argv[1:]
build = HERE / f"build_{simulator}"
build.mkdir(exist_ok=True)
probe = HERE / "bus_probe.sv"
rtl = [SHARE / "rtl" / name for name in (SHARE / "rtl/ibscope.f").read_text().split()] + [probe]
if simulator == "icarus":
    script = (
        f"read_slang --top bus_probe --ignore-assertions {' '.join(map(str, rtl))}; "
        f"proc; opt_clean; memory_collect; bwmuxmap; write_verilog -noattr {build}/bus_probe.v"
    )
    subprocess.run(["yosys", "-q", "-p", script], check=True)
    rtl = [build / "bus_probe.v"]

sys.path += [str(HERE), str(SHARE / "cocotb")]
runner = get_runner(simulator)
runner.build(
    sources=[*rtl, HERE / "axi_system.sv", HERE / f"{TOP}.sv"],
    includes=[HERE],
    defines={} if "scope_m_axi" in probe.read_text() else {"SMALL": 1},
    hdl_toplevel=TOP,
    build_dir=build,
    timescale=("1ns", "1ps"),
)
results = runner.test(
    test_module="test_probe",
    hdl_toplevel=TOP,
    extra_env={"TRIGGER": os.path.abspath(trigger), "OUTPUT": os.path.abspath(output)},
)
sys.exit(get_results(results)[1])
