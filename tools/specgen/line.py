"""The model of spec/line.toml: symbols and the 8b/10b code."""

from dataclasses import dataclass
from pathlib import Path

from .common import Constant, constants_of, load


def complement(block: str) -> str:
    return block.translate(str.maketrans("01", "10"))


def weight(block: str) -> int:
    """+1 if a sub-block leaves the disparity positive, -1 if negative, 0 if as it was."""
    excess = 2 * block.count("1") - len(block)
    if excess > 0 or block in ("000111", "0011"):
        return 1
    if excess < 0 or block in ("111000", "1100"):
        return -1
    return 0


def sent_as(block: str, positive: bool) -> str:
    return complement(block) if positive and weight(block) != 0 else block


def number(bits: str) -> int:
    """The first bit on the wire becomes bit 0."""
    return int(bits[::-1], 2)


@dataclass(frozen=True)
class Line:
    constants: list[Constant]
    six: list[str]
    six_k28: str
    four: list[str]
    four_alternate: str
    control_sevens: list[int]

    def is_control(self, byte: int) -> bool:
        return byte & 31 == 28 or (byte >> 5 == 7 and byte & 31 in self.control_sevens)

    def encode(self, byte: int, control: bool, positive: bool) -> tuple[str, bool]:
        """Gives the ten bits, and whether the disparity is positive after them."""
        if control and positive:
            bits, after = self.encode(byte, control, False)
            return complement(bits), not after
        low, high = byte & 31, byte >> 5
        six = sent_as(self.six_k28 if control and low == 28 else self.six[low], positive)
        positive = weight(six) > 0 if weight(six) else positive
        four = sent_as(self.four[high], positive)
        # The alternate avoids five equal bits in a row, which would look like a comma.
        if high == 7 and (control or six[-2:] == four[:2]):
            four = sent_as(self.four_alternate, positive)
        return six + four, weight(four) > 0 if weight(four) else positive


def read(path: Path) -> Line:
    table = load(path)
    return Line(constants_of(table), **table["code"])
