"""Emits ib_line_pkg: symbols and the decoding tables of the two 8b/10b sub-blocks."""

from . import sv
from .common import camel
from .line import Line, number, sent_as, weight

SUB_BLOCK = """\
typedef struct packed {
  logic [15:0] padding;  // A simulator reads a whole word of a table without a branch
  logic [1:0] legal_at;  // Indexed by "the disparity before is positive"
  logic to_positive;
  logic to_negative;
  logic control;  // K28 among sixes, the alternate seven among fours
  logic has_control_seven;
  logic [4:0] spare;
  logic [4:0] value;
} sub_block_t;
"""


def _table(name: str, width: int, blocks: list[tuple[str, int, int]]) -> str:
    """`blocks` holds (bits at negative disparity, value, flags)."""
    entries = []
    for code in range(1 << width):
        sign = weight(f"{code:0{width}b}"[::-1])
        entries.append((sign > 0) << 13 | (sign < 0) << 12)
    for block, value, flags in blocks:
        for positive in (False, True):
            entries[number(sent_as(block, positive))] |= 1 << (14 + positive) | flags << 10 | value
    return sv.word_table(name, 32, entries)


def emit(line: Line) -> str:
    values = {constant.name: constant.value for constant in line.constants}
    sixes = [(bits, x, int(x in line.control_sevens)) for x, bits in enumerate(line.six)]
    fours = [(bits, y, 0) for y, bits in enumerate(line.four)]
    body = sv.constants(line.constants)
    body += ["// Codes at negative disparity, with the first bit on the wire in bit 0."]
    for name in ("com", "skp", "ts1_id", "ts2_id", "first_lane_number", "last_lane_number"):
        bits, _ = line.encode(values[name], name in ("com", "skp"), False)
        body.append(f"localparam logic [9:0] {camel(name)}Code = 10'h{number(bits):x};")
    body += ["", *SUB_BLOCK.splitlines(), ""]
    body.append(_table("Sixes", 6, [*sixes, (line.six_k28, 28, 2)]))
    body.append(_table("Fours", 4, [*fours, (line.four_alternate, 7, 2)]))
    return sv.package("line.toml", "ib_line_pkg", [*body, ""])
