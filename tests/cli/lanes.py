"""Writes the bits of a running 4X link as a lane file, sharing no code with ibscope."""

import random

# The 5b/6b and 3b/4b codes of IEEE 802.3 clause 36, for a negative running disparity.
SIX_BITS = (  # noqa: SIM905
    "100111 011101 101101 110001 110101 101001 011001 111000 "
    "111001 100101 010101 110100 001101 101100 011100 010111 "
    "011011 100011 010011 110010 001011 101010 011010 111010 "
    "110011 100110 010110 110110 001110 101110 011110 101011"
).split()
FOUR_BITS = ["1011", "1001", "0101", "1100", "1101", "1010", "0110", "1110"]
# Control symbols are given by that code too, and data symbols by their byte.
COM, SKP, SDP, EGP, EBP = "0011111010", "0011110100", "1101101000", "1011101000", "0111101000"


def inverted(bits):
    return bits.translate(str.maketrans("01", "10"))


def encode(symbols):
    """Gives the code of each symbol of one lane."""
    is_positive = False

    def chosen(bits, has_two_forms=False):
        nonlocal is_positive
        is_balanced = 2 * bits.count("1") == len(bits)
        sent = inverted(bits) if is_positive and (has_two_forms or not is_balanced) else bits
        is_positive ^= not is_balanced
        return sent

    for symbol in symbols:
        if isinstance(symbol, str):
            yield chosen(symbol, True)
            continue
        low, high = symbol & 31, symbol >> 5
        six = chosen(SIX_BITS[low], low == 7)
        avoids_a_run = high == 7 and low in ((11, 13, 14) if is_positive else (17, 18, 20))
        yield six + chosen("0111" if avoids_a_run else FOUR_BITS[high], high == 3)


def save_lanes(path, packets):
    """`packets` has a direction, the bytes and the end symbol of each. The lanes have skew."""
    draw, streams = random.Random(1), [[], []]
    for stream in streams:
        for _ in range(8):
            stream += [*draw.randbytes(200), *[COM] * 4, *[SKP] * 12]
    for direction, packet, end in packets:
        streams[direction] += [SDP, *packet, end]
        streams[1 - direction] += draw.randbytes(len(packet) + 2)
    columns = []
    for stream in streams:
        stream += draw.randbytes(400)
        for lane in range(4):
            bits = "".join(encode(stream[lane::4]))[7 * lane :]
            columns.append([bits[at : at + 10] for at in range(0, len(bits) - 9, 10)])
    path.write_text("".join(" ".join(row) + "\n" for row in zip(*columns, strict=False)))
    return path
