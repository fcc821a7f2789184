"""Builds InfiniBand packets and traces by the facts of the wire, sharing no code with ibscope."""

import struct
import zlib

SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_ONLY = 0, 1, 2, 4
WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST, WRITE_ONLY = 6, 7, 8, 10
READ, READ_FIRST, READ_MIDDLE, READ_LAST, READ_ONLY = 12, 13, 14, 15, 16
ACK, ATOMIC_ACK, FETCH_ADD = 17, 18, 20
FLUSH, ATOMIC_WRITE = 0x1C, 0x1D
UC, RD, UD_SEND, XRC = 0x20, 0x40, 0x64, 0xA0
OK, RNR, NAK = 0x1F, 0x21, 0x60


def crc16_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0xD008 if crc & 1 else 0)
    return crc


CRC16_TABLE = [crc16_of_byte(byte) for byte in range(256)]


def crc16(data):
    crc = 0xFFFF
    for byte in data:
        crc = crc >> 8 ^ CRC16_TABLE[crc & 0xFF ^ byte]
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


def routed(src, dst, gids, rest):
    """With a GRH from the first of the GIDs to the second."""
    lrh = struct.pack(">BBHHH", 0, 3, dst, (len(rest) + 52) // 4, src)
    grh = struct.pack(">IHBB", 6 << 28, len(rest) + 4, 0x1B, 64) + b"".join(gids)
    masked = b"\xff" * 8 + b"\x6f\xff\xff\xff" + grh[4:7] + b"\xff" + grh[8:]
    packet = (
        lrh + grh + rest + struct.pack("<I", zlib.crc32(masked + rest[:4] + b"\xff" + rest[5:]))
    )
    return packet + crc16(packet)


def roce(src, dst, rest, port=49152, hops=64):
    """RoCE v2 from 192.0.2.SRC to 192.0.2.DST."""

    def headers(service, hops, checksum):
        ip = struct.pack(">BBHIBBH", 0x45, service, len(rest) + 32, 0x4000, hops, 17, checksum)
        ip += bytes([192, 0, 2, src, 192, 0, 2, dst])
        return ip + struct.pack(">HHHH", port, 4791, len(rest) + 12, checksum)

    masked = b"\xff" * 8 + headers(0xFF, 0xFF, 0xFFFF) + rest[:4] + b"\xff" + rest[5:]
    ethernet = bytes([2, 0, 0, 0, 0, dst, 2, 0, 0, 0, 0, src, 8, 0])
    return ethernet + headers(0, hops, 0) + rest + struct.pack("<I", zlib.crc32(masked))


def reth(length, address=0x1000, key=7):
    return struct.pack(">QII", address, key, length)


def aeth(syndrome=OK, msn=0):
    return struct.pack(">I", syndrome << 24 | msn % (1 << 24))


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

    def ack(self, psn, syndrome=OK, qp=0x11, msn=0):
        return self.response(ACK, psn, headers=aeth(syndrome, msn), qp=qp)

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
