"""Seeded traffic of many QPs as RDMA programs make it, with the truth about each message."""

import struct
from dataclasses import dataclass, field, replace

import packets as wire

MTU = 256
FAULTS = {
    "psn skipped": "psn_order",
    "request missing": "psn_order",
    "response missing": "psn_order",
    "ack from nowhere": "psn_order",
    "no first packet": "opcode_order",
    "short packet": "length",
    "wrong reth": "length",
    "bad icrc": "crc",
    "responder stops": "unanswered",
    "retries run out": "unanswered",
}


@dataclass(eq=False)
class Packet:
    ns: int
    src: int
    dst: int
    qp: int
    port: int
    opcode: int
    psn: int
    headers: bytes = b""
    size: int = 0
    ask: bool = False
    bad_icrc: bool = False

    @property
    def direction(self):
        return int(self.src > self.dst)


@dataclass(eq=False)
class Message:
    operation: str
    size: int
    psn: int
    requests: list = field(default_factory=list)
    responses: list = field(default_factory=list)
    answer: Packet | None = None

    @property
    def latency_ns(self):
        return self.answer.ns - self.requests[0].ns


def series(first, only, size):
    """The opcode and the payload's size of each packet."""
    count = max(1, -(-size // MTU))
    opcodes = [only] if count == 1 else [first] + [first + 1] * (count - 2) + [first + 2]
    return [(opcode, min(MTU, size - i * MTU)) for i, opcode in enumerate(opcodes)]


class Requester:
    """One way of a connection. Each of `ends` is a host, its QP and its UDP port."""

    def __init__(self, ends, psn, traffic):
        self.ends, self.psn, self.traffic = ends, psn, traffic
        self.messages = []
        self.sent_ns = self.answered_ns = 0

    def packet(self, is_request, ns, *more):
        (src, _, port), (dst, qp, _) = self.ends if is_request else self.ends[::-1]
        return Packet(ns, src, dst, qp, port, *more)

    def post(self, ns, operation, size, ask):
        traffic, message = self.traffic, Message(operation, size, self.psn)
        if len(self.messages) >= traffic.window:
            ns = max(ns, self.messages[-traffic.window].answer.ns + 500)
        if operation == "read":
            shapes = [(wire.READ, 0)]
        elif operation == "fetch_add":
            shapes = [(wire.FETCH_ADD, 0)]
        else:
            first = wire.SEND_FIRST if operation == "send" else wire.WRITE_FIRST
            shapes = series(first, first + 4, size)
        for i, (opcode, part) in enumerate(shapes):
            headers = wire.reth(size) if i == 0 and operation in ("read", "write") else b""
            if operation == "fetch_add":
                headers = struct.pack(">QIQQ", 64, 7, 1, 0)
            self.sent_ns = ns = max(ns, self.sent_ns + traffic.packet_ns)
            asks = ask and i == len(shapes) - 1
            message.requests.append(
                self.packet(True, ns, opcode, self.psn + i, headers, part, asks)
            )
        self.messages.append(message)
        self.psn += len(series(0, 0, size)) if operation == "read" else len(shapes)
        if ask or operation in ("read", "fetch_add"):
            self.respond(message)

    def respond(self, message):
        traffic, aeth = self.traffic, wire.aeth(msn=len(self.messages))
        if message.operation == "read":
            shapes = [
                (opcode, message.psn + i, b"" if opcode == wire.READ_MIDDLE else aeth, part)
                for i, (opcode, part) in enumerate(
                    series(wire.READ_FIRST, wire.READ_ONLY, message.size)
                )
            ]
        elif message.operation == "fetch_add":
            shapes = [(wire.ATOMIC_ACK, message.psn, aeth + bytes(8), 0)]
        else:
            shapes = [(wire.ACK, self.psn - 1, aeth, 0)]
        ns = self.sent_ns + traffic.latency_ns + traffic.draw.randrange(traffic.jitter_ns + 1)
        for shape in shapes:
            self.answered_ns = ns = max(ns, self.answered_ns + traffic.packet_ns)
            message.responses.append(self.packet(False, ns, *shape))
        for earlier in self.messages[-traffic.window : -1]:
            earlier.answer = earlier.answer or message.responses[0]
        message.answer = message.responses[-1]


class Traffic:
    """Connections whose set-up is not in the capture, which starts and ends at any packet."""

    def __init__(self, draw):
        self.draw = draw
        self.is_roce = draw.random() < 0.5
        self.packet_ns = draw.choice([100, 700, 2000])
        self.latency_ns = draw.choice([2000, 14_500, 60_000])
        self.jitter_ns = draw.choice([0, self.latency_ns // 10, self.latency_ns])
        self.ack_every = draw.choice([1, 1, 2, 4])
        self.window = self.ack_every * draw.choice([1, 2, 8])
        self.requesters = self.connect(draw.choice([1, 2, 3, 6, 16, 64, draw.randint(1, 64)]))
        self.post()
        everything = self.packets()
        self.start_ns = draw.choice([0, draw.choice(everything[: len(everything) // 4]).ns])
        self.end_ns = draw.choice([everything[-1], draw.choice(everything[-20:])]).ns

    def connect(self, count):
        draw, requesters = self.draw, []
        first_psn = draw.choice([0, 0, (1 << 24) - 5, None, None])
        both_ways, hosts = draw.random() < 0.3, draw.choice([1, 1, 1, 3])
        has_one_port = draw.random() < 0.5
        # Otherwise the QPs may keep in step, so that nothing tells them apart.
        self.shows_pairs = count == 1 or first_psn is None or (self.is_roce and has_one_port)
        qps = [draw.sample(range(0x20, 0x20 + count), count) for _ in range(2)]
        for own, other in zip(*qps, strict=True):
            ports = [draw.randrange(0xC000, 0x10000) for _ in range(2)]
            ends = [(1, own, ports[0]), (2 + own % hosts, other, ports[not has_one_port])]
            for way in [ends, ends[::-1]][: 1 + both_ways]:
                psn = draw.randrange(1 << 24) if first_psn is None else first_psn
                requesters.append(Requester(way, psn, self))
        return requesters

    def post(self):
        """In each round every QP sends a message. In a collective, all send the same."""
        draw, ns = self.draw, 0
        operations = draw.choice([["write"], ["send", "write"], ["send", "write", "read"] * 3])
        operations += ["fetch_add"] * (len(operations) > 2)
        sizes = draw.choice([[768], [0, 64, 256, 600, 768, 1500]])
        is_collective, spacing_ns = draw.random() < 0.5, draw.choice([500, 5000, 40_000])
        rounds = 4 * draw.randint(3, max(3, 40 // len(self.requesters)))
        for number in range(1, rounds + 1):
            work = draw.choice(operations), draw.choice(sizes)
            for requester in draw.sample(self.requesters, len(self.requesters)):
                if not is_collective:
                    work = draw.choice(operations), draw.choice(sizes)
                ns += draw.randrange(2 * spacing_ns)
                requester.post(ns, *work, ask=number % self.ack_every == 0)

    def packets(self):
        found = [
            packet
            for requester in self.requesters
            for message in requester.messages
            for packet in message.requests + message.responses
        ]
        return sorted(found, key=lambda packet: packet.ns)

    def captured(self):
        return [one for one in self.packets() if self.start_ns <= one.ns <= self.end_ns]

    def plant(self, fault):
        """Gives the times between which the capture has to be whole for the fault to show, or
        None if no message suits it."""
        places = [
            (requester, i)
            for requester in self.requesters
            for i, message in enumerate(requester.messages[:-2])
            if i > self.window + 1 or (i > 3 and self.start_ns == 0)
            if requester.messages[i - 3].requests[0].ns > self.start_ns
            and requester.messages[i + 1].answer.ns < self.end_ns
            and self.suits(fault, message)
        ]
        if not places:
            return None
        requester, i = self.draw.choice(places)
        before, message, *later = requester.messages[i - 1 :]
        whole = [before.requests[0].ns, later[0].answer.ns]
        if fault == "psn skipped":
            jump = self.draw.choice([1, 3, 1000, 1 << 20])
            for one in [message, *later]:
                for packet in one.requests + one.responses:
                    packet.psn += jump
        elif fault == "request missing":
            del message.requests[1]
        elif fault == "response missing":
            del message.responses[1]
        elif fault == "ack from nowhere":
            ack = message.responses[0]
            message.responses.append(replace(ack, ns=ack.ns + 1, psn=ack.psn + 5000))
        elif fault == "no first packet":
            message.requests[0].opcode += 1
            message.requests[0].headers = b""
        elif fault == "short packet":
            message.requests[1].size -= 4
        elif fault == "wrong reth":
            message.requests[0].headers = wire.reth(message.size + 4)
        elif fault == "bad icrc":
            message.requests[0].bad_icrc = True
        else:
            self.stop(requester, i, fault == "retries run out")
            whole[1] = self.end_ns
        return whole

    @staticmethod
    def suits(fault, message):
        if fault == "response missing":
            return len(message.responses) > 2
        if fault in ("ack from nowhere", "responder stops", "retries run out"):
            return [one.opcode for one in message.responses] == [wire.ACK]
        if fault == "wrong reth":
            return message.operation == "write"
        return len(message.requests) > 2 or fault in ("psn skipped", "bad icrc")

    def stop(self, requester, i, retries):
        """The responder answers no more. Without retries, the capture goes on with the others."""
        del requester.messages[i + 1 :]
        message = requester.messages[i]
        message.responses = []
        last_ns = max(one.ns for one in self.packets())
        if retries:
            sent = message.requests
            message.requests = [
                replace(one, ns=one.ns + n * 67_000_000) for n in range(8) for one in sent
            ]
        else:
            datagram = requester.packet(True, last_ns + 50_000_000, wire.UD_SEND, 0, bytes(8))
            message.requests.append(datagram)
        self.end_ns = message.requests[-1].ns
