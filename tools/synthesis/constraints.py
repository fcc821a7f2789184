"""Reads the few SDC commands that our .sdc files use."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

NAMES = r"\{?([\w* ]+?)\}?\]"
PORTS = rf"\[get_ports {NAMES}"
CLOCKS = rf"\[get_clocks {NAMES}"
ASYNCHRONOUS = "no clock"


@dataclass
class Constraints:
    periods_ns: dict[str, float] = field(default_factory=dict)
    clock_ports: dict[str, str] = field(default_factory=dict)
    input_clocks: dict[str, str] = field(default_factory=dict)
    max_delays_ns: dict[tuple[str, str], float] = field(default_factory=dict)
    grounded: list[str] = field(default_factory=list)
    unconnected: list[str] = field(default_factory=list)

    @property
    def main_clock(self) -> str:
        return next(iter(self.periods_ns))

    def clock_of(self, port: str) -> str:
        named = (clock for name, clock in self.input_clocks.items() if fnmatchcase(port, name))
        return next(named, self.main_clock)


def read(path: Path) -> Constraints:
    result = Constraints()
    for number, text in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        line = " ".join(text.partition("#")[0].split())
        if found := re.fullmatch(rf"create_clock -name (\w+) -period ([\d.]+) {PORTS}", line):
            result.periods_ns[found[1]] = float(found[2])
            result.clock_ports[found[1]] = found[3]
        elif found := re.fullmatch(rf"set_input_delay -clock (\w+) [\d.]+ {PORTS}", line):
            result.input_clocks |= dict.fromkeys(found[2].split(), found[1])
        elif found := re.fullmatch(rf"set_false_path -from {PORTS}", line):
            result.input_clocks |= dict.fromkeys(found[1].split(), ASYNCHRONOUS)
        elif found := re.fullmatch(rf"set_max_delay ([\d.]+) -from {CLOCKS} -to {CLOCKS}", line):
            result.max_delays_ns[found[2], found[3]] = float(found[1])
        elif found := re.fullmatch(rf"set_case_analysis 0 {PORTS}", line):
            result.grounded += found[1].split()
        elif found := re.fullmatch(rf"set_false_path -to {PORTS}", line):
            result.unconnected += found[1].split()
        elif line and not line.startswith("set_false_path -hold "):
            raise SystemExit(f"{path}:{number}: this command is not one that tools/synth knows")
    return result
