"""VCD and FST as simulators and other tools write them, beyond what the standard allows."""

import re
import subprocess

import pytest
from support import decode, objects
from upli import WIDTHS, replay, request, vcd

CYCLES = {2: request(5), 3: request(6, ReqAddr=2**56 + 1)}
REQUIRED = {name: WIDTHS[name] for name in ("ReqVld", "ReqCmd", "ReqTag", "ReqAddr")}
TEXT = vcd(CYCLES, REQUIRED, period=10)
FRAMES = [["25", "5", "320"], ["35", "6", str(2**56 + 1)]]
UNSCOPED = re.sub(r"\$(timescale|scope|upscope).*\n", "", TEXT)
TAG = "$var wire 11 sReqTag ReqTag $end\n"


def frames(folder, waveform, *flags):
    return decode(replay(folder, waveform, *flags)[0], "time_ns", "upli.tag", "upli.addr")


def with_times(text, spell):
    return re.sub(r"(?m)^#(\d+)", lambda time: f"#{spell(int(time[1]))}", text)


def in_slices(text):
    def change(found):
        bits = found[1].zfill(57)
        return f"b{bits[:25]} high\nb{bits[25:]} low"

    return re.sub(r"b(\d+) sReqAddr", change, text).replace(
        "$var wire 57 sReqAddr ReqAddr $end",
        "$var wire 25 high ReqAddr [56:32] $end $var wire 32 low ReqAddr [31:0] $end",
    )


