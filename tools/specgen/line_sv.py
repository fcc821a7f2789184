"""Emits ib_line_pkg: symbols, and what each of the 1,024 codes means."""

from . import sv
from .common import camel
from .line import Line, number, sent_as, weight

CODES = [f"{code:010b}"[::-1] for code in range(1024)]

Meanings = dict[str, tuple[str, ...]]

# The flags of meaning_t after `plain`, and the symbols that set them.
CONTROL_MEANINGS: Meanings = {
    "starts": ("sdp", "slp"),
    "starts_data": ("sdp",),
    "ends": ("egp", "ebp"),
    "ends_badly": ("ebp",),
    "comma": ("com",),
    "skip": ("skp",),
}
DATA_MEANINGS: Meanings = {"ts1": ("ts1_id",), "ts2": ("ts2_id",)}
MEANINGS = ["plain", *CONTROL_MEANINGS, *DATA_MEANINGS]

TYPES = """\
// What a symbol means to the framer. `plain` is a data byte or a bad code. `starts` is SDP or
// SLP, and `ends` is EGP or EBP. `ts1` and `ts2` are the identifiers of training sequences.
typedef struct packed {{
{meanings}
}} meaning_t;

// What is known of ten bits by themselves.
typedef struct packed {{
  logic [1:0] spare;
  logic is_bad;  // They are no code, at either disparity
  logic to_positive;  // The running disparity after the code. A neutral code sets neither
  logic to_negative;
  logic [1:0] legal_at;  // Indexed by "the disparity before is positive"
  meaning_t means;
}} code_facts_t;
"""


def _tables(line: Line, values: dict[str, int]) -> tuple[list[int], list[int]]:
    """Each code's facts and byte. A bad code's byte has the bits of a sub-block that is good."""
    lows = {sent_as(bits, up): x for x, bits in enumerate(line.six) for up in (False, True)}
    highs = {sent_as(bits, up): y for y, bits in enumerate(line.four) for up in (False, True)}
    symbols = {code: (lows.get(code[:6], 0) | highs.get(code[6:], 0) << 5, False) for code in CODES}
    legal_at = dict.fromkeys(CODES, 0)
    for byte in range(256):
        for control in {False, line.is_control(byte)}:
            for positive in (False, True):
                code, _ = line.encode(byte, control, positive)
                symbols[code] = byte, control
                legal_at[code] |= 1 << positive

    def facts(code: str) -> int:
        byte, control = symbols[code]
        named = CONTROL_MEANINGS if control else DATA_MEANINGS if legal_at[code] else {}
        means = int(not control)
        for name, members in named.items():
            means |= any(values[member] == byte for member in members) << MEANINGS.index(name)
        after = weight(code[6:]) or weight(code[:6])
        rest = (not legal_at[code]) << 4 | (after > 0) << 3 | (after < 0) << 2 | legal_at[code]
        return rest << len(MEANINGS) | means

    return [facts(code) for code in CODES], [symbols[code][0] for code in CODES]


def emit(line: Line) -> str:
    values = {constant.name: constant.value for constant in line.constants}
    body = sv.constants(line.constants)
    body += ["// Codes at negative disparity, with the first bit on the wire in bit 0."]
    for name in ("com", "skp", "ts1_id", "ts2_id", "first_lane_number", "last_lane_number"):
        bits, _ = line.encode(values[name], name in ("com", "skp"), False)
        body.append(f"localparam logic [9:0] {camel(name)}Code = 10'h{number(bits):x};")
    meanings = "\n".join(f"  logic {name};" for name in reversed(MEANINGS))
    body += ["", *TYPES.format(meanings=meanings).splitlines(), ""]
    facts, data = _tables(line, values)
    body += [sv.word_table("CodeFacts", 16, facts), sv.word_table("CodeBytes", 8, data)]
    return sv.package("line.toml", "ib_line_pkg", [*body, ""])
