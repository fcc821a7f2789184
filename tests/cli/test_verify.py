"""The built-in rules, and Lua scripts."""

import struct
import xml.etree.ElementTree as xml

import pytest
from packets import (
    READ,
    READ_LAST,
    READ_ONLY,
    SEND_LAST,
    SEND_MIDDLE,
    SEND_ONLY,
    WRITE_FIRST,
    WRITE_LAST,
    WRITE_MIDDLE,
    Trace,
    aeth,
    crc16,
    mad,
    reth,
    save_pcap,
)
from support import ROOT, faults, ibscope, level, objects, record


def exchange(fault=None):
    """Gives a trace that every rule has a say on, and the frame that has the fault."""
    trace, frames = Trace(), {}

    def wrong(name, usual, faulty):
        frames[name] = len(trace.frames) + 1
        return faulty if fault == name else usual

    trace.credit(0, 4090, 100)
    frames["lpcrc"] = trace.credit(1, 0, 4090 + (15 if fault == "no credit" else 16))
    frames["icrc"] = frames["vcrc"] = frames["pktlen"] = trace.request(SEND_ONLY, 9)
    trace.ack(9)
    trace.request(WRITE_FIRST, 10, bytes(256), reth(wrong("dmalen", 516, 520)))
    trace.request(
        wrong("other middle", WRITE_MIDDLE, SEND_MIDDLE), 11, bytes(wrong("short middle", 256, 252))
    )
    trace.request(WRITE_LAST, 12, bytes(8 if fault == "short middle" else 4))
    trace.ack(12)
    psn = wrong("skip", 13, 14)
    trace.request(wrong("no first", SEND_ONLY, SEND_LAST), psn)
    trace.ack(psn)
    frames["no response"] = trace.request(READ, psn + 1, headers=reth(4))
    if fault != "no response":
        trace.response(wrong("last first", READ_ONLY, READ_LAST), psn + 1, b"data", aeth())
    frames["no credit"] = frames["no ack"] = trace.request(SEND_ONLY, psn + 2, bytes(100))
    if fault != "no ack":
        trace.ack(psn + 2)
    trace.ack(wrong("ack from nowhere", psn, psn + 50))
    frames["no getresp"] = trace.mad(0, mad(1, 1, 0x11))
    if fault != "no getresp":
        trace.mad(1, mad(1, 0x81, 0x11))
    trace.wait(1_000_000)
    trace.credit(1, 0, 200)
    for name, at in {"lpcrc": 5, "vcrc": -1}.items():
        if fault == name:
            trace.spoil(frames[name], at)
    if fault in ("icrc", "pktlen"):
        packet = trace.frames[frames[fault] - 1][3][:-2]
        packet = packet[:-1] + bytes([packet[-1] ^ 1]) if fault == "icrc" else packet + b"\0"
        trace.frames[frames[fault] - 1][3] = packet + crc16(packet)
    return trace, frames.get(fault)


def test_each_rule_passes_on_a_clean_trace(tmp_path):
    (verdict,) = objects("verify", exchange()[0].save(tmp_path / "t.pcap"))
    # The other rules are those of other front ends.
    checks = [check for check in verdict["checks"] if check["result"] != "skipped"]
    assert len(checks) == 7
    assert all(check["result"] == "pass" and check["checked"] > 0 for check in checks)


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        *[(one, "crc") for one in ("icrc", "vcrc", "lpcrc")],
        *[(one, "length") for one in ("pktlen", "dmalen", "short middle")],
        *[(one, "opcode_order") for one in ("other middle", "no first", "last first")],
        *[(one, "psn_order") for one in ("skip", "ack from nowhere")],
        ("no credit", "credit_overrun"),
        *[(one, "unanswered") for one in ("no ack", "no response", "no getresp")],
    ],
)
def test_each_rule_fails_on_its_fault_alone(fault, rule, tmp_path):
    trace, frame = exchange(fault)
    found = faults(trace.save(tmp_path / "t.pcap"))
    assert list(found) == [rule] and found[rule][0] == frame


def test_symbol_errors_fail_and_gaps_blame_nobody():
    found = faults(ROOT / "tests/formats/trace-v1.pcapng")
    assert "symbols" in found and not {"psn_order", "unanswered", "credit_overrun"} & set(found)


@pytest.mark.parametrize(("drop", "skipped"), [("ack", 6), ("link", 4)])
def test_a_filter_is_no_fault(drop, skipped, tmp_path):
    source = exchange()[0].save(tmp_path / "t.pcap")
    record(source, tmp_path / "a.pcapng", "--device", "model", "--drop", drop)
    ibscope("export", source, "--where", f"not {drop}", "-o", tmp_path / "b.pcapng")
    for name in ("a.pcapng", "b.pcapng"):
        assert ibscope("verify", tmp_path / name).stdout.count("skipped") == skipped


