"""Reading VCD and FST, and what the analysis makes of UPLI. The reference model records."""

import gzip
import json
import re
import subprocess

import pytest
from support import ROOT, decode, faults, ibscope, level, objects, report, tshark
from upli import WIDTHS, WRITE, credit, replay, request, response, vcd

CYCLES = {
    0: credit(2),
    2: request(7),
    3: request(8, ReqAddr=2**57 - 1),
    9: response(8),
    12: response(7),
}
TEXT = vcd(CYCLES)
DATA, WRITTEN, RETURN = {"OrigDataVld": 1}, {"WrRspVld": 1, "WrRspTag": 1}, {"RdRspCreditVld": 1}
REQUIRED = {name: WIDTHS[name] for name in ("ReqVld", "ReqCmd", "ReqTag", "ReqAddr")}


def frames(folder, waveform, *flags):
    return objects("decode", replay(folder, waveform, *flags)[0])


def without(*names):
    return {name: bits for name, bits in WIDTHS.items() if name not in names}


def test_values_are_those_before_the_rising_edge(tmp_path):
    trace, _, messages = replay(tmp_path, TEXT)
    assert decode(trace, "time_ns", "upli.cycle", "upli.tag", "upli.addr", where="upli.read") == [
        ["5", "2", "7", "448"],
        ["7", "3", "8", str(2**57 - 1)],
    ]
    assert messages == ""
    assert [row["latency_ns"] for row in level(trace, "transport")] == [20, 12]
    assert len(tshark(trace, "frame.len")) == 5


VARIANTS = {
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "bom": "\ufeff" + TEXT,
    "tabs and blank lines": TEXT.replace(" ", "\t").replace("\n", "\n\n"),
    "a title above": "Waves of run 7\n\n" + TEXT,
    "names in lower case": re.sub(r"(\w+) \$end", lambda found: found[0].lower(), TEXT),
    "upper case values": TEXT.replace("\nb", "\nB"),
    "ranges": TEXT.replace("ReqTag $end", "ReqTag [10:0] $end").replace("Addr $", "Addr[56:0] $"),
    "picoseconds": vcd(CYCLES, period=2000, timescale="1 ps"),
    "comments": TEXT.replace("#4\n", "$comment #9 b1 ! $end\n#4\n"),
    "the clock above": TEXT.replace("clk $end", "clk $end $scope interface upli $end").replace(
        "$upscope", "$upscope $end $upscope"
    ),
    "no line end": TEXT.removesuffix("\n") + "\n$dumpall $end",
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_waveform_as_tools_write_it(tmp_path, name):
    assert frames(tmp_path, VARIANTS[name]) == frames(tmp_path, TEXT)


def test_gzip_a_pipe_and_fst(tmp_path):
    clean = frames(tmp_path, TEXT)
    (tmp_path / "packed").write_bytes(gzip.compress(TEXT.encode()))
    assert frames(tmp_path, tmp_path / "packed") == clean
    ibscope("record", "--device", "model", "--replay", "-", "-o", tmp_path / "o", input=TEXT)
    assert objects("decode", tmp_path / "o") == clean
    # GTKWave's converter wants short codes.
    codes = {f"s{name}": chr(ord("%") + i) for i, name in enumerate(WIDTHS)}
    (tmp_path / "short.vcd").write_text(re.sub(r"\bs[A-Z]\w+", lambda one: codes[one[0]], TEXT))
    subprocess.run(["vcd2fst", "short.vcd", "waves.fst"], cwd=tmp_path, check=True)
    assert frames(tmp_path, tmp_path / "waves.fst") == clean
    (tmp_path / "cut.fst").write_bytes((tmp_path / "waves.fst").read_bytes()[:400])
    assert "cut off" in replay(tmp_path, tmp_path / "cut.fst", status=2)[2]


@pytest.mark.parametrize(
    "names",
    [
        "ReqVld = req_valid\nclk = aclk\n",
        "\ufeff# Our names\r\n\r\nSCOPE\ttb\r\nreqvld:\ttb.REQ_VALID\r\nclk, aclk  # The bus's\r\n",
    ],
)
def test_a_signal_map_gives_other_names(tmp_path, names):
    text = TEXT.replace(" ReqVld ", " req_valid ").replace(" clk ", " aclk ")
    (tmp_path / "map").write_bytes(names.encode())
    assert frames(tmp_path, text, "--signals", tmp_path / "map") == frames(tmp_path, TEXT)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("\nReqValid = v\n", "map:2: 'ReqValid' is no signal of UPLI"),
        ("ReqTag = a\nreqtag = b\n", "map:2: reqtag is given twice"),
        ("ReqVld = ReqTag[99]\n", "lies outside its bits"),
        ("ReqVC = nowhere\n", "ReqVC (nowhere) is missing"),
        ("scope = other\n", "no scope 'other'"),
    ],
)
def test_a_bad_signal_map(tmp_path, names, cause):
    (tmp_path / "map").write_text(names)
    assert cause in replay(tmp_path, TEXT, "--signals", tmp_path / "map", status=2)[2]


