"""Builds RoCE frames, tunnels and capture files by their specifications."""

import struct
import subprocess
import zlib

from packets import ACK, WRITE_FIRST, WRITE_LAST, WRITE_MIDDLE, aeth, infiniband, reth, transport

ETHERNET, ERF, INFINIBAND = 1, 197, 247
START_NS = 1_700_000_000 * 10**9 + 123_456
STEP_NS = 2_345


def writes(count=4):
    """Writes of 768 bytes, as (direction, BTH to payload): three packets and an ACK for each."""
    packets = []
    for psn in range(100, 100 + 3 * count, 3):
        packets += [
            (0, transport(WRITE_FIRST, 0x42, psn, reth(768), bytes(256), ask=False)),
            (0, transport(WRITE_MIDDLE, 0x42, psn + 1, b"", bytes(256), ask=False)),
            (0, transport(WRITE_LAST, 0x42, psn + 2, b"", bytes(256))),
            (1, transport(ACK, 0x21, psn + 2, aeth(), ask=False)),
        ]
    return packets


def native(direction, rest, lids=(1, 2)):
    return infiniband(lids[direction], lids[1 - direction], rest)


def ipv4(protocol, payload, hosts=(8, 9), fragment=0x4000):
    head = struct.pack(">BBHHHBBH", 0x45, 0, 20 + len(payload), 7, fragment, 64, protocol, 0)
    return head + b"".join(bytes([192, 0, 2, host]) for host in hosts) + payload


def ipv6(protocol, payload, hosts=(8, 9)):
    head = struct.pack(">IHBB", 6 << 28, len(payload), protocol, 64)
    return head + b"".join(b"\xfd" + bytes(14) + bytes([host]) for host in hosts) + payload


def udp(port, payload):
    return struct.pack(">HHHH", 0xC030, port, 8 + len(payload), 0) + payload


def with_icrc(packet):
    """Appends it to an IP packet whose lengths count it already."""
    is_v4 = packet[0] >> 4 == 4
    udp_at = 20 if is_v4 else 40
    masked = bytearray(packet)
    masked[0] |= 0 if is_v4 else 0x0F
    for at in [*([1, 8, 10, 11] if is_v4 else [1, 2, 3, 7]), udp_at + 6, udp_at + 7, udp_at + 12]:
        masked[at] = 0xFF
    return packet + struct.pack("<I", zlib.crc32(8 * b"\xff" + masked))


def roce_ip(direction, rest, ip=ipv4):
    return with_icrc(ip(17, udp(4791, rest + bytes(4)), (1 + direction, 2 - direction))[:-4])


def ethernet(packet):
    return bytes(12) + (b"\x08\x00" if packet[0] >> 4 == 4 else b"\x86\xdd") + packet


def roce(direction, rest):
    return ethernet(roce_ip(direction, rest))


def gre(kind, payload, fields=0):
    """`fields` has the flags of the checksum, the key and the sequence number."""
    return struct.pack(">HH", fields, kind) + bytes(4 * fields.bit_count()) + payload


def erspan2(frame, ip=ipv4):
    return ethernet(ip(47, gre(0x88BE, b"\x10\x00\x00\x01" + bytes(4) + frame, 0x1000)))


def erspan3(frame, ip=ipv4, flags=0):
    head = b"\x20\x00\x00\x01" + bytes(6) + struct.pack(">H", flags) + bytes(8 * (flags & 1))
    return ethernet(ip(47, gre(0x22EB, head + frame, 0x1000)))


def vxlan(frame, ip=ipv4):
    return ethernet(ip(17, udp(4789, b"\x08\0\0\0\0\0\x01\0" + frame)))


def time_of(index):
    return START_NS + index * STEP_NS


def erf(index, packet, kind=21, flags=0, lost=0):
    body = (bytes(2) if kind in (2, 11, 16, 20) else b"") + packet
    stamp = ((time_of(index) << 32) + 10**9 // 2) // 10**9
    head = struct.pack(">BBHHH", kind, 4 | flags, 16 + len(body), lost, len(packet))
    return struct.pack("<Q", stamp) + head + body


def pcap(path, link_type, frames):
    parts = [struct.pack("<IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, link_type)]
    for index, frame in enumerate(frames):
        seconds, microseconds = divmod(time_of(index) // 1000, 10**6)
        parts.append(struct.pack("<IIII", seconds, microseconds, len(frame), len(frame)) + frame)
    path.write_bytes(b"".join(parts))
    return path


def padded(data):
    return data + bytes(-len(data) % 4)


def block(kind, body, options=()):
    body = padded(body)
    for code, value in [*options, (0, b"")] if options else []:
        body += struct.pack("<HH", code, len(value)) + padded(value)
    length = struct.pack("<I", len(body) + 12)
    return struct.pack("<I", kind) + length + body + length


def interface(link_type, options=()):
    return block(1, struct.pack("<HHI", link_type, 0, 0), [(9, b"\x09"), *options])


def packet_block(index, frame, on=0, flags=0, dropped=None):
    options = [(2, struct.pack("<I", flags))] if flags else []
    options += [] if dropped is None else [(4, struct.pack("<Q", dropped))]
    high, low = divmod(time_of(index), 1 << 32)
    return block(6, struct.pack("<5I", on, high, low, len(frame), len(frame)) + frame, options)


def statistics(dropped):
    return block(5, bytes(12), [(5, struct.pack("<Q", dropped))])


def pcapng(path, *blocks):
    path.write_bytes(
        block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)) + b"".join(blocks)
    )
    return path


def saved_again(path, tool, *flags):
    """By editcap, mergecap or tshark."""
    out = path.with_name(f"{path.name}.{tool}")
    files = {
        "editcap": [path, out],
        "mergecap": ["-w", out, path],
        "tshark": ["-r", path, "-w", out],
    }
    subprocess.run([tool, *flags, *files[tool]], check=True, capture_output=True)
    return out
