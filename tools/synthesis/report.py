"""Prints what nextpnr reached, and holds it against the constraints."""

import re
from pathlib import Path

from .constraints import Constraints

RESOURCES = {
    "TRELLIS_COMB": "LUT4, with carries and LUT RAM",
    "TRELLIS_FF": "Flip-flops",
    "DP16KD": "18 kbit block RAMs",
    "MULT18X18D": "Multipliers",
}


def show(limits: Constraints, folder: Path) -> list[str]:
    path = folder / "nextpnr.log"
    log = path.read_text()
    faults = []

    def last(pattern: str) -> str:
        """Times are logged after placing, and again after routing."""
        found = re.findall(pattern, log)
        if not found:
            raise SystemExit(f"{path}: nextpnr stopped early: {log.splitlines()[-1]}")
        return str(found[-1])

    def net(clock: str) -> str:
        return rf"\S*\${limits.clock_ports[clock]}\$\S*"

    last("Program finished normally")
    for kind, title in RESOURCES.items():
        used, available = map(int, last(rf"{kind}: +(\d+/ *\d+)").split("/"))
        print(f"{title}: {used:,} of {available:,}")

    for name, period_ns in limits.periods_ns.items():
        reached = float(last(rf"Max frequency for clock +{net(name)} ([\d.]+) MHz"))
        print(f"Clock {name}: {reached:.1f} MHz; it needs {1000 / period_ns:.1f}")
        if reached < 1000 / period_ns:
            faults.append(f"clock {name} is too slow")

    for (source, target), most_ns in limits.max_delays_ns.items():
        way = rf"posedge {net(source)} +-> posedge {net(target)}"
        delay_ns = float(last(rf"Max delay {way} *:? ([\d.]+) ns"))
        print(f"From {source} to {target}: {delay_ns:.1f} ns; at most {most_ns:.1f}")
        if delay_ns > most_ns:
            faults.append(f"the crossing from {source} to {target} is too slow")
    return faults