def test_two_interfaces_are_told_apart(tmp_path):
    other = "".join(f"$var wire {bits} o{name} {name} $end\n" for name, bits in REQUIRED.items())
    text = TEXT.replace("$upscope", f"$scope module two $end\n{other}$upscope $end $upscope")
    _, summary, messages = replay(tmp_path, text)
    assert summary["packets"] == 4 and "--scope tb.two" in messages
    (tmp_path / "map").write_text("ReqVld = tb.two.ReqVld\n")
    assert "tb.two has no" in replay(tmp_path, text, "--signals", tmp_path / "map")[2]
    _, summary, messages = replay(tmp_path, text, "--scope", "tb.two")
    assert summary["packets"] == 0 and "ReqVld is X or Z throughout" in messages


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (vcd(CYCLES, without("ReqTag")), "ReqTag is missing"),
        (TEXT.replace(" clk ", " clock "), "clk is missing"),
        (vcd(CYCLES, {**WIDTHS, "ReqAddr": 64}), "ReqAddr has 64 bits in tb, and must have 57"),
        (vcd(CYCLES, {**WIDTHS, "ReqCreditVld": 5}), "ReqCreditVld has 5 bits"),
        (TEXT[:300], "cut off in its declarations"),
        (TEXT.replace("1ns", "3 parsecs"), "waves.vcd:1: '3parsecs' is no time scale"),
    ],
    ids=range(6),
)
def test_bad_declarations_are_named(tmp_path, text, cause):
    trace, _, messages = replay(tmp_path, text, status=2)
    assert cause in messages and not trace.exists()


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("b101", "cut off in a value"),
        ("b101 sReq", "cut off after"),
        ("#3\n", "time goes back"),
        ("b2 sReqTag\n", "is no value for the 11 bits of ReqTag"),
        ("what\n?\n", "expected a time or a value"),
    ],
)
def test_damage_keeps_what_came_before(tmp_path, rest, cause):
    trace, summary, messages = replay(tmp_path, TEXT + "#99\n" + rest, status=2)
    assert re.search(r"waves\.vcd:\d+: .*" + cause, messages) and summary["packets"] == 4
    assert len(decode(trace, "frame.number")) == 5


def test_absent_signals_give_a_notice_and_absent_fields(tmp_path):
    trace, _, messages = replay(tmp_path, vcd({**CYCLES, 60_000: {}}, REQUIRED))
    assert "ReqSrcPhysAccID" in messages and "RdRspVld" in messages
    assert decode(trace, "upli.tag", "upli.src", "upli.vc") == [["7", "", ""], ["8", "", ""]]
    assert decode(trace, "upli.tag", where="upli.src == 0") == []
    assert faults(trace) == {}


