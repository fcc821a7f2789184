"""Builds captures of RoCE with marks, CNPs and pauses, sharing no code with ibscope."""

import struct

from containers import START_NS, block, interface, ipv4, pcapng, udp, with_icrc
from packets import ACK, SEND_ONLY, aeth, transport

US, MS = 10**3, 10**6
CNP = 0x81
RECEIVER, SWITCH = 9, 0x77
LONGEST = 0xFFFF


def mac(host):
    return bytes([2, 0, 0, 0, 0, host])


def roce(src, dst, rest, ecn=2, dscp=26, priority=None):
    packet = bytearray(ipv4(17, udp(4791, rest + bytes(4)), (src, dst))[:-4])
    packet[1] = dscp << 2 | ecn
    tag = b"" if priority is None else struct.pack(">HH", 0x8100, priority << 13 | 5)
    return mac(dst) + mac(src) + tag + b"\x08\x00" + with_icrc(bytes(packet))


def mac_control(src, body):
    return (bytes.fromhex("0180c2000001") + mac(src) + b"\x88\x08" + body).ljust(60, b"\0")


def pfc(src, quanta):
    """`quanta` is by priority. The other priorities get a time too, which must not count."""
    times = [quanta.get(priority, 77) for priority in range(8)]
    return mac_control(src, struct.pack(">10H", 0x0101, sum(1 << one for one in quanta), *times))


class Capture:
    """Senders in direction 0, and one receiver. The QP N of a sender talks to its QP N + 0x100.

    Each method takes the time in nanoseconds first, and gives the frame's number.
    """

    def __init__(self, has_directions=True):
        self.has_directions = has_directions
        self.frames = []
        self.psns = {}

    def add(self, ns, direction, frame, dropped=0):
        self.frames.append((ns, direction, frame, dropped))
        return len(self.frames)

    def send(self, ns, host=1, qp=0x21, marked=False, opcode=SEND_ONLY, **more):
        psn = self.psns[host, qp] = self.psns.get((host, qp), qp << 12) + 1
        rest = transport(opcode, qp + 0x100, psn, payload=bytes(64), ask=False)
        return self.add(ns, 0, roce(host, RECEIVER, rest, 3 if marked else 2, **more))

    def ack(self, ns, host=1, qp=0x21, dropped=0, **more):
        rest = transport(ACK, qp, self.psns[host, qp], aeth(), ask=False)
        return self.add(ns, 1, roce(RECEIVER, host, rest, **more), dropped)

    def exchange(self, ns, host=1, qp=0x21, **more):
        frame = self.send(ns, host, qp, **more)
        self.ack(ns + 100, host, qp)
        return frame

    def cnp(self, ns, host=1, qp=0x21):
        rest = struct.pack(">BBHII", CNP, 0, 0xFFFF, 1 << 30 | qp, 0) + bytes(16)
        return self.add(ns, 1, roce(RECEIVER, host, rest, dscp=48))

    def pfc(self, ns, quanta, src=RECEIVER):
        return self.add(ns, 1, pfc(src, quanta))

    def pause(self, ns, quanta, src=RECEIVER):
        return self.add(ns, 1, mac_control(src, struct.pack(">HH", 1, quanta)))

    def save(self, path):
        blocks = []
        for ns, direction, frame, dropped in self.frames:
            options = [(2, struct.pack("<I", 1 + direction))] if self.has_directions else []
            options += [(4, struct.pack("<Q", dropped))] if dropped else []
            head = struct.pack("<5I", 0, *divmod(START_NS + ns, 1 << 32), len(frame), len(frame))
            blocks.append(block(6, head + frame, options))
        return pcapng(path, interface(1), *blocks)
