"""Messages, retries and connections."""

import random
import struct

import pytest
from packets import (
    ACK,
    ATOMIC_ACK,
    FETCH_ADD,
    NAK,
    RD,
    READ,
    READ_FIRST,
    READ_LAST,
    READ_MIDDLE,
    READ_ONLY,
    SEND_FIRST,
    SEND_LAST,
    SEND_ONLY,
    UC,
    WRITE_FIRST,
    WRITE_ONLY,
    XRC,
    Trace,
    aeth,
    frames_of_pcap,
    reth,
    save_pcap,
)
from support import ROOT, faults, ibscope, level, report, tshark
from wireshark import assert_handshakes_agree, assert_ipoib_agrees

MTU = 256


def rows(trace, tmp_path, *keys, flags=()):
    found = level(trace.save(tmp_path / "t.pcap"), "transport", *flags)
    return [tuple(row.get(key) for key in keys) for row in found]


def test_each_retry_has_its_cause(retries_pcap):
    found = level(retries_pcap, "transport")
    assert [(row["bytes"], row["status"]) for row in found] == [(257 + n, "ok") for n in range(40)]
    assert sorted(frame for row in found for frame in row["frames"]) == list(range(1, 131))
    retries = [retry for row in found for retry in row["retry_list"]]
    assert [retry["cause"] for retry in retries] == ["NAK", "RNR NAK", "NAK", "NAK", "RNR NAK"]
    refusals = tshark(retries_pcap, "frame.number", where="infiniband.aeth.syndrome.opcode != 0")
    assert [[str(retry["cause_frame"])] for retry in retries] == refusals
    text = ibscope("decode", retries_pcap, "--level", "transport").stdout
    assert text.count("retry at frame") == 5


def test_a_handshake_names_both_ends(session_pcap):
    found = report("connections", session_pcap)
    assert found["handshakes"] == found["count"] == 1
    assert_handshakes_agree(session_pcap, found["connections"])
    assert not faults(session_pcap)


def test_ipoib_has_the_addresses_that_tshark_finds(session_pcap):
    assert_ipoib_agrees(session_pcap)


