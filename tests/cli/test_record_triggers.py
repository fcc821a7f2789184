"""Triggers from the command line: `record`, `trigger check` and `trigger explain`."""

import json
import random
import re
import subprocess

import pytest
from support import ROOT, decode, ibscope, tshark
from wireshark import selections

RELEASED = ROOT / "tests/formats/triggers-v1"
FIELDS = [
    "lrh.vl",
    "lrh.sl",
    "lrh.lnh",
    "lrh.dlid",
    "lrh.slid",
    "lrh.pktlen",
    "grh.paylen",
    "grh.nxthdr",
    "grh.flowlabel",
    "bth.opcode",
    "bth.se",
    "bth.m",
    "bth.padcnt",
    "bth.p_key",
    "bth.destqp",
    "bth.a",
    "bth.psn",
    "deth.q_key",
    "deth.srcqp",
    "reth.va",
    "reth.r_key",
    "reth.dmalen",
    "aeth.syndrome",
    "aeth.syndrome.opcode",
    "aeth.msn",
    "mad.mgmtclass",
    "mad.method",
    "mad.status",
    "mad.transactionid",
    "mad.attributeid",
    "mad.attributemodifier",
]
HEADERS = ["grh", "bth", "deth", "reth", "aeth", "mad"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(source, *flags, status=0):
    result = ibscope("record", "--replay", source, "-o", "out", "--json", *flags, status=status)
    return json.loads(result.stdout)


def random_filter(chance, rows, depth):
    """An expression in the syntax that both programs read, with values from the capture."""
    if depth and chance.random() < 0.8:
        left, right = (random_filter(chance, rows, depth - 1) for _ in range(2))
        return chance.choice([f"({left}) and ({right})", f"({left}) || ({right})", f"!({left})"])
    row = chance.choice(rows)
    name, text = chance.choice([cell for cell in zip(FIELDS, row, strict=True) if cell[1]])
    name, value = f"infiniband.{name}", int(text, 0)
    if name[-3:] in (".se", "h.m", "h.a"):
        return f"{name} == {value}"
    mask = chance.choice([1, 2, 3])
    forms = [f"{name} {relation} {value}" for relation in ("==", "!=", "<", "<=", ">", ">=")]
    forms += [f"{name} & {mask} == {value & mask}", f"{name} in {{{value // 2}..{value}, 1}}"]
    forms += [f"infiniband.{chance.choice(HEADERS)}", f"frame.len > {chance.randrange(300)}"]
    forms += [f"frame[{chance.randrange(20)}:2] == 00:0{chance.randrange(5)}"]
    return chance.choice(forms)


@pytest.mark.parametrize(("name", "count"), [("session_pcap", 120), ("retries_pcap", 80)])
def test_the_rtl_keeps_what_wireshark_selects(name, count, request):
    path = request.getfixturevalue(name)
    rows = tshark(path, *(f"infiniband.{field}" for field in FIELDS))
    # A field that is the same in every frame would select all or nothing.
    varies = [len(set(column)) > 1 for column in zip(*rows, strict=True)]
    rows = [[cell * kept for cell, kept in zip(row, varies, strict=True)] for row in rows]
    frames = decode(path, "frame")
    chance = random.Random(name)
    selective = 0
    filters = [random_filter(chance, rows, number % 3) for number in range(count)]
    for text, numbers in zip(filters, selections(path, filters), strict=True):
        chosen = [frames[number - 1] for number in numbers]
        record(path, "--timing", "packed", "--drop", f"not ({text})")
        assert decode("out", "frame") == chosen, text
        selective += 0 < len(chosen) < len(frames)
    assert selective > count / 2


@pytest.mark.parametrize(
    "when",
    ["nak then 2 times ack", "rnr then dir == 0 within 1s", "2 times nak restart on rnr"],
)
def test_rtl_model_and_explain_agree_on_a_capture(when, retries_pcap):
    path = retries_pcap
    frames = [
        record(path, "--when", when, "--device", d)["trigger_packet"] for d in ("sim", "model")
    ]
    outcome = json.loads(
        ibscope("trigger", "explain", when, path, "--json").stdout.splitlines()[-1]
    )
    assert frames == [outcome["trigger_packet"]] * 2
    assert frames[0] > int(
        tshark(path, "frame.number", where="infiniband.aeth.syndrome > 31")[0][0]
    )


def test_segments_mark_each_trigger_for_wireshark(retries_pcap):
    path = retries_pcap
    summary = record(path, "--when", "nak", "--segments", 8, "--buffer", "8KiB")
    naks = "infiniband.aeth.syndrome.opcode == 3"
    marked = tshark("out", "frame.number", where="frame.comment")
    assert marked == tshark("out", "frame.number", where=naks)
    assert marked == [[str(trigger["packet"])] for trigger in summary["triggers"]]
    assert len(marked) == 3 and summary["packets"] + summary["overwritten"] == 130


@pytest.mark.parametrize("device", ["sim", "model"])
def test_inputs_outputs_timers_and_cut_packets_reach_the_trace(tmp_path, device):
    ibscope(
        "generate", "-o", "in", "--count", 40, "--mix", "stream", "--payload", 99, "--load", "1%"
    )
    (tmp_path / "pins").write_text("20us ext 5\n")
    (tmp_path / "t").write_text(
        "keep first 24 bytes\n"
        "state a { on ext & 4 -> set output 2, count edges, goto b }\n"
        "state b { after 30us -> trigger }\n"
    )
    summary = record("in", "--trigger", "t", "--inputs", "pins", "--device", device)
    assert (summary["trigger_packet"], summary["counters"]) == (None, {"edges": 1})
    [[edge]] = decode("out", "time_ns", where="input")
    assert abs(int(edge) - summary["start_time_ns"] - 20_000) < 60
    assert summary["trigger_time_ns"] == int(edge) + 30_000
    assert decode("out", "time_ns", where="output") == [[edge]]
    assert {row[0] for row in decode("out", "ext")} == {"0", "5"}
    assert {tuple(row) for row in tshark("out", "frame.len", "frame.cap_len")} == {("126", "24")}
    assert "Fired at" in ibscope("trigger", "explain", "t", "out").stdout


def test_check_shows_resources_unreachable_states_and_a_diagram(tmp_path):
    report = json.loads(
        ibscope("trigger", "check", RELEASED / "unanswered-mad.trigger", "--json").stdout
    )
    assert report["resources"]["values"] == {"used": 2, "available": 4}
    (tmp_path / "t").write_text('state a { on payload[0] == "}" -> trigger }\nstate lost {}\n')
    result = ibscope("trigger", "check", "t", "--dot", status=1)
    assert "t:2:7: state 'lost' is unreachable" in result.stderr
    plain = subprocess.run(
        ["dot", "-Tplain"], input=result.stdout.encode(), capture_output=True, check=True
    )
    assert re.search(rb'edge s0 fired .*payload\[0\] == \\"}\\"', plain.stdout)


def test_explain_lists_steps_and_the_closest_comparison(session_pcap):
    when = "2 times mad.mgmtclass == 7 then bth.opcode == 17 and lrh.slid == 3"
    text = ibscope("trigger", "explain", when, session_pcap, status=1).stdout
    assert re.match(
        r"frame 10 .* step1: on mad.mgmtclass == 7 -> 1 of 2\nframe 11 .* goto step2", text
    )
    assert "The furthest state was 'step2'" in text
    assert "was frame 14:\n    lrh.slid == 3 failed: it had 2" in text


def test_explain_measures_to_the_nearest_value_that_would_pass():
    ibscope("generate", "-o", "in", "--count", 50)
    longest = max(int(row[0]) for row in decode("in", "frame.len"))
    for when in ("frame.len > 5000", "frame.len >= 5000", "not frame.len < 5000 and lrh"):
        assert f"it had {longest} " in ibscope("trigger", "explain", when, "in", status=1).stdout


def test_explain_says_how_late_a_match_was_and_counts_repeated_timeouts(session_pcap):
    path = session_pcap
    first, second = (int(row[0]) for row in decode(path, "time_ns")[:2])
    when = "frame.number == 1 then bth within 1us"
    lines = ibscope("trigger", "explain", when, path, "--json", status=1).stdout.splitlines()
    late = json.loads(lines[-1])["late"]
    assert (late["frame"], late["late_ns"]) == (2, second - first - 1000)

    when = "state a { on nak -> trigger  after 1ms -> restart }"
    text = ibscope("trigger", "explain", when, path, status=1).stdout
    assert "more time-outs" in text and len(text.splitlines()) < 500


def test_check_finds_a_branch_that_an_earlier_one_hides():
    when = "state a { on nak -> goto a  on nak -> trigger }"
    assert "an earlier branch takes" in ibscope("trigger", "check", when, status=1).stderr


def test_the_save_file_names_signals_that_the_waves_have(tmp_path):
    ibscope("generate", "-o", "in", "--count", 5)
    record("in", "--trigger", RELEASED / "retries-exhausted.trigger", "--waves", "w.fst", status=1)
    dump = subprocess.run(["fst2vcd", "w.fst"], capture_output=True, text=True, check=True).stdout
    scopes, signals = [], set()
    for words in map(str.split, dump[: dump.index("$enddefinitions")].splitlines()):
        if words[:1] == ["$scope"]:
            scopes.append(words[2])
        elif words[:1] == ["$upscope"]:
            scopes.pop()
        elif words[:1] == ["$var"]:
            signals.add(".".join([*scopes, "".join(words[4:-1])]))
    view = (tmp_path / "w.gtkw").read_text()
    assert set(re.findall(r"ibscope\.bus_engine\S+", view)) <= signals
    assert "+{ack} (14)" in view and "+{naks}" in view
    assert (tmp_path / "w.states").read_text() == "0 watch\n"