def test_ordinary_ethernet_is_no_pass(tmp_path):
    assert (
        "none of its 1 frames"
        in ibscope("verify", save_pcap(tmp_path / "t", 1, [bytes(60)]), status=2).stderr
    )


@pytest.fixture
def run(tmp_path):
    path = exchange()[0].save(tmp_path / "t.pcap")

    def verify(source, *more, status=0):
        (tmp_path / "s.lua").write_bytes(source if isinstance(source, bytes) else source.encode())
        return ibscope("verify", path, "s.lua", *more, status=status, cwd=tmp_path)

    return verify


def test_a_script_sees_packets_and_rows(run):
    script = """
      local acks = 0
      function on_packet(p)
        if p:matches('ack') and p.ack and p['aeth.msn'] == 0 then acks = acks + 1 end
      end
      function on_transport(m)
        if m.operation == 'write' then fail(m.bytes .. ' <&\\27', m, 8) end
      end
      function on_mad(m) assert(m.complete and m['scsi.lba'] == nil); print(m.operation, true) end
      function on_end() fail(acks .. ' acks') end
    """
    result = run(script, status=1)
    assert (
        result.stdout
        == "FAIL    s.lua           2 faults\n    6 acks\n    frames 5, 8: 516 <&\\x1b\n"
    )
    assert result.stderr == "SubnGet(NodeInfo)\ttrue\n"
    suite = xml.fromstring(run(script, "--rules", "crc", "--junit", "-", status=1).stdout)[0]
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "frames 5, 8: 516 <&" in suite.find("testcase/failure").text


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbf%b\r\n", b"#!/usr/bin/env lua\n\n\t%b"])
def test_a_script_may_be_saved_any_way(run, saved):
    assert "FAIL" in run(saved % b"function on_packet(p) fail('no') end", status=1).stdout


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("io.open('x', 'w')", "s.lua:1: attempt to index a nil value (global 'io')"),
        ("os.execute('touch x')", "global 'os'"),
        ("require 'os'", "global 'require'"),
        ("load('return 1')", "global 'load'"),
        ("dofile('s.lua')", "global 'dofile'"),
        ("setmetatable({}, {__gc = print})", "__gc"),
        ("while true do pcall(function() while true do end end) end", "takes too long"),
        ("('a'):rep(99):find(('a*'):rep(99) .. 'b')", "takes too long"),
        ("local t = {} for i = 1, 1e9 do t[i] = ('x'):rep(1e5) .. i end", "more than 64 MiB"),
        ("local function f() return 1 + f() end f()", "s.lua"),
        ("return p['bth.pns']", "did you mean 'bth.psn'"),
        ("kept = kept or p; return kept.dir", "earlier call"),
        ("p:matches('ack and')", "s.lua:1:"),
        ("error({})", "no text"),
        ("if then", "s.lua:1:"),
    ],
)
def test_a_script_is_held_in(run, body, message, tmp_path):
    assert message in run(f"function on_packet(p) {body} end", status=2).stderr
    assert not (tmp_path / "x").exists()


def test_a_script_must_check_something_and_may_be_trusted(run, tmp_path):
    assert "on_packet" in run("function onpacket() end", status=2).stderr
    run("function on_mad() io.open('x', 'w'):write('y') end", "--trusted")
    assert (tmp_path / "x").read_text() == "y"


def test_a_decoder_is_saved_in_the_trace_and_held_in(tmp_path):
    path, script = tmp_path / "t.pcapng", tmp_path / "d.lua"
    ibscope("export", exchange()[0].save(tmp_path / "t.pcap"), "-o", path)

    def decoded(body):
        script.write_text(f"function decode(m) {body} end")
        ibscope("assign", path, f"1/0x11={script}")
        script.unlink()
        return [row.get("decoded", "") for row in level(path, "transport", "--where", "not mad")]

    assert decoded("return m.operation .. #m.data")[1:] == ["write516", "send0", "read4", "send100"]
    assert str(tmp_path).encode() not in path.read_bytes()
    assert "global 'io'" in decoded("return io.read()")[1]
    stopped = ["too long" in one for one in decoded("while true do end")]
    assert stopped == [False, True, False, False, False]
    before = path.read_bytes()
    script.write_text("return 1")
    assert "'decode'" in ibscope("assign", path, f"7={script}", status=2).stderr
    assert path.read_bytes() == before


def test_the_examples_of_the_manual(retries_pcap, tmp_path):
    scripts = ROOT / "examples/scripts"
    assert list(faults(retries_pcap, scripts / "slow_messages.lua").values()) == [[33, 99]]
    trace = Trace()
    trace.request(SEND_ONLY, 1, struct.pack(">QII", 0x1000, 0x518, 2500))
    trace.ack(1)
    path = trace.save(tmp_path / "t.pcap")
    (row,) = level(path, "transport", "--assign", f"0x22={scripts / 'rping.lua'}")
    assert row["decoded"] == "buffer 0x1000 key 0x518 size 2500"