class LossyLink:
    """Go-back-N, with packets lost on either side of the analyzer."""

    def __init__(self, draw, messages, start):
        self.draw, self.trace, self.start = draw, Trace(), start
        self.slots = []  # One per PSN: operation, index, count, size
        for operation, size in messages:
            count = max(1, -(-size // MTU))
            self.slots += [(operation, i, count, size) for i in range(count)]
        self.done = self.expected = 0
        self.has_refused = False

    def passes(self, send):
        if self.draw.random() < 0.05:
            return False
        send()
        return self.draw.random() >= 0.05

    def opcode(self, first, i, count, only):
        return only if count == 1 else first + (i > 0) + (i == count - 1)

    def send(self, at):
        operation, i, count, size = self.slots[at]
        if operation == "read":
            return self.trace.request(
                READ, self.start + at, headers=reth(size - i * MTU, 0x1000 + i * MTU)
            )
        first = SEND_FIRST if operation == "send" else WRITE_FIRST
        headers = reth(size) if operation == "write" and i == 0 else b""
        payload = bytes(min(MTU, size - i * MTU))
        return self.trace.request(
            self.opcode(first, i, count, first + 4), self.start + at, payload, headers
        )

    def respond(self, at):
        """Gives the responses to a request that arrives."""
        operation, i, count, size = self.slots[at]
        if at > self.expected:
            responses = [] if self.has_refused else [(ACK, self.expected, b"", aeth(NAK))]
            self.has_refused = True
            return responses
        if at == self.expected:
            self.expected, self.has_refused = at + (count - i if operation == "read" else 1), False
        if operation != "read":
            return [(ACK, at, b"", aeth())] if i == count - 1 else []
        opcodes = [self.opcode(READ_FIRST, k, count - i, READ_ONLY) for k in range(count - i)]
        return [
            (
                opcode,
                at + k,
                bytes(min(MTU, size - (i + k) * MTU)),
                b"" if opcode == READ_MIDDLE else aeth(),
            )
            for k, opcode in enumerate(opcodes)
        ]

    def take(self, opcode, at, headers):
        while (
            self.done < at + (opcode == ACK and headers == aeth())
            and self.slots[self.done][0] != "read"
        ):
            self.done += 1
        self.done += opcode != ACK and at == self.done

    def run(self):
        while self.done < len(self.slots):
            at, responses = self.done, []
            for _ in range(8):
                if at < len(self.slots):
                    if self.passes(lambda at=at: self.send(at)):
                        responses += self.respond(at)
                    operation, i, count, _ = self.slots[at]
                    at += count - i if operation == "read" else 1
            for opcode, at, payload, headers in responses:
                if self.passes(
                    lambda o=opcode, a=at, p=payload, h=headers: self.trace.response(
                        o, self.start + a, p, h
                    )
                ):
                    self.take(opcode, at, headers)
        return self.trace


@pytest.mark.parametrize("seed", range(12))
def test_every_message_is_found_on_a_lossy_link(seed, tmp_path):
    draw = random.Random(seed)
    sizes = [0, 1, 255, 256, 257, 700, 1500]
    messages = [(draw.choice(["send", "write", "read"]), draw.choice(sizes)) for _ in range(80)]
    trace = LossyLink(draw, messages, (1 << 24) - draw.randrange(150)).run()
    path = trace.save(tmp_path / "t.pcap")
    found = level(path, "transport", "--assign", "2/0x22=1/0x11")
    assert sorted((row["operation"], row.get("bytes"), row["status"]) for row in found) == sorted(
        (*one, "ok") for one in messages
    )
    assert {frame for row in found for frame in row["frames"]} == set(
        range(1, len(trace.frames) + 1)
    )
    assert set(faults(path, "--assign", "2/0x22=1/0x11")) <= {"psn_order"}


def test_what_is_unfinished_is_shown_as_such(tmp_path):
    trace = Trace()
    trace.response(READ_LAST, 3, b"tail", aeth())
    trace.request(SEND_LAST, 4, b"tail")
    trace.ack(4)
    trace.request(READ, 5, headers=reth(2 * MTU))
    trace.response(READ_FIRST, 5, bytes(MTU), aeth())
    trace.request(SEND_ONLY, 7)
    trace.request(WRITE_FIRST, 8, bytes(MTU), reth(999))
    statuses = [
        "request not seen",
        "start missing",
        "response cut short",
        "unanswered",
        "end missing",
    ]
    assert rows(trace, tmp_path, "status", "complete") == [(one, False) for one in statuses]
    assert (
        ibscope("decode", tmp_path / "t.pcap", "--level", "transport").stdout.count("INCOMPLETE")
        == 5
    )


@pytest.mark.parametrize(("wait_ns", "cause"), [(8192, "time-out"), (0, "duplicate")])
def test_a_request_that_comes_again_and_a_fatal_nak(tmp_path, wait_ns, cause):
    trace = Trace()
    trace.request(SEND_ONLY, 1)
    trace.ack(1)
    trace.wait(wait_ns)
    trace.request(SEND_ONLY, 1)
    trace.ack(1)
    trace.request(WRITE_ONLY, 2, b"data", reth(4))
    trace.ack(2, NAK + 2)
    assert rows(trace, tmp_path, "frames", "status", "retry_list") == [
        ([1, 2, 3, 4], "ok", [{"frame": 3, "cause": cause, "cause_frame": None}]),
        ([5, 6], "remote access error", []),
    ]


def test_the_other_services(tmp_path):
    trace = Trace()
    trace.request(UC + SEND_FIRST, 1, bytes(MTU))
    trace.request(UC + SEND_LAST, 2, b"x")
    trace.request(XRC + FETCH_ADD, 9, headers=bytes(4) + struct.pack(">QIQQ", 64, 7, 1, 0))
    trace.response(XRC + ATOMIC_ACK, 9, headers=aeth() + struct.pack(">Q", 0x42))
    for qp in (5, 6):
        trace.request(RD + SEND_ONLY, qp, b"rd", struct.pack(">III", 0x77, 0, 3), qp=qp)
    trace.response(RD + ACK, 6, headers=struct.pack(">I", 0x66) + aeth())
    assert rows(trace, tmp_path, "src", "dst", "detail", "status") == [
        ("1", "2/0x22", "uc psn 1..2", "ok"),
        ("1/0x11", "2/0x22", "xrc psn 9 va 0x40 key 0x7 was 0x42", "ok"),
        ("1/0x66", "2/0x77", "rd psn 5", "ok"),
        ("1/0x66", "2/0x77", "rd psn 6", "ok"),
    ]


def test_equal_psns_make_a_guess_that_the_user_can_correct(tmp_path):
    trace = Trace()
    trace.request(SEND_ONLY, 0, qp=0x22)
    trace.request(SEND_ONLY, 0, qp=0x23)
    trace.ack(0, qp=0x13)
    trace.ack(0, qp=0x12)
    path = tmp_path / "t.pcapng"
    ibscope("export", trace.save(tmp_path / "t.pcap"), "-o", path)

    def pairs():
        return [
            (one["origin"], *(end["qp"] for end in one["ends"]))
            for one in report("connections", path)["connections"]
        ]

    assert pairs() == [("guessed", 0x13, 0x22), ("guessed", 0x12, 0x23)]
    ibscope("assign", path, "2/0x22=1/0x12")
    assert pairs() == [("user", 0x12, 0x22), ("inferred", 0x13, 0x23)]
    ibscope("assign", path, "1/0x12=AUTO")
    assert pairs()[0][0] == "guessed"


def test_a_packet_with_an_error_is_in_no_message_unless_asked(tmp_path):
    trace = Trace()
    trace.spoil(trace.request(SEND_ONLY, 1), -1)
    assert rows(trace, tmp_path, "frames") == []
    assert (
        "--ignore-errors" in ibscope("decode", tmp_path / "t.pcap", "--level", "transport").stderr
    )
    assert rows(trace, tmp_path, "frames", flags=["--ignore-errors"]) == [([1],)]


def test_rows_are_selected_by_their_own_fields_and_their_first_packets(retries_pcap):
    where = 'retries > 0 and operation == "SEND" and lrh.slid == 1 and latency > 1ms'
    chosen = level(retries_pcap, "transport", "--where", where)
    assert [row["frame.number"] for row in chosen] == [33, 99]
    assert "--level" in ibscope("decode", retries_pcap, "--where", "retries > 0", status=2).stderr


def test_generated_traffic_is_whole_past_the_limits_of_memory(tmp_path):
    path = tmp_path / "many.pcapng"
    ibscope("generate", "-o", path, "--count", 120_000, "--payload", "0..600", "--mtu", 256)
    found = ibscope(
        "decode", path, "--level", "transport", "--fields", "frame.number,complete"
    ).stdout.splitlines()
    frames, complete = zip(*(map(int, line.split()) for line in found), strict=True)
    assert list(frames) == sorted(set(frames)) and all(complete[:-1])
    assert not faults(path)


@pytest.mark.parametrize("seed", range(6))
def test_no_packet_stops_the_decode(seed, tmp_path):
    draw, frames = random.Random(seed), []
    for frame in 5 * list(frames_of_pcap(ROOT / "tests/captures/srp.pcap")):
        changed = bytearray(frame)
        for _ in range(draw.choice([0, 0, 1, 4])):
            changed[draw.randrange(min(len(changed), 140))] = draw.choice(
                [0, 1, 255, draw.randrange(256)]
            )
        frames.append(changed[: draw.choice([len(changed)] * 9 + [draw.randrange(100)])])
    path = save_pcap(tmp_path / "t.pcap", 1, frames)
    assert len(level(path, "packet")) == len(frames)
    for name in ("transport", "mad", "srp", "scsi"):
        assert level(path, name, "--ignore-errors")
