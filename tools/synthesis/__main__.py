"""python3 -m synthesis ports|period|check|wrap|report SDC FOLDER"""

import json
import sys
from pathlib import Path

from . import constraints, crossings, harness, netlist, report

# The router's times leave out the load of the wires that it lays, so it must aim this much higher.
# For a core at SDR that is 90 MHz. At 94 it rips up late paths without end.
MARGIN = 1.06875


def check_crossings(limits: constraints.Constraints, folder: Path) -> list[str]:
    check = crossings.Check(netlist.read(folder / "netlist.json"), limits)
    for what, count in sorted(check.crossings.items()):
        print(f"Crossing from {what}: {count}")
    return sorted(set(check.faults))


def wrap(limits: constraints.Constraints, folder: Path) -> list[str]:
    """Writes nextpnr's inputs."""
    design = netlist.read(folder / "netlist.json")
    harness.wrap(design, limits)
    (folder / "wrapped.json").write_text(json.dumps(design.document))
    (folder / "clocks.lpf").write_text(
        "".join(
            f'FREQUENCY PORT "{limits.clock_ports[name]}" {MARGIN * 1000 / period:.3f} MHz;\n'
            for name, period in limits.periods_ns.items()
        )
    )
    return []


def main(step: str, sdc: str, folder: str) -> int:
    limits = constraints.read(Path(sdc))
    if step == "ports":  # As commands for Yosys
        removed = [f"delete -port w:{port};" for port in limits.grounded + limits.unconnected]
        print(*removed, *(f"connect -set {port} 0;" for port in limits.grounded))
        return 0
    if step == "period":
        print(limits.periods_ns[limits.main_clock])
        return 0
    steps = {"check": check_crossings, "wrap": wrap, "report": report.show}
    faults = steps[step](limits, Path(folder))
    sys.stderr.writelines(f"{fault}\n" for fault in faults)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
