"""python3 -m synthesis.levels NETLIST MOST_LEVELS

Prints the area of a flat UltraScale+ netlist, and its longest paths in levels of LUTs. It fails if
one has more than MOST_LEVELS.

A read of LUT RAM counts as a level, and so does an inverter. Carry cells and multipliers count as
none, and a path says how many of them it has.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import netlist
from .netlist import Json, pins

REGISTERS = re.compile(r"FD[CPRS]E|RAMB\d+E2|URAM288")
# How many of a slice's eight LUTs each kind of LUT RAM takes.
LUT_RAMS = {"RAM32M16": 8, "RAM64M8": 8, "RAM32X16DR8": 8, "RAM64X8SW": 8, "RAM32M": 4, "RAM64M": 4}
LUT_RAMS |= {"RAM64X1D": 2, "RAM128X1D": 4, "RAM256X1D": 8, "RAM64X1S": 1, "RAM128X1S": 2}
SHOWN_PATHS = 12


@dataclass(frozen=True, order=True)
class Reach:
    """The longest way from a register or a port to a wire."""

    levels: int = 0
    carries: int = 0
    multipliers: int = 0
    start: int = 0

    def through(self, kind: str) -> "Reach":
        is_lut = kind.startswith("LUT") or kind == "INV" or kind in LUT_RAMS
        if not (is_lut or kind.startswith(("CARRY", "DSP"))):
            raise SystemExit(f"the netlist has a cell of the unknown kind {kind}")
        return Reach(
            self.levels + is_lut,
            self.carries + kind.startswith("CARRY"),
            self.multipliers + kind.startswith("DSP"),
            self.start,
        )


def is_register(cell: Json) -> bool:
    is_registered_dsp = "1" in cell["parameters"].get("PREG", "")
    return is_registered_dsp or bool(REGISTERS.fullmatch(cell["type"]))


def sources(cell: Json, output: str, bit: int) -> list[int]:
    """The wires on which one bit of an output depends within the cycle."""
    inputs = pins(cell, "input")
    if cell["type"].startswith("CARRY"):
        lower = [wire for name in ("S", "DI") for wire in cell["connections"][name][: bit + 1]]
        return netlist.wires(lower) + inputs.get("CI", []) + inputs.get("CYINIT", [])
    if cell["type"] in LUT_RAMS:
        names = [f"ADDR{output[-1]}"] if f"ADDR{output[-1]}" in inputs else list(inputs)
        return [wire for name in names if re.match("A|DPRA", name) for wire in inputs[name]]
    return [wire for wires in inputs.values() for wire in wires]


class Paths:
    def __init__(self, design: netlist.Netlist) -> None:
        self.design = design
        self.cells: list[Json] = list(design.top["cells"].values())
        self.drivers = {
            wire: (cell, name, bit)
            for cell in self.cells
            if not is_register(cell)
            for name, wires in cell["connections"].items()
            if cell["port_directions"][name] == "output"
            for bit, wire in enumerate(wires)
        }
        self.reach = cache(self._reach)
        # Of a wire's names, that of a register says the most.
        self.names: dict[int, str] = {}
        for name in sorted(design.top["netnames"], key=lambda n: ("$" not in n, n[-2:] == "_q")):
            for wire in netlist.wires(design.top["netnames"][name]["bits"]):
                self.names[wire] = re.sub(r"\[\d+\]", "[]", name)

    def _reach(self, wire: int) -> Reach:
        if wire not in self.drivers:
            return Reach(start=wire)
        cell, output, bit = self.drivers[wire]
        ways = [self.reach(source) for source in sources(cell, output, bit)]
        return max(ways, default=Reach(start=wire)).through(cell["type"])

    def ends(self) -> Iterator[tuple[Reach, str]]:
        """Each input of a register, a RAM or the outside, with a name for what it feeds."""
        for name, wires in self.design.ports("output").items():
            yield from ((self.reach(wire), name) for wire in wires)
        for cell in self.cells:
            if is_register(cell) or cell["type"] in LUT_RAMS:
                outputs = [wire for wires in pins(cell, "output").values() for wire in wires]
                name = min((self.names.get(wire, "~") for wire in outputs), key=lambda n: "$" in n)
                for wires in pins(cell, "input").values():
                    yield from ((self.reach(wire), name) for wire in wires)


def print_area(cells: list[Json]) -> None:
    kinds = Counter(cell["type"] for cell in cells)

    def count(pattern: str) -> int:
        return sum(number for kind, number in kinds.items() if re.match(pattern, kind))

    print(f"LUTs for logic: {count('LUT|INV'):,}")
    print(f"LUTs as RAM: {sum(kinds[kind] * luts for kind, luts in LUT_RAMS.items()):,}")
    print(f"Flip-flops: {count('FD'):,}")
    print(f"36 kbit block RAMs: {count('RAMB36') + count('RAMB18') / 2:,g}")
    print(f"Multipliers: {count('DSP'):,}")


def main(path: str, most_levels: str) -> int:
    paths = Paths(netlist.read(Path(path)))
    print_area(paths.cells)
    worst: dict[str, Reach] = {}
    for reach, name in paths.ends():
        worst[name] = max(worst.get(name, reach), reach)
    ranked = sorted(worst.items(), key=lambda pair: pair[1], reverse=True)
    longest = ranked[0][1].levels
    print(f"Longest path: {longest} LUT levels; it may have {most_levels}. It is not routed")
    too_long = sum(reach.levels > int(most_levels) for _, reach in ranked)
    for name, reach in ranked[: max(SHOWN_PATHS, too_long)]:
        print(
            f"  {reach.levels} levels, {reach.carries} carry cells,"
            f" {reach.multipliers} multipliers: {paths.names.get(reach.start)} -> {name}"
        )
    return int(longest > int(most_levels))


if __name__ == "__main__":
    sys.setrecursionlimit(10_000)
    sys.exit(main(*sys.argv[1:]))
