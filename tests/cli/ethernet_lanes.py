"""Makes 64b/66b lane files bit by bit, with none of the bench's code."""

import struct
import zlib

DATA, CONTROL = "01", "10"
IDLE = (CONTROL, bytes([0x1E]) + bytes(7))
TERMINATES = bytes.fromhex("87 99 aa b4 cc d2 e1 ff")
PREAMBLE = 6 * b"\x55" + b"\xd5"
MARKERS = ["907647", "f0c4e6", "c5659b", "a2793d"]


def fault(code):
    """1 is a local fault, and 2 a remote one."""
    return CONTROL, bytes([0x4B, 0, 0, code, 0, 0, 0, 0])


def blocks_of(frame, late=False, fcs=None):
    fcs = zlib.crc32(frame) if fcs is None else fcs
    wire = (b"\x33" + bytes(4) if late else b"\x78") + PREAMBLE + frame + struct.pack("<I", fcs)
    whole = len(wire) // 8 * 8
    blocks = [(DATA if at else CONTROL, wire[at : at + 8]) for at in range(0, whole, 8)]
    rest = wire[whole:]
    return [*blocks, (CONTROL, (bytes([TERMINATES[len(rest)]]) + rest).ljust(8, b"\0"))]


def bits_of(data):
    return "".join(f"{byte:08b}"[::-1] for byte in data)


def scrambled(blocks):
    """Each block as its 66 bits."""
    sent = [1] * 58
    for header, data in blocks:
        for bit in bits_of(data):
            sent.append(int(bit) ^ sent[-39] ^ sent[-58])
        sent = sent[-64:]
        yield header + "".join(map(str, sent))


def one_lane(blocks):
    return ["".join(scrambled([*400 * [IDLE], *blocks, *20 * [IDLE]]))]


def four_lanes(blocks):
    """With one marker on each lane."""
    bits = list(scrambled([*1400 * [IDLE], *blocks, *60 * [IDLE]]))
    lanes = [bits[lane::4] for lane in range(4)]
    for lane, marker in zip(lanes, MARKERS, strict=True):
        half = bytes.fromhex(marker) + b"\0"
        lane.insert(300, CONTROL + bits_of(half + bytes(byte ^ 0xFF for byte in half)))
    return ["".join(lane) for lane in lanes]


def save(path, first, second=()):
    """Each direction is a list of lanes, and each lane a string of bits or None."""
    columns = [*first, *(4 - len(first)) * [None], *second, *(4 - len(second)) * [None]]
    length = min(len(lane) for lane in columns if lane)
    path.write_text(
        "".join(
            " ".join(lane[at : at + 10] if lane else "-" for lane in columns) + "\n"
            for at in range(0, length - 9, 10)
        )
    )
    return path
