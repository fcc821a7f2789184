"""Many QPs without their set-up, in flawed captures. IBSCOPE_SEEDS=FIRST..LAST runs other seeds."""

import os
import random

import pytest
from flawed_captures import Capture
from programs import FAULTS, Traffic
from support import faults, ibscope, report, rows

FIRST, LAST = map(int, os.environ.get("IBSCOPE_SEEDS", "1..100").split(".."))
SEEDS = range(FIRST, LAST + 1)


def name(traffic, host, qp):
    return f"{'192.0.2.' if traffic.is_roce else ''}{host}/{qp:#x}"


def is_untouched(message, capture):
    traffic, first, answer = capture.traffic, message.requests[0], message.answer
    return (
        traffic.start_ns <= first.ns
        and answer.ns <= traffic.end_ns
        and not capture.lost & {answer, *message.requests, *message.responses}
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_healthy_traffic_has_no_fault_and_its_true_latencies(seed, tmp_path, record_property):
    draw = random.Random(seed)
    traffic = Traffic(draw)
    capture = Capture(traffic, draw)
    path = capture.save(tmp_path)
    assert faults(path) == {}

    pairs = {
        frozenset(name(traffic, host, qp) for host, qp, _ in requester.ends)
        for requester in traffic.requesters
    }
    settled = set()
    for connection in report("connections", path)["connections"]:
        if connection["origin"] == "inferred":
            ends = frozenset(f"{end['address']}/{end['qp']:#x}" for end in connection["ends"])
            assert ends in pairs
            settled |= ends

    fields = ["--level", "transport", "--fields", "dst,bth.psn,latency_ns", "--where", "latency"]
    latencies = {
        (dst, int(psn)): int(latency_ns)
        for dst, psn, latency_ns in rows(ibscope("decode", path, *fields).stdout)
    }
    due = given = 0
    for requester in traffic.requesters:
        dst = name(traffic, *requester.ends[1][:2])
        for message in requester.messages:
            latency_ns = latencies.get((dst, message.psn % (1 << 24)))
            first_ns, answer = message.requests[0].ns, message.answer
            if not is_untouched(message, capture):
                # All that may be left of it is the capture's copy of a packet.
                late_ns = capture.copy_delay_ns
                assert latency_ns is None or abs(latency_ns - message.latency_ns) <= late_ns
                continue
            assert latency_ns in (None, message.latency_ns)
            # After a gap, an ACK for a later message may not be the first that covers this one.
            if not message.responses and any(first_ns <= ns <= answer.ns for ns in capture.gaps):
                continue
            due += 1
            given += latency_ns is not None
            assert latency_ns is not None or not (dst in settled or traffic.shows_pairs)
    record_property("latencies", (due, given))


@pytest.mark.parametrize("seed", SEEDS)
def test_one_real_fault_is_found(seed, tmp_path):
    draw, whole = random.Random(seed), None
    while whole is None:
        traffic = Traffic(draw)
        fault = list(FAULTS)[seed % len(FAULTS)]
        whole = traffic.plant(fault)
    keeps = {"bad icrc": 1000, "wrong reth": 96}.get(fault, 0)
    found = faults(Capture(traffic, draw, whole, keeps).save(tmp_path))
    assert FAULTS[fault] in found, fault
    assert len({frame for frames in found.values() for frame in frames}) <= 2, fault
