"""Keys, sliding windows and the comparisons that came with them, as a user meets them."""

import json
import random
import re
import subprocess

import packets as p
import pytest
from support import decode, ibscope, objects, record, tshark

DEVICES = ["sim", "model"]
WATCH = """state watch {
  on rc.send_only and bth.psn != $next[lrh.dlid, bth.destqp] -> trigger
  on rc.send_only -> remember next[lrh.dlid, bth.destqp] = bth.psn + 1
  on rc.rdma_read_request -> start wait[lrh.slid, bth.psn]
  on rc.rdma_read_response_only -> stop wait[lrh.dlid, bth.psn]
  after 2ms since wait -> trigger
}"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def explain(trigger, trace, *flags, status=0):
    return ibscope("trigger", "explain", trigger, trace, *flags, status=status).stdout


def reads(path, count, unanswered):
    trace = p.Trace()
    for psn in range(count):
        trace.request(p.READ, psn, headers=p.reth(4), qp=0x100 + psn)
    for psn in reversed(range(count)):
        if psn not in unanswered:
            trace.response(p.READ_ONLY, psn, b"data", p.aeth())
    return trace.save(path)


@pytest.mark.parametrize("device", DEVICES)
def test_the_summary_names_the_qp_that_is_out_of_order(tmp_path, device):
    chance, trace = random.Random(1), p.Trace()
    psns = {qp: chance.randrange(1 << 24) for qp in chance.sample(range(2, 1 << 24), 1000)}
    for step in range(2):
        for qp, psn in psns.items():
            trace.request(p.SEND_ONLY, psn + step, qp=qp)
    frame = trace.request(p.SEND_ONLY, psns[qp] + 1, qp=qp)
    path = trace.save(tmp_path / "in")
    summary = record(path, "out", "--when", WATCH, "--device", device)
    assert (summary["trigger_packet"], summary["keys_lost"]) == (frame, 0)
    assert summary["trigger_key"]["fields"] == {"lrh.dlid": 2, "bth.destqp": qp}
    key = f"next[lrh.dlid=2, bth.destqp={qp}]"
    text = ibscope("record", "--replay", path, "-o", "out", "--when", WATCH, "--device", device)
    assert f"on frame {frame}, by {key}\n" in text.stdout
    *_, last_step, outcome = explain(WATCH, path).splitlines()
    assert f"({key} = {psns[qp] + 2}) -> trigger" in last_step
    assert outcome == f"Fired on frame {frame}, by {key}."


@pytest.mark.parametrize("device", DEVICES)
def test_the_one_unanswered_read_fires_at_its_deadline(tmp_path, device):
    path = reads(tmp_path / "in", 900, {500})
    summary = record(path, "out", "--when", WATCH, "--device", device, "--at-end", "idle")
    [[asked_ns]] = decode("out", "time_ns", where="bth.psn == 500")
    assert summary["trigger_time_ns"] == int(asked_ns) + 2_000_000
    assert summary["trigger_key"]["text"] == "wait[lrh.slid=1, bth.psn=500]"
    assert objects("trigger", "explain", WATCH, "out")[-1]["trigger_key"] == summary["trigger_key"]


def test_a_full_table_is_counted_alike_everywhere_and_does_not_fire(tmp_path):
    path = reads(tmp_path / "in", 4000, set())
    unasked = """state s {
      on rc.rdma_read_request -> start open[bth.psn]
      on rc.rdma_read_response_only and not exists open[bth.psn] -> trigger }"""
    flags = "--when", unasked, "--timing", "packed"
    lost = {record(path, "out", *flags, "--device", d, status=1)["keys_lost"] for d in DEVICES}
    assert lost == {objects("trigger", "explain", unasked, path, status=1)[-1]["keys_lost"]}
    [count] = lost
    assert 4000 - 3584 <= count < 2000
    result = ibscope("record", "--replay", path, "-o", "out", *flags, status=1)
    assert f"Keys lost: {count}\n" in result.stdout and "may have missed" in result.stderr

    case = f"[[case]]\nname = 'quiet'\ncapture = 'in'\nfires = false\nwhen = '''{unasked}'''"
    (tmp_path / "a.cases.toml").write_text(case)
    assert "proves nothing" in ibscope("trigger", "test", ".", "--device", "model", status=1).stdout


@pytest.mark.parametrize("device", DEVICES)
def test_a_window_slides(tmp_path, device):
    trace = p.Trace()
    for time_us in (1, 10, 12, 13):
        trace.now = 1000 * time_us
        trace.ack(0, p.RNR)
    path = trace.save(tmp_path / "in")
    for when in ("3 times rnr within 10us", "state s { on 3 times rnr within 10us -> trigger }"):
        assert record(path, "out", "--when", when, "--device", device)["trigger_packet"] == 4
    text = explain("3 times rnr within 2500ns", path, status=1)
    assert "matched at most 2 of 3 times within 2.5" in text


@pytest.mark.parametrize("device", DEVICES)
def test_an_attribute_is_remembered_from_either_of_its_places(tmp_path, device):
    trace = p.Trace()
    port_info = {lid: bytes(16) + lid.to_bytes(2, "big") for lid in (7, 9)}
    trace.mad(0, p.mad(1, 2, 0x15, data=port_info[7]))
    trace.mad(0, p.mad(1, 2, 0x11, data=port_info[9]))
    trace.mad(0, p.mad(3, 0x81, 0x12, data=port_info[7], at=60))
    frame = trace.mad(0, p.mad(3, 0x81, 0x12, data=port_info[9], at=60))
    when = """state s { on portinfo.lid != $lid -> trigger
                        on portinfo.lid -> remember lid = portinfo.lid }"""
    summary = record(trace.save(tmp_path / "in"), "out", "--when", when, "--device", device)
    assert summary["trigger_packet"] == frame


def test_contains_and_two_fields_select_what_tshark_does():
    ibscope("generate", "-o", "in", "--count", 600, "--mix", "any", "--payload", "0..64")
    chance = random.Random(1)
    frames = [bytes.fromhex(row[0].replace(":", "")) for row in decode("in", "frame")]
    pairs = [
        ("lrh.vl", "==", "lrh.sl"),
        ("lrh.slid", "<", "lrh.dlid"),
        ("aeth.msn", ">", "bth.psn"),
    ]
    filters = [f"infiniband.{a} {relation} infiniband.{b}" for a, relation, b in pairs]
    filters[-1] += " and infiniband.bth.opcode < 32"  # tshark 4.0 misreads RD, and lacks XRC
    for length in (2, 3, 8):
        frame = chance.choice(frames)
        filters.append("frame contains " + frame[chance.randrange(14) :][:length].hex(":"))
    for text in [*filters, f"frame contains {frames[0][-5:].hex(':')}", 'frame contains "A"']:
        wanted = tshark("in", "frame.number", "infiniband.variant.crc", where=text)
        assert 0 < len(wanted) < len(frames), text
        assert decode("in", "frame.number", where=text) == [row[:1] for row in wanted], text
        record("in", "out", "--drop", f"not ({text})")
        assert sorted(tshark("out", "infiniband.variant.crc")) == sorted(row[1:] for row in wanted)


@pytest.mark.parametrize("device", DEVICES)
def test_a_run_that_never_fires_says_how_far_it_got_though_its_start_is_gone(tmp_path, device):
    trace = p.Trace()
    for syndrome in (p.NAK, p.OK, p.NAK, p.RNR):
        trace.ack(0, syndrome)
    for psn in range(100):
        trace.request(p.SEND_ONLY, psn)
    when = "nak then rnr within 1500ns then ts1"
    flags = "--when", when, "--buffer", "1KiB", "--device", device
    summary = record(trace.save(tmp_path / "in"), "out", *flags, status=1)
    assert summary["furthest_state"] == "step3"
    assert summary["state_entries"] == {"step1": 2, "step2": 2, "step3": 1}

    text = explain(when, "out", status=1)
    assert f"cannot tell why: {summary['overwritten']} packets of its run were overwritten" in text
    assert "the furthest state was 'step3'" in text and "step1" not in text
    assert json.loads(explain(when, "out", "--json", status=1))["cannot_tell"]
    assert "It waited for ts1, and no event of the kind ts1 came" in explain(when, "in", status=1)


def test_explain_says_what_it_found_instead(tmp_path):
    path = reads(tmp_path / "in", 3, set())
    for when, found in {
        "nak": "its AETH had an ACK",
        "error.icrc": "it had no error",
        'payload contains "x"': "it lacked those bytes",
        "lrh.slid == lrh.dlid": "it had 1 and 2",
        "state s { on n[dir] > 5 -> trigger on bth -> count n[dir] }": "n[dir=0] was 2",
        WATCH: "The longest run of wait[lrh.slid=1, bth.psn=0] was ",
    }.items():
        assert found in explain(when, path, status=1)
    record(path, "out", "--drop", "dir == 1")
    assert "a filter left packets out" in explain("bth then nak", "out", status=1)
    when = 'keep first 24 bytes\npayload contains "data"'
    assert record(path, "out", "--when", when, "--mode", "stream")["triggered"]
    assert "cannot tell why: 6 packet(s) are cut" in explain(when, "out", status=1)
    assert "cannot tell" not in explain("nak", "out", status=1)


def test_check_finds_a_keyed_test_that_its_own_count_hides():
    when = "state s { on bth -> count n[dir] on bth and n[dir] >= 2 -> trigger }"
    assert "an earlier branch takes" in ibscope("trigger", "check", when, status=1).stderr


def test_a_masked_key_is_shown_as_a_filter_takes_it(tmp_path):
    when = "state s { on bth.psn == 0x25 -> count n[bth.psn & 0xf0], trigger }"
    key = record(reads(tmp_path / "in", 40, set()), "out", "--when", when)["trigger_key"]
    assert key["fields"] == {"bth.psn & 0xf0": 0x20}


def test_the_waves_show_fields_values_and_timers_by_name(tmp_path):
    reads(tmp_path / "in", 3, set())
    (tmp_path / "waves").mkdir()
    when = """state s {
      on rc.rdma_read_request -> start wait[lrh.slid, bth.psn], remember qp = bth.destqp, count n
      on 2 times aeth.msn == 0 -> count bytes by frame.len
      after 1ms -> trigger }"""
    record("in", "out", "--when", when, "--waves", "waves/w.fst", status=1)
    view = (tmp_path / "waves/w.gtkw").read_text()
    assert '[dumpfile] "./w.fst"' in view and "waves" not in view and str(tmp_path) not in view

    dump = subprocess.check_output(["fst2vcd", "waves/w.fst"], text=True)
    head, changes = dump.split("$enddefinitions")
    scopes, codes = [], {}
    for words in map(str.split, head.splitlines()):
        if words[:1] == ["$scope"]:
            scopes.append(words[2])
        elif words[:1] == ["$upscope"]:
            scopes.pop()
        elif words[:1] == ["$var"]:
            codes[".".join([*scopes, "".join(words[4:-1])])] = words[3]
    assert set(re.findall(r"ibscope\.bus_engine\S+", view)) <= codes.keys()

    def values_of(alias):
        signal = re.search(rf"^\+{{{re.escape(alias)}}} (\S+)$", view, re.M)[1]
        found = re.findall(rf"^b([01]+) {re.escape(codes[signal])}$", changes, re.M)
        return {int(bits, 2) for bits in found}

    assert values_of("bth.opcode") >= {p.READ, p.READ_ONLY}
    assert values_of("$qp") >= {0x100, 0x101, 0x102}
    assert values_of("n") >= {1, 2, 3} and values_of("bytes") >= {34}
    for alias in ("wait: bth\u2024psn", "wait: running", "wait: oldest start, ns", "aeth.msn"):
        assert f"{{{alias}}}" in view