def test_x_and_z_are_reported_and_never_zero(tmp_path):
    cycles = {
        0: {"ReqVld": "x", "ReqTag": "x"},
        1: {"ReqAddr": "z"},
        2: request(1, ReqAddr="1x0"),
        3: request(2, ReqTag="z"),
        4: {"ReqVld": "x"},
        5: response(1, RdRspStatus="x"),
    }
    trace, summary, messages = replay(tmp_path, cycles)
    for told in ("ReqAddr is X or Z on 1 valid beat, first at 5 ns", "ReqVld is X or Z on 1 clock"):
        assert told in messages
    assert summary["errors"] == 3
    assert decode(trace, "upli.tag", "upli.addr", "upli.status") == [
        ["1", "", ""],
        ["", "128", ""],
        ["1", "", ""],
    ]
    assert [row["status"] for row in level(trace, "transport")] == [
        "X or Z in frame 1",
        "its tag is not known",
    ]
    assert faults(trace) == {"symbols": [1, 2, 3]}


@pytest.mark.parametrize(
    ("cycles", "found"),
    [
        ({1: request(1), 2: request(1), 3: response(1)}, {"tag_reuse": [2]}),
        ({1: request(1), 2: response(1), 3: request(1), 4: response(1)}, {}),
        ({1: request(1), 2: request(1, ReqSrcPhysAccID=9)}, {}),
        ({0: credit(1), 1: request(1), 2: request(2)}, {"credit_overrun": [3]}),
        ({0: credit(2), 1: request(1), 2: request(2)}, {}),
        ({0: credit(1), 1: request(1), 2: request(2) | credit(1)}, {"credit_overrun": [3]}),
        ({0: credit(4), 1: request(1, ReqVC=1)}, {"credit_overrun": [2]}),
        ({0: credit(4), 1: request(1, ReqPortID=1)}, {"credit_overrun": [2]}),
        ({0: credit(1, ReqCreditPool=1), 1: request(1, ReqVC=3, ReqPool=1)}, {}),
        ({1: request(1), 2: request(2), 3: response(2), 90: {}}, {"unanswered": [1]}),
        ({1: request(1), 2: request(2), 9: response(2)}, {}),
        (
            {1: request(1, WRITE), 2: request(2), 3: response(1), 4: response(2), 90: {}},
            {"unanswered": [1], "opcode_order": [3]},
        ),
        ({1: request(1), 5: response(1) | request(1), 9: response(1)}, {}),
        ({1: request(1), 2: response(1), 3: response(4)}, {"opcode_order": [3]}),
        ({1: request(1, WRITE, ReqLen=31, ReqNumBeats=1) | DATA, 5: WRITTEN}, {"length": [1]}),
        ({1: request(1, WRITE, ReqLen=31, ReqNumBeats=1) | DATA, 2: DATA, 5: WRITTEN}, {}),
        (
            {0: RETURN, 1: request(1), 2: request(2), 3: response(1), 4: response(2) | RETURN},
            {"credit_overrun": [6]},
        ),
    ],
)
def test_rules(tmp_path, cycles, found):
    assert faults(replay(tmp_path, cycles)[0]) == found


@pytest.mark.parametrize(
    ("cycles", "absent"),
    [
        ({1: request(1), 3: request(1)}, "RdRspVld"),
        ({1: request(1), 2: response(1), 3: request(1)}, "RdRspTag"),
        ({0: credit(2), 1: request(1), 2: request(2)}, "ReqCreditNum"),
        ({0: credit(1, ReqCreditPool=1), 1: request(1, ReqPool=1)}, "ReqCreditPool"),
        ({0: credit(1), 1: {"ReqCreditVld": "zzzx"}, 2: request(1), 3: request(2)}, ""),
    ],
)
def test_what_the_waveform_does_not_show_is_no_fault(tmp_path, cycles, absent):
    assert faults(replay(tmp_path, vcd(cycles, without(absent)))[0]) == {}


