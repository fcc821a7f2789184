"""python3 -m synthesis ports|period|margin|clocks|prepare|report SDC FOLDER"""

import json
import sys
from pathlib import Path

from . import constraints, crossings, harness, netlist, report

# The router's times leave out the load of the wires that it has just moved.
MARGIN = 1.05


def write_clocks(limits: constraints.Constraints, folder: Path) -> list[str]:
    (folder / "clocks.lpf").write_text(
        "".join(
            f'FREQUENCY PORT "{limits.clock_ports[name]}" {MARGIN * 1000 / period:.3f} MHz;\n'
            for name, period in limits.periods_ns.items()
        )
    )
    return []


def prepare(limits: constraints.Constraints, folder: Path) -> list[str]:
    """Checks FOLDER/netlist.json, and writes nextpnr's inputs."""
    design = netlist.read(folder / "netlist.json")
    check = crossings.Check(design, limits)
    for what, count in sorted(check.crossings.items()):
        print(f"Crossing from {what}: {count}")
    harness.wrap(design, limits)
    (folder / "wrapped.json").write_text(json.dumps(design.document))
    write_clocks(limits, folder)
    return sorted(set(check.faults))


def main(step: str, sdc: str, folder: str) -> int:
    limits = constraints.read(Path(sdc))
    if step == "ports":  # As commands for Yosys
        removed = [f"delete -port w:{port};" for port in limits.grounded + limits.unconnected]
        print(*removed, *(f"connect -set {port} 0;" for port in limits.grounded))
        return 0
    if step == "period":
        print(limits.periods_ns[limits.main_clock])
        return 0
    if step == "margin":
        print(MARGIN)
        return 0
    steps = {"clocks": write_clocks, "prepare": prepare, "report": report.show}
    faults = steps[step](limits, Path(folder))
    sys.stderr.writelines(f"{fault}\n" for fault in faults)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