DIALECTS = {
    "$dumpvars left open": TEXT.replace("#0\n", "$dumpvars\n#0\n"),
    "$dumpvars left open after #0": TEXT.replace("#0\n", "#0\n$dumpvars\n"),
    "no scope and no time scale": UNSCOPED,
    "no $enddefinitions": UNSCOPED.replace("$enddefinitions", "$dumpvars"),
    "no $enddefinitions or $dumpvars": UNSCOPED.replace("$enddefinitions $end", ""),
    "paths in the names": re.sub(r" (\w+) \$end", r" top.dut.\1 $end", UNSCOPED),
    "paths with slashes": re.sub(r" (\w+) \$end", r" top/dut/\1 $end", UNSCOPED),
    "a scope without a name": TEXT.replace("$var wire 1 s", "$scope module $end $var wire 1 s"),
    "no $end after the time scale": TEXT.replace("1ns $end", "1ns"),
    "$end joined to a word": TEXT.replace("1ns $end", "1ns$end").replace("clk $end", "clk$end"),
    "a time scale of 0": TEXT.replace("1ns", "0ps"),
    "a time scale of 5 ns": with_times(TEXT.replace("1ns", "5 ns"), lambda ns: ns // 5),
    "a time scale of 0.5 ns": with_times(TEXT.replace("1ns", "0.5 ns"), lambda ns: ns * 2),
    "times with a point": with_times(TEXT, float),
    "times with a fraction": with_times(TEXT.replace("1ns", "10ns"), lambda ns: ns * 0.1),
    "times with an exponent": with_times(TEXT, lambda ns: f"{ns:e}"),
    "a time twice": TEXT.replace("#25\n", "#25\nb111 sReqTag\n#25\n"),
    "a space before the code": re.sub(r"(?m)^([01])!", r"\1 !", TEXT),
    "changes in the line of their time": re.sub(r"\n(?=[01b])", " ", TEXT),
    "padded values": TEXT.replace("\nb", "\nb0000000000000000"),
    "a vector in slices": in_slices(TEXT),
    "a last change without a line end": TEXT.rstrip(),
    "a last time without a line end": TEXT + "#50",
}


@pytest.mark.parametrize("name", DIALECTS)
def test_a_dialect(tmp_path, name):
    assert frames(tmp_path, DIALECTS[name]) == FRAMES


def test_a_time_scale_of_any_length(tmp_path):
    times = [frame[0] for frame in frames(tmp_path, TEXT.replace("1ns", "244 ns"))]
    assert times == [str(25 * 244), str(35 * 244)]


def test_late_times_are_exact(tmp_path):
    late = with_times(TEXT.replace("1ns", "1fs"), lambda ns: f"{(10**13 + ns) * 10**6}.0")
    assert [frame[0] for frame in frames(tmp_path, late)] == [str(10**13 + 25), str(10**13 + 35)]


def test_a_last_line_without_an_end_gives_a_notice(tmp_path):
    assert "may be cut off" in replay(tmp_path, TEXT.rstrip())[2]


MONITOR = "".join(f"$var integer 32 m{name} {name} $end\n" for name in REQUIRED)
UNUSED = {
    "a real": ("$var real 64 % x $end", "r1.5e-3 %\nrNaN %"),
    "a string with spaces": ("$var string 0 % x $end", "sIDLE %\nswait for 0! ! now %\ns %"),
    "no width": ("$var wire 0 % x $end", "b %\n%"),
    "a width that is no number": ("$var wire -1 % x $end $var port [3:0] <0 y $end", "b1 %"),
    "a width of over 32 bits": ("$var wire 99999999999 % x $end", "b1 %"),
    "too few words": ("$var event % $end", ""),
    "odd values": ("$var wire 1 % x $end", "2%\n?%\nb12?U- %\npD 6 0 %\nd17 %"),
    "a huge value": ("$var wire 300000 % x $end", "b" + "1" * 300_000 + " %"),
    "a huge name": ("$var wire 1 % " + "x" * 200_000 + " $end", "1%"),
    "a huge scope": ("$scope module " + "x" * 5000 + " $end\n" + MONITOR + "$upscope $end", ""),
    "codes like commands": ("$var wire 1 $ x $end $var wire 1 #1 y $end", "1$\nb1 $\nb1 #1"),
    "a namesake that is a real": ("$var real 64 % ReqTag $end", "r1.5 %"),
    "a namesake in other letters": ("$var integer 32 % REQTAG $end", "b1 %"),
    "a signal declared twice": (TAG, ""),
    "a bit of a signal": ("$var wire 1 % ReqTag [3] $end", "1%"),
    "a slice of a signal": ("$var wire 4 % ReqTag [3:0] $end", "b1 %"),
    "a member of a namesake": ("$var wire 3 % ReqTag[0].x $end", "b1 %"),
}


@pytest.mark.parametrize("name", UNUSED)
def test_a_signal_that_is_not_used_stops_nothing(tmp_path, name):
    declaration, changes = UNUSED[name]
    text = TEXT.replace(TAG, f"{declaration}\n{TAG}").replace("#25\n", f"#25\n{changes}\n")
    assert frames(tmp_path, text) == FRAMES


def test_namesakes_of_other_widths_in_another_scope(tmp_path):
    text = TEXT.replace("$var wire 1 s", MONITOR + "$scope module dut $end\n$var wire 1 s")
    assert frames(tmp_path, text) == FRAMES


@pytest.mark.parametrize("change", ["r1.5 sReqTag", "sIDLE sReqTag", "2!", "b100000000000 sReqTag"])
def test_an_odd_value_of_a_signal_that_is_used_is_an_error(tmp_path, change):
    messages = replay(tmp_path, f"{TEXT}#99\n{change}\n", status=2)[2]
    assert f"waves.vcd:{len(TEXT.splitlines()) + 2}: " in messages


BENCH = """
module tb;
  reg clk = 0, ReqVld = 0;
  reg [5:0] ReqCmd = 3;
  reg [10:0] ReqTag = 0;
  reg [56:0] ReqAddr = 0;
  reg [199999:0] memory = 0;
  real level = 0.5;
  event done;
  always #5 clk = !clk;
  initial begin
    $dumpfile("waves");
    $dumpvars;
    #20 ReqVld = 1; ReqTag = 5; memory = ~memory; level = 1e30; -> done;
    #10 ReqTag = 6;
    #10 $finish;
  end
endmodule
"""


@pytest.mark.parametrize("flags", [[], ["-fst"]], ids=["vcd", "fst"])
def test_the_unused_signals_of_a_bench_in_icarus(tmp_path, flags):
    (tmp_path / "tb.v").write_text(BENCH)
    subprocess.run(["iverilog", "-o", "bench", "tb.v"], cwd=tmp_path, check=True)
    subprocess.run(["vvp", "-n", "bench", *flags], cwd=tmp_path, check=True)
    [waves] = tmp_path.glob("waves*")
    assert [frame["upli.tag"] for frame in objects("decode", replay(tmp_path, waves)[0])] == [5, 6]
