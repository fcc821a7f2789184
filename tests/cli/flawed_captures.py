"""Saves traffic as a capture with seeded flaws, some of them made by Wireshark's own tools."""

import struct
import subprocess
from dataclasses import dataclass

import packets as wire
from programs import Packet

EPOCH_NS = 1_700_000_000 * 10**9


@dataclass
class Frame:
    ns: int
    packet: Packet
    lost_before: int = 0


def block(kind, body):
    body += bytes(-len(body) % 4)
    return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)


class Capture:
    """`whole` is a span of time that no loss may touch. With `keeps`, nothing is cut off before
    that byte of a frame."""

    def __init__(self, traffic, draw, whole=None, keeps=0):
        self.traffic, self.draw = traffic, draw
        self.frames = [Frame(packet.ns, packet) for packet in traffic.captured()]
        self.lost, self.gaps = set(), []
        self.is_merged = draw.random() < 0.15
        self.copy_delay_ns = draw.choice([0, 0, 0, 0, 1, 900, 5000, 30_000])
        # So soon after the start, a missing packet might be one whose copy is yet to come.
        if whole and whole[0] < self.frames[0].ns + 2 * self.copy_delay_ns:
            self.copy_delay_ns = 1
        if self.copy_delay_ns:
            self.frames += [Frame(one.ns + self.copy_delay_ns, one.packet) for one in self.frames]
            self.frames.sort(key=lambda frame: frame.ns)
        if draw.random() < 0.4:
            self.lose(whole or [-1, -1])
        lengths = [one for one in (64, 96, 128, 200) if one >= keeps] or [None]
        self.cut = draw.choice([None, None, draw.choice(lengths)])
        # A mirror that cuts a frame says nothing of it. An InfiniBand tap always does.
        self.cutter = draw.choice(["snap length", "editcap", "mirror"][: 2 + traffic.is_roce])
        self.is_saved_again = draw.random() < 0.1

    def lose(self, whole):
        """A loss is reported with the next frame of the same port."""
        draw, doomed = self.draw, set()
        for _ in range(draw.randint(1, 4)):
            first = draw.randrange(len(self.frames))
            doomed.update(range(first, first + draw.choice([1, 1, 4, 30])))
        ports = [[], []]
        for number, frame in enumerate(self.frames):
            ports[self.is_merged and frame.packet.direction].append((number, frame))
        margin = self.copy_delay_ns * 3
        for port in ports:
            burst, last_ns = [], [0, 0]
            for number, frame in port:
                if number in doomed:
                    burst.append((number, frame))
                    continue
                if burst and (frame.ns + margin < whole[0] or min(last_ns) > whole[1]):
                    frame.lost_before = len(burst)
                    self.lost.update(one.packet for _, one in burst)
                    self.gaps += [frame.ns, *(one.ns for _, one in burst)]
                else:
                    doomed -= {one for one, _ in burst}
                burst = []
                last_ns[frame.packet.direction] = frame.ns
                if self.is_merged:
                    last_ns = [frame.ns] * 2
            doomed -= {one for one, _ in burst}
        self.frames = [frame for number, frame in enumerate(self.frames) if number not in doomed]

    def bytes_of(self, packet):
        rest = wire.transport(
            packet.opcode, packet.qp, packet.psn, packet.headers, bytes(packet.size), packet.ask
        )
        if self.traffic.is_roce:
            data = wire.roce(packet.src, packet.dst, rest, packet.port)
            return data[:-1] + bytes([data[-1] ^ packet.bad_icrc])
        data = wire.infiniband(packet.src, packet.dst, rest)
        return data[:-3] + bytes([data[-3] ^ packet.bad_icrc]) + data[-2:]

    def write(self, path, frames):
        cut = None if self.cutter == "editcap" else self.cut
        if self.traffic.is_roce:
            parts = [block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))]
            parts.append(block(1, struct.pack("<HHIHHB7x", 1, 0, 65535, 9, 1, 9)))
        else:
            parts = [struct.pack("<IHHIIII", 0xA1B23C4D, 2, 4, 0, 0, 65535, 197)]
        for frame in frames:
            data = self.bytes_of(frame.packet)
            kept, ns = data[:cut], EPOCH_NS + frame.ns
            length = len(kept if self.cutter == "mirror" else data)
            if self.traffic.is_roce:
                head = struct.pack("<5I", 0, ns >> 32, ns % (1 << 32), len(kept), length)
                drops = struct.pack("<HHQ4x", 4, 8, frame.lost_before) * bool(frame.lost_before)
                parts.append(block(6, head + kept + bytes(-len(kept) % 4) + drops))
            else:
                seconds, rest = divmod(ns, 10**9)
                erf = struct.pack("<Q", (seconds << 32) + ((rest << 32) + 5 * 10**8) // 10**9)
                flags = 4 | frame.packet.direction
                erf += struct.pack(">BBHHH", 21, flags, 16 + len(kept), frame.lost_before, length)
                parts.append(struct.pack("<4I", seconds, rest, 16 + len(kept), 16 + length))
                parts.append(erf + kept)
        path.write_bytes(b"".join(parts))
        return path

    def save(self, folder):
        def run(tool, *arguments):
            subprocess.run([tool, *map(str, arguments)], check=True, capture_output=True)

        if self.is_merged:
            ways = [[one for one in self.frames if one.packet.direction == way] for way in (0, 1)]
            path = folder / "merged"
            run("mergecap", "-w", path, *(self.write(folder / f"{i}", ways[i]) for i in (0, 1)))
        else:
            path = self.write(folder / "whole", self.frames)
        cuts = self.cut and self.cutter == "editcap"
        if cuts or self.is_saved_again:
            run("editcap", *(["-s", self.cut] if cuts else []), path, folder / "edited")
            return folder / "edited"
        return path
