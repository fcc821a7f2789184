"""The check of clock crossings, on small netlists from Yosys."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
YOSYS = CACHE / "ibscope/conda/bin/yosys"
CLOCKS = """
create_clock -name core -period 10 [get_ports clk]
create_clock -name far -period 16 [get_ports far_clk]
set_input_delay -clock far 0 [get_ports far]
set_false_path -from [get_ports pin]
"""
LIMIT = "set_max_delay 10 -from [get_clocks far] -to [get_clocks core]\n"
SYNC = "cdc_sync u_sync (.clk_i(clk), .d_i({}), .q_o(out));"
STREAM = """
logic [35:0] word;
cdc_stream #(36) u_stream (.write_clk_i(far_clk), .write_data_i(far), .read_clk_i(clk),
    .read_rst_i(near), .read_valid_o(), .read_data_o(word), .overrun_o());
assign out = ^word;
"""
MEMORY = """
(* ram_style = "{}" *) logic [35:0] memory_q[16];
logic [35:0] word;
always_ff @(posedge far_clk) memory_q[far[3:0]] <= far;
always_ff @(posedge clk) word <= memory_q[{{word[2:0], near}}];
assign out = ^word;
"""


def check(folder, body, constraints=CLOCKS + LIMIT):
    if not YOSYS.exists():
        pytest.skip("Yosys is absent; tools/prove fetches it")
    (folder / "top.sv").write_text(f"""
        module top (input logic clk, far_clk, pin, near, input logic [35:0] far, output logic out);
          logic [1:0] far_q;
          always_ff @(posedge far_clk) far_q <= far[1:0];
          {body}
        endmodule""")
    (folder / "top.sdc").write_text(constraints)
    cells = " ".join(f"rtl/common/cdc_{name}.sv" for name in ("sync", "stream"))
    read = f"read_slang --top top --ignore-assertions {folder}/top.sv {cells}"
    script = f"{read}; synth_ecp5 -json {folder}/netlist.json"
    subprocess.run([YOSYS, "-q", "-p", script], cwd=ROOT, check=True)
    command = [sys.executable, "-B", "-m", "synthesis", "check", folder / "top.sdc", folder]
    return subprocess.run(command, cwd=ROOT / "tools", capture_output=True, text=True)


@pytest.mark.parametrize(
    ("body", "listed"),
    [
        (SYNC.format("pin"), "no clock to core: flip-flop pairs of cdc_sync: 1"),
        (STREAM, "far to core: block RAMs of cdc_stream: 1"),
    ],
    ids=["pin", "stream"],
)
def test_synchronisers_pass(tmp_path, body, listed):
    result = check(tmp_path, body)
    assert (result.returncode, result.stderr) == (0, "")
    assert listed in result.stdout


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("always_ff @(posedge clk) out <= far_q[0] ^ near;", "is not the input of a cdc_sync"),
        ("always_ff @(posedge clk) if (pin) out <= near;", "from no clock into core"),
        ("assign out = far_q[0];", "out belongs to core, but comes from far"),
        (SYNC.format("^far_q"), "through logic"),
        (MEMORY.format("block"), "is not a cdc_stream's ring"),
        (MEMORY.format("distributed"), "from far into core"),
    ],
    ids=["flop", "enable", "port", "glitch", "block", "lut"],
)
def test_other_crossings_are_refused(tmp_path, body, fault):
    result = check(tmp_path, body)
    assert result.returncode == 1
    assert fault in result.stderr


def test_a_crossing_needs_its_constraint(tmp_path):
    result = check(tmp_path, SYNC.format("far_q[0]"), CLOCKS)
    assert result.returncode == 1
    assert "without a set_max_delay" in result.stderr
