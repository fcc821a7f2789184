"""Builds InfiniBand packets and traces by the facts of the wire, sharing no code with ibscope."""

import struct
import zlib

SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_ONLY = 0, 1, 2, 4
WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST, WRITE_ONLY = 6, 7, 8, 10
READ, READ_FIRST, READ_MIDDLE, READ_LAST, READ_ONLY = 12, 13, 14, 15, 16
ACK, ATOMIC_ACK, FETCH_ADD = 17, 18, 20
UC, RD, UD_SEND, XRC = 0x20, 0x40, 0x64, 0xA0
OK, RNR, NAK = 0x1F, 0x21, 0x60


def crc16(data):
    crc = 0xFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xD008 if crc & 1 else 0)
    return struct.pack("<H", crc ^ 0xFFFF)


def transport(opcode, qp, psn, headers=b"", payload=b"", ask=True):
    pad = -len(payload) % 4
    bth = struct.pack(">BBHII", opcode, pad << 4, 0xFFFF, qp, ask << 31 | psn % (1 << 24))
    return bth + headers + payload + bytes(pad)


def infiniband(src, dst, rest, vl=0):
    lrh = struct.pack(">BBHHH", vl << 4, 2, dst, (len(rest) + 12) // 4, src)
    masked = b"\xf0" + lrh[1:] + rest[:4] + b"\xff" + rest[5:]
    packet = lrh + rest + struct.pack("<I", zlib.crc32(masked))
    return packet + crc16(packet)


def reth(length, address=0x1000, key=7):
    return struct.pack(">QII", address, key, length)


def aeth(syndrome=OK):
    return bytes([syndrome, 0, 0, 0])


def mad(management_class, method, attribute, tid=1, status=0, data=b"", at=64):
    head = struct.pack(
        ">BBBBHHQHHI", 1, management_class, 1, method, status, 0, tid, attribute, 0, 0
    )
    return (head.ljust(at, b"\0") + data).ljust(256, b"\0")


class Trace:
    """LID 1 sends in direction 0, and has the QP 0x11. LID 2 has the QP 0x22."""

    def __init__(self):
        self.frames = []
        self.now = 0

    def wait(self, ns):
        self.now += ns

    def add(self, direction, packet, erf_type=21):
        self.frames.append([self.now, direction, erf_type, packet])
        self.now += 1000
        return len(self.frames)

    def request(self, opcode, psn, payload=b"", headers=b"", qp=0x22, vl=0, **more):
        return self.add(
            0, infiniband(1, 2, transport(opcode, qp, psn, headers, payload, **more), vl)
        )

    def response(self, opcode, psn, payload=b"", headers=b"", qp=0x11):
        return self.add(1, infiniband(2, 1, transport(opcode, qp, psn, headers, payload)))

    def ack(self, psn, syndrome=OK, qp=0x11):
        return self.response(ACK, psn, headers=aeth(syndrome), qp=qp)

    def mad(self, direction, data):
        qp = 0 if data[1] & 0x7F == 1 else 1
        rest = transport(UD_SEND, qp, 0, struct.pack(">II", 0x80010000 * qp, qp), data, ask=False)
        return self.add(direction, infiniband(1 + direction, 2 - direction, rest, 0 if qp else 15))

    def credit(self, direction, sent, limit, vl=0):
        packet = struct.pack(">HH", sent % 4096, vl << 12 | limit % 4096)
        return self.add(direction, (packet + crc16(packet)).ljust(48, b"\0"), 25)

    def spoil(self, frame, at):
        packet = bytearray(self.frames[frame - 1][3])
        packet[at] ^= 1
        self.frames[frame - 1][3] = bytes(packet)

    def save(self, path):
        records = []
        for ns, direction, erf_type, packet in self.frames:
            stamp = (1000 << 32) + (ns << 32) // 10**9
            erf = struct.pack("<Q", stamp)
            erf += struct.pack(">BBHHH", erf_type, 4 | direction, 16 + len(packet), 0, len(packet))
            records.append(erf + packet)
        return save_pcap(path, 197, records)


def save_pcap(path, link_type, frames):
    parts = [struct.pack("<IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, link_type)]
    parts += [
        struct.pack("<IIII", 1000, i, len(one), len(one)) + one for i, one in enumerate(frames)
    ]
    path.write_bytes(b"".join(parts))
    return path


def frames_of_pcap(path):
    data, at = path.read_bytes(), 24
    while at < len(data):
        size = struct.unpack_from("<I", data, at + 8)[0]
        yield data[at + 16 : at + 16 + size]
        at += 16 + size
