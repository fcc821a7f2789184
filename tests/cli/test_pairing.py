"""Which QPs belong together, where no handshake says so."""

import random

import pytest
from packets import (
    ACK,
    NAK,
    READ,
    READ_ONLY,
    SEND_ONLY,
    UC,
    WRITE_ONLY,
    Trace,
    aeth,
    infiniband,
    reth,
    roce,
    routed,
    save_pcap,
    transport,
)
from support import faults, ibscope, level, objects, report


def pairs(path):
    return sorted(
        (one["origin"], *(end["qp"] for end in one["ends"]))
        for one in report("connections", path)["connections"]
    )


def latencies(path):
    return [row.get("latency_ns") for row in level(path, "transport")]


def in_step(trace, psns, order=(0, 1)):
    """The QPs 0x22 and 0x23 each send a PSN. Then 0x12 and 0x13 are answered, in that order."""
    for psn in psns:
        for i in (0, 1):
            trace.request(SEND_ONLY, psn, qp=0x22 + i)
        for i in order:
            trace.ack(psn, qp=0x12 + i, msn=psn + 1)
    return trace


def alone(trace, psns, i):
    for psn in psns:
        trace.request(SEND_ONLY, psn, qp=0x22 + i)
        trace.ack(psn, qp=0x12 + i, msn=psn + 1)
    return trace


@pytest.mark.parametrize("rounds", [1, 3000])
def test_later_packets_settle_the_pairs_of_the_first(rounds, tmp_path):
    trace = alone(in_step(Trace(), range(rounds), (1, 0)), [rounds], 0)
    path = alone(trace, [rounds], 1).save(tmp_path / "t.pcap")
    assert pairs(path) == [("inferred", 0x12, 0x22), ("inferred", 0x13, 0x23)]
    assert latencies(path) == [3000, 1000] * rounds + [1000, 1000]
    assert not faults(path)


def test_a_guess_is_taken_back_even_after_the_lookahead(tmp_path):
    trace = alone(in_step(Trace(), range(30_000), (1, 0)), range(30_000, 30_010), 0)
    path = alone(trace, range(30_000, 30_003), 1).save(tmp_path / "t.pcap")
    assert pairs(path) == [("inferred", 0x12, 0x22), ("inferred", 0x13, 0x23)]
    rows = ibscope("decode", path, "--level", "transport", "--fields", "dst,latency_ns,status")
    assert set(rows.stdout.splitlines()) == {
        *(f"2/{qp:#x}\t\tok" for qp in (0x22, 0x23)),
        *("2/0x22\t3000\tok", "2/0x22\t1000\tok", "2/0x23\t1000\tok"),
    }
    assert not faults(path)


def test_an_open_pairing_is_said_and_nothing_is_judged_by_it(tmp_path):
    trace = in_step(Trace(), range(20))
    trace.request(SEND_ONLY, 20, qp=0x22)
    trace.request(SEND_ONLY, 20, qp=0x23)
    trace.ack(20, qp=0x13, msn=21)
    path = trace.save(tmp_path / "t.pcap")
    assert [origin for origin, *_ in pairs(path)] == ["guessed"] * 2
    rows = level(path, "transport")
    assert [row["status"] for row in rows] == ["ok"] * 40 + ["pairing open"] * 2
    assert all("latency_ns" not in row and row["src"] == "1" for row in rows)
    assert "leave open" in ibscope("verify", path).stderr
    assert pairs(path) and not faults(path, "--assign", "2/0x22=1/0x13")

    # Whichever way they are paired, one of the two got no answer.
    trace.wait(1_000_000)
    trace.credit(0, 0, 0)
    assert list(faults(trace.save(path))) == ["unanswered"]


@pytest.mark.parametrize("count", [2, 600])
def test_udp_ports_settle_what_psns_leave_open(count, tmp_path):
    frames, qps = [], range(count)
    for psn in range(3):
        frames += [roce(1, 2, transport(SEND_ONLY, 1000 + i, psn), 50_000 + i) for i in qps]
        frames += [roce(2, 1, transport(ACK, 5 + i, psn, aeth()), 50_000 + i) for i in qps[::-1]]
    path = save_pcap(tmp_path / "t.pcap", 1, frames)
    assert pairs(path) == [("inferred", 5 + i, 1000 + i) for i in qps]


