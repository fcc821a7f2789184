"""A rule fails only on what the link did, and passes only on what it could check."""

import struct

import pytest
from packets import (
    ACK,
    ATOMIC_WRITE,
    FLUSH,
    READ,
    READ_FIRST,
    READ_MIDDLE,
    READ_ONLY,
    RNR,
    SEND_ONLY,
    UC,
    WRITE_FIRST,
    WRITE_LAST,
    WRITE_ONLY,
    Trace,
    aeth,
    frames_of_pcap,
    mad,
    reth,
    roce,
    save_pcap,
    transport,
)
from support import ROOT, decode, faults, ibscope, level, objects, report


def results(path, *more):
    (verdict,) = objects("verify", path, *more)
    return {check["name"]: (check["result"], check["why"]) for check in verdict["checks"]}


def started():
    trace = Trace()
    trace.request(SEND_ONLY, 1)
    trace.ack(1)
    return trace


@pytest.mark.parametrize(("sends", "fails"), [(1, False), (2, False), (3, True), (8, True)])
def test_retries_of_a_mad_that_run_out_as_the_capture_ends(sends, fails, tmp_path):
    trace = started()
    for _ in range(sends):
        trace.wait(67_000_000)
        trace.mad(0, mad(1, 1, 0x11))
    assert faults(trace.save(tmp_path / "t.pcap")) == ({"unanswered": [3]} if fails else {})


def test_an_earlier_slow_answer_hides_no_dead_responder(tmp_path):
    trace = Trace()
    trace.request(SEND_ONLY, 1)
    trace.wait(8_000_000)
    trace.ack(1)
    for _ in range(8):
        trace.request(SEND_ONLY, 2)
        trace.wait(4_000_000)
    assert faults(trace.save(tmp_path / "t.pcap")) == {"unanswered": [3]}


def test_answers_that_are_cut_before_their_aeth(tmp_path):
    trace = Trace()
    for syndrome in (RNR, RNR, 0):
        trace.request(SEND_ONLY, 1)
        trace.wait(500_000)
        trace.ack(1, syndrome)
        trace.wait(500_000)
    path = trace.save(tmp_path / "t.pcap")
    cut = [one[:10] + struct.pack(">H", 36) + one[12:36] for one in frames_of_pcap(path)]
    assert not faults(save_pcap(path, 197, cut))


def test_the_retry_of_a_read_that_began_before_the_capture(tmp_path):
    trace = Trace()
    trace.response(READ_MIDDLE, 11, bytes(256))
    trace.request(READ, 11, headers=reth(768))
    for first in (12, 11):
        for psn in range(first, 14):
            opcode = READ_FIRST + psn - 11
            trace.response(opcode, psn, bytes(256), aeth() * (opcode != READ_MIDDLE))
    assert not faults(trace.save(tmp_path / "t.pcap"))


def test_a_quick_retry_after_a_lost_response_is_no_copy(tmp_path):
    trace = started()
    trace.request(READ, 2, headers=reth(300))
    trace.request(SEND_ONLY, 4)
    trace.request(SEND_ONLY, 5)
    trace.response(READ_FIRST, 2, bytes(256), aeth())
    trace.ack(4)
    trace.request(READ, 3, headers=reth(44, 0x1100))
    trace.request(SEND_ONLY, 4)
    trace.request(SEND_ONLY, 5)
    rows = level(trace.save(tmp_path / "t.pcap"), "transport")[1:]
    assert [[one["cause"] for one in row["retry_list"]] for row in rows] == [["lost response"]] * 3


def test_a_filter_may_drop_a_first_packet_behind_a_read(tmp_path):
    trace = Trace()
    trace.request(READ, 1, headers=reth(5000))
    trace.request(WRITE_FIRST, 6, bytes(1024), reth(1028))
    trace.request(WRITE_LAST, 7, b"tail")
    path = tmp_path / "part.pcapng"
    ibscope("export", trace.save(tmp_path / "t.pcap"), "--where", "frame.len < 500", "-o", path)
    assert not faults(path)


def test_a_read_waits_for_the_response_before_it(tmp_path):
    trace = started()
    trace.request(READ, 2, headers=reth(256 * 1000))
    trace.request(READ, 1002, headers=reth(4))
    for psn in range(2, 500):
        trace.response(READ_MIDDLE - (psn == 2), psn, bytes(256), aeth() * (psn == 2))
    assert not faults(trace.save(tmp_path / "t.pcap"))


def test_a_capture_of_one_direction_has_no_say_on_answers(tmp_path):
    frames = [roce(1, 2, transport(SEND_ONLY, 5, psn)) for psn in [*range(900), 899]]
    frames.insert(0, roce(1, 2, transport(SEND_ONLY, 6, 0)))
    found = results(save_pcap(tmp_path / "t.pcap", 1, frames))
    assert found["unanswered"] == ("skipped", "the capture has only one direction")


