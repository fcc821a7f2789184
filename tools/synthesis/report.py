"""Prints what nextpnr reached, and holds it against the constraints."""

import json
from pathlib import Path

from .constraints import Constraints

RESOURCES = {
    "TRELLIS_COMB": "LUT4, with carries and LUT RAM",
    "TRELLIS_FF": "Flip-flops",
    "DP16KD": "18 kbit block RAMs",
    "MULT18X18D": "Multipliers",
}


def show(limits: Constraints, folder: Path) -> list[str]:
    report = json.loads((folder / "report.json").read_text())
    faults = []

    def clock_in(text: str) -> str | None:
        return next(
            (name for name, port in limits.clock_ports.items() if f"${port}$" in text), None
        )

    for kind, title in RESOURCES.items():
        count = report["utilization"][kind]
        print(f"{title}: {count['used']:,} of {count['available']:,}")

    reached = {clock_in(net): result["achieved"] for net, result in report["fmax"].items()}
    for name, period_ns in limits.periods_ns.items():
        print(f"Clock {name}: {reached[name]:.1f} MHz; it needs {1000 / period_ns:.1f}")
        if reached[name] < 1000 / period_ns:
            faults.append(f"clock {name} is too slow; its worst path is in {folder}/nextpnr.log")

    delays_ns = {
        (clock_in(path["from"]), clock_in(path["to"])): sum(step["delay"] for step in path["path"])
        for path in report["critical_paths"]
    }
    for (source, target), most_ns in limits.max_delays_ns.items():
        delay_ns = delays_ns[source, target]
        print(f"From {source} to {target}: {delay_ns:.1f} ns; at most {most_ns:.1f}")
        if delay_ns > most_ns:
            faults.append(f"the crossing from {source} to {target} is too slow")
    return faults