def test_msns_settle_what_psns_leave_open(tmp_path):
    trace = Trace()
    trace.request(SEND_ONLY, 0, qp=0x22, ask=False)
    trace.request(SEND_ONLY - 4, 0, bytes(256), qp=0x23, ask=False)
    trace.request(SEND_ONLY, 1, qp=0x22)
    trace.request(SEND_ONLY - 2, 1, qp=0x23)
    trace.ack(1, qp=0x13, msn=1)
    trace.ack(1, qp=0x12, msn=2)
    path = trace.save(tmp_path / "t.pcap")
    assert pairs(path) == [("inferred", 0x12, 0x22), ("inferred", 0x13, 0x23)]


def test_answers_that_follow_a_changing_order_settle_it(tmp_path):
    trace, draw = Trace(), random.Random(1)
    for psn in range(30):
        order = draw.sample(range(4), 4)
        for i in order:
            trace.request(SEND_ONLY, psn, qp=0x22 + i)
        for i in order:
            trace.ack(psn, qp=0x15 - i)
    path = trace.save(tmp_path / "t.pcap")
    assert pairs(path) == [("inferred", 0x12 + i, 0x25 - i) for i in range(4)]


def test_retries_run_out_while_the_pairing_is_open(tmp_path):
    trace = Trace()
    for psn, answered in ((0, 3), (1, 2)):
        for i in range(3):
            trace.request(SEND_ONLY, psn, qp=0x22 + i)
        for i in range(answered):
            trace.ack(psn, qp=0x12 + i)
    for _ in range(7):
        trace.wait(67_000_000)
        trace.request(SEND_ONLY, 1, qp=0x22)
    assert faults(trace.save(tmp_path / "t.pcap")) == {"unanswered": [7]}


def test_answers_that_are_lost_behind_the_tap_leave_no_fault(tmp_path):
    trace = Trace()
    for first, wait_ns in ((0, 50_000), (1, 9_000)):
        for psn in range(first, 4):
            for i in (0, 1):
                trace.request(SEND_ONLY, psn, qp=0x22 + i)
        trace.wait(wait_ns)
        for psn in range(first, 4):
            for i in (0, 1):
                trace.ack(psn, qp=0x12 + i, msn=4 if first else psn + 1)
    trace.request(SEND_ONLY, 9000, qp=0x30)
    trace.ack(9000, qp=0x31)
    trace.wait(150_000)
    trace.credit(0, 0, 0)
    assert not faults(trace.save(tmp_path / "t.pcap"))


def test_two_qps_of_one_host(tmp_path):
    trace = Trace()
    for psn in range(3):
        for qp in (5, 6):
            trace.add(0, infiniband(1, 1, transport(SEND_ONLY, qp, 100 * qp + psn)))
        for qp in (5, 6):
            trace.add(0, infiniband(1, 1, transport(ACK, 11 - qp, 100 * qp + psn, aeth())))
    path = trace.save(tmp_path / "t.pcap")
    assert pairs(path) == [("inferred", 6, 5)] and latencies(path) == [2000] * 6


def program(trace, psn, size=4, qps=(0x11, 0x22), counts=True):
    for i in range(4):
        trace.request(WRITE_ONLY, psn + i, bytes(size), reth(size), qp=qps[1])
        trace.ack(psn + i, qp=qps[0], msn=(i + 1) * counts)
    return trace


@pytest.mark.parametrize(("pause_ns", "counts"), [(2 * 10**6, True), (5 * 10**9, False)])
@pytest.mark.parametrize("qps", [(0x11, 0x22), (0x11, 0x23), (0x12, 0x22)])
@pytest.mark.parametrize(("psn", "size"), [(100, 4), (100, 8), (5000, 4), (9_000_000, 4), (20, 4)])
def test_a_later_program_may_get_the_same_qp_numbers(psn, size, qps, pause_ns, counts, tmp_path):
    trace = program(Trace(), 100, counts=counts)
    trace.wait(pause_ns)
    path = program(trace, psn, size, qps, counts).save(tmp_path / "t.pcap")
    assert [
        (row["bytes"], row["retries"], row.get("latency_ns")) for row in level(path, "transport")
    ] == [(4, 0, 1000)] * 4 + [(size, 0, 1000)] * 4
    assert pairs(path) == sorted([("inferred", 0x11, 0x22), ("inferred", *qps)])
    assert not faults(path)