@pytest.mark.parametrize("opcode", [0x80, 0x81, 0xC7, 0x1F])
def test_a_cnp_or_an_unknown_opcode_excuses_no_jump(opcode, tmp_path):
    trace = started()
    trace.response(opcode, 0, bytes(16))
    jump = trace.request(SEND_ONLY, 5)
    path = trace.save(tmp_path / "t.pcap")
    assert faults(path) == {"psn_order": [jump]}
    assert decode(path, "operation")[2] == ["cnp" if opcode in (0x80, 0x81) else "unknown opcode"]


def test_flush_and_atomic_write(tmp_path):
    trace = started()
    trace.request(FLUSH, 2, headers=struct.pack(">I", 0x12) + reth(4096, 0x2000))
    trace.response(READ_ONLY, 2, headers=aeth())
    trace.request(ATOMIC_WRITE, 3, b"12345678", reth(8, 0x3000))
    trace.response(READ_ONLY, 3, headers=aeth())
    trace.request(WRITE_ONLY, 4, b"data", reth(4))
    trace.ack(4)
    path = trace.save(tmp_path / "t.pcap")
    assert [
        (row["operation"], row["bytes"], row["status"]) for row in level(path, "transport")
    ] == [
        ("send", 0, "ok"),
        ("flush", 0, "ok"),
        ("atomic_write", 8, "ok"),
        ("write", 4, "ok"),
    ]
    assert decode(path, "feth.sel", "feth.plt", "reth.va", where="rc.flush") == [["1", "2", "8192"]]
    assert not faults(path)


@pytest.mark.parametrize("wait_ns", [0, 200_000])
def test_uc_packets_that_are_seen_twice(wait_ns, tmp_path):
    trace = Trace()
    for psn in (1, 1, 2, 3, 2, 3):
        trace.wait(wait_ns)
        trace.request(UC + SEND_ONLY, psn, ask=False)
    path = trace.save(tmp_path / "t.pcap")
    assert not faults(path) and len(level(path, "transport")) == 3
    (kind,) = report("errors", path)["kinds"]
    assert (kind["layer"], kind["kind"], kind["frames"]) == ("capture", "duplicate", [2, 5, 6])


@pytest.mark.parametrize("name", ["srp.pcap", "srp-login-rejected.pcap"])
def test_a_real_capture_reads_the_same_if_each_frame_is_there_twice(name, tmp_path):
    once = list(frames_of_pcap(ROOT / "tests/captures" / name))
    paths = [
        save_pcap(tmp_path / f"{times}", 1, [one for one in once for _ in range(times)])
        for times in (1, 2)
    ]
    for name in ("transport", "mad", "scsi"):
        fields = ["--level", name, "--fields", "operation,bytes,status,retries"]
        assert len({ibscope("decode", path, *fields).stdout for path in paths}) == 1
    assert faults(paths[1]).keys() == faults(paths[0]).keys()


def test_past_the_limit_of_open_mads(tmp_path):
    trace = Trace()
    for method in (1, 0x81):
        for tid in range(10_200):
            trace.mad(method >> 7, mad(1, method, 0x11, tid))
    assert not faults(trace.save(tmp_path / "t.pcap"))


def test_what_could_check_nothing_is_skipped(tmp_path):
    frames = [roce(1, 2, transport(SEND_ONLY, 5, 1)), roce(2, 1, transport(ACK, 6, 1, aeth()))]
    path = save_pcap(tmp_path / "t.pcap", 1, frames)
    found = results(path)
    assert {name for name, (result, _) in found.items() if result == "pass"} == {
        "crc",
        "length",
        "psn_order",
        "unanswered",
    }
    assert all(bool(why) == (result == "skipped") for result, why in found.values())
    (tmp_path / "s.lua").write_text("function on_mad() fail('a MAD') end")
    assert list(results(path, tmp_path / "s.lua").values())[0][0] == "skipped"


def test_cut_crcs_are_not_passed(tmp_path):
    trace = Trace()
    trace.request(SEND_ONLY, 1, bytes(100))
    path = trace.save(tmp_path / "t.pcap")
    record = next(frames_of_pcap(path))
    found = results(save_pcap(path, 197, [record[:10] + struct.pack(">H", 80) + record[12:80]]))
    assert found["crc"] == ("skipped", "the capture has cut the CRCs off")


@pytest.mark.parametrize("name", ["errors", "timing", "connections"])
def test_a_report_on_frames_that_were_not_understood(name, tmp_path):
    result = ibscope("report", name, save_pcap(tmp_path / "t", 1, [bytes(60)]), status=2)
    assert "none of its 1 frames" in result.stderr and not result.stdout
