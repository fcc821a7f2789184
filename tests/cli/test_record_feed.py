"""How the simulation is run: what the RTL is fed, and on how many threads."""

import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, decode, ibscope, objects, record

FIELDS = "dir", "frame.len", "bth.psn", "error"


@pytest.fixture(autouse=True)
def with_a_replay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ibscope("generate", "--count", 300, "--load", "10%", "--faults", "5%", "-o", "in.pcapng")


@pytest.mark.parametrize("protocol", ["infiniband", "ethernet"])
def test_packets_give_the_trace_of_lanes_and_the_summary_says_which_ran(protocol):
    flags = "--count", 300, "--load", "10%", "--faults", "5%", "--protocol", protocol
    ibscope("generate", *flags, "-o", "in.pcapng")
    when = "--when", "error then 5 times ack"
    lanes = record("in.pcapng", "lanes.pcapng", *when)
    packets = record("in.pcapng", "packets.pcapng", *when, "--feed", "packets")
    assert (lanes["feed"], packets["feed"]) == ("lanes", "packets")
    for key in "packets", "link_packets", "lost", "errors", "trigger_packet", "seen":
        assert packets[key] == lanes[key]
    assert decode("packets.pcapng", *FIELDS) == decode("lanes.pcapng", *FIELDS)
    assert packets["trigger_time_ns"] == pytest.approx(lanes["trigger_time_ns"], abs=100)
    assert objects("info", "packets.pcapng")[0]["settings"]["feed"] == "packets"


def test_the_text_says_which_ran_and_the_model_has_neither():
    arguments = "record", "--replay", "in.pcapng", "--count", 5, "-o", "out.pcapng"
    assert "fed lane bits" in ibscope(*arguments).stdout
    assert "fed whole packets" in ibscope(*arguments, "--feed", "packets").stdout
    assert record("in.pcapng", "out.pcapng", "--device", "model")["feed"] is None


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--timing", "flood"], "flood"),
        (["--bit-errors", "1e-6"], "bit errors"),
        (["--skew", "0,1,2,3"], "skew"),
        (["--polarity", "1"], "polarity"),
        (["--codes"], "raw codes"),
        (["--bus-stalls", "10%"], "stalls"),
        (["--device", "model"], "no RTL"),
        (["--replay", "in.lanes"], "lane file"),
    ],
)
def test_what_needs_lanes_is_refused(flags, reason):
    Path("in.lanes").write_text("- - - - - - - -\n")
    replay = [] if "--replay" in flags else ["--replay", "in.pcapng"]
    result = ibscope("record", *replay, "--feed", "packets", *flags, "-o", "out.pcapng", status=2)
    assert reason in result.stderr


def test_threads_and_pipes_change_no_byte_of_the_trace():
    summary = record("in.pcapng", "one.pcapng", "--threads", 1, "--count", 250)
    assert record("in.pcapng", "two.pcapng", "--threads", 2, "--count", 250) == summary
    command = [
        PROGRAM,
        "record",
        "--replay",
        "-",
        "--threads",
        "2",
        "--count",
        "250",
        "-o",
        "piped",
    ]
    subprocess.run(command, input=Path("in.pcapng").read_bytes(), capture_output=True, check=True)
    traces = {Path(name).read_bytes() for name in ("one.pcapng", "two.pcapng", "piped")}
    assert len(traces) == 1