def test_a_later_program_may_begin_with_a_lost_packet(tmp_path):
    trace = program(Trace(), 100)
    trace.wait(3 * 10**9)
    trace.request(WRITE_ONLY, 101, bytes(8), reth(8))
    trace.ack(100, NAK)
    path = program(trace, 100, 8).save(tmp_path / "t.pcap")
    assert len(pairs(path)) == 2 and not faults(path)


def test_a_later_program_may_pair_the_same_qps_crosswise(tmp_path):
    trace = program(program(Trace(), 0, qps=(0x11, 0x21)), 0, qps=(0x12, 0x22))
    trace.wait(10**9)
    path = program(program(trace, 0, qps=(0x12, 0x21)), 0, qps=(0x11, 0x22)).save(tmp_path / "t")
    assert pairs(path) == [("inferred", own, other) for own in (17, 18) for other in (33, 34)]
    assert latencies(path) == [1000] * 16 and not faults(path)


@pytest.mark.parametrize("answer", [(110, 0x1F, 5), (104, NAK, 4)])
def test_a_jump_after_a_pause_is_a_fault_if_the_responder_goes_on(answer, tmp_path):
    trace = program(Trace(), 100)
    trace.wait(5 * 10**9)
    jump = trace.request(SEND_ONLY, 110)
    trace.ack(answer[0], answer[1], msn=answer[2])
    assert faults(trace.save(tmp_path / "t.pcap")) == {"psn_order": [jump]}


def test_a_retry_after_a_long_time_out_is_no_new_program(tmp_path):
    trace = Trace()
    for pause_ns in (0, 4 * 10**9):
        trace.wait(pause_ns)
        for psn in (7, 8):
            trace.request(SEND_ONLY, psn)
        trace.request(READ, 9, headers=reth(4))
        trace.ack(8, msn=3 if pause_ns else 2)
        trace.response(READ_ONLY, 9, b"data", aeth(msn=3))
    assert [row["retries"] for row in level(trace.save(tmp_path / "t"), "transport")] == [1] * 3


def test_a_first_request_may_be_answered_only_after_a_time_out(tmp_path):
    trace = Trace()
    trace.request(SEND_ONLY, 7)
    trace.wait(67_000_000)
    trace.request(SEND_ONLY, 7)
    trace.ack(7, msn=1)
    (row,) = level(trace.save(tmp_path / "t.pcap"), "transport")
    assert (row["status"], row["retries"]) == ("ok", 1)


def test_uc_may_start_anew(tmp_path):
    trace = Trace()
    for psn in (0, 1, 2, 0, 1, 2):
        trace.wait(10**9 * (psn == 0))
        trace.request(UC + SEND_ONLY, psn, ask=False)
    path = trace.save(tmp_path / "t.pcap")
    assert len(level(path, "transport")) == 6 and not faults(path)


def test_hosts_behind_one_lid_are_told_apart(tmp_path):
    trace, gid = Trace(), lambda n: bytes.fromhex("fec0").ljust(15, b"\0") + bytes([n])
    for i in range(3):
        for host, psn in ((10, 100 + i), (11, 5000 + i)):
            trace.add(0, routed(1, 9, (gid(1), gid(host)), transport(SEND_ONLY, 0x48, psn)))
            trace.add(1, routed(9, 1, (gid(host), gid(1)), transport(ACK, host, psn, aeth())))
    path = trace.save(tmp_path / "t.pcap")
    assert [(row["dst"], row["status"]) for row in level(path, "transport")] == [
        ("9/0x48", "ok"),
        ("fec0::b/0x48", "ok"),
    ] * 3
    assert not faults(path)
    for own in ("1", "fec0::1"):
        found = report("connections", path, "--assign", f"{own}/11=fec0::b/0x48")
        assert [one["origin"] for one in found["connections"]] == ["inferred", "user"]


def test_too_many_rivals_are_left_unpaired(tmp_path):
    trace = Trace()
    for qp in range(513):
        trace.request(SEND_ONLY, 0, qp=100 + qp)
    for qp in range(513):
        trace.ack(0, qp=100 + qp)
    trace.wait(10**9)
    trace.credit(0, 0, 0)
    (verdict,) = objects("verify", trace.save(tmp_path / "t.pcap"))
    assert "more than 512 QPs" in verdict["notices"][0]
    assert {one["name"]: one["result"] for one in verdict["checks"]}["unanswered"] == "skipped"