@pytest.mark.parametrize(("last", "rule"), [(0, "unanswered"), (1, "length")])
def test_a_read_that_stops_halfway(tmp_path, last, rule):
    cycles = {1: request(1, ReqLen=63), 2: response(1, RdRspLast=last), 60_000: {}}
    assert faults(replay(tmp_path, vcd(cycles, {**WIDTHS, "RdRspLast": 1}))[0]) == {rule: [1]}


def test_a_part_of_a_clean_trace_is_clean(tmp_path):
    cycles = {0: credit(2), 1: request(1), 2: request(2), 3: response(1), 4: credit(1)}
    cycles |= {
        5: request(3),
        6: response(2),
        7: response(3),
        8: request(4),
        9: response(4),
        500: {},
    }
    trace, _, _ = replay(tmp_path, cycles)
    for cut in (["--from", 4], ["--to", 6]):
        ibscope("export", trace, *cut, "-o", tmp_path / "part.pcapng")
        assert faults(tmp_path / "part.pcapng") == {}


def test_credits_are_not_judged_without_the_reset(tmp_path):
    text = vcd({3: credit(1), 4: request(1), 5: request(2)})
    late = text.replace("#0\n", "#1\n")
    (verdict,) = objects("verify", replay(tmp_path, late)[0], "--rules", "credit_overrun")
    assert verdict["checks"][0]["why"] == "the trace does not start at reset"


def test_data_and_long_reads_join_their_requests(tmp_path):
    data = {"OrigDataVld": 1}
    cycles = {
        1: request(1, WRITE, ReqLen=31, ReqNumBeats=1) | data,
        2: request(2, ReqLen=31) | data | {"OrigDataError": 1},
        5: response(2),
        6: {"WrRspVld": 1, "WrRspTag": 1},
        7: response(2),
        8: response(3),
    }
    trace, _, _ = replay(tmp_path, cycles)
    fields = "row.operation,row.frames,row.bytes,row.status"
    assert ibscope("decode", trace, "--level", "transport", "--fields", fields).stdout == (
        "write\t1-2,4,6\t128\tdata error\nread\t3,5,7\t128\tok\n"
        "read_response\t8\t\tits request is not in the trace\n"
    )
    assert [kind["kind"] for kind in report("errors", trace)["kinds"]] == [
        "opcode_order",
        "upli_status",
    ]


def test_the_report_counts_flows_and_credits(tmp_path):
    trace, _, _ = replay(tmp_path, CYCLES)
    found = report("ualink", trace)
    assert [one["beats"] for one in found["channels"]] == [2, 0, 2, 0] and found["pod"] is None
    assert found["flows"][0].items() >= {"answered": 2, "bytes": 128, "mean_ns": 16}.items()
    assert found["credits"][0].items() >= {"spent": 2, "peak_use": 2, "most": 2, "left": 0}.items()
    assert "report ualink" in ibscope("report", "credits", trace).stderr


def test_a_stored_trace_opens_whole_and_exports(tmp_path):
    sample = ROOT / "tests/formats/ualink-v1.pcapng"
    ibscope("export", sample, "-o", tmp_path / "copy.pcapng")
    ibscope("export", sample, "-o", tmp_path / "copy.pcap")
    assert objects("decode", tmp_path / "copy.pcap") == objects("decode", sample)
    found = report("ualink", tmp_path / "copy.pcapng")
    stored = json.loads((ROOT / "tests/formats/pod-report-v1.json").read_text())
    assert found["pod"] == stored and stored["completed"] == 5


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"ports":[', b'"ports":{'),
        (b'"up":{', b'"xx":{'),
        (b'"layer":"tl"', b'"layer":[1.]'),
        (b'"gbps":400', b'"gbps":"x"'),
        (b'"layer":"memory"', b'"layer":"\\u001b"'),
    ],
)
def test_a_mangled_pod_report_does_no_harm(tmp_path, old, new):
    stored = (ROOT / "tests/formats/ualink-v1.pcapng").read_bytes()
    assert old in stored
    (tmp_path / "mangled").write_bytes(stored.replace(old, new))
    assert "\x1b" not in ibscope("report", "ualink", tmp_path / "mangled").stdout
