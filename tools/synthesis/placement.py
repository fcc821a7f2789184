"""A script for nextpnr with --no-place. At --pre-route it describes the packed design to the
command in $PLACER, and puts the cells where that says. At --post-route it has nextpnr check
those places.

tools/placer/design.hpp gives the format.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

LUT, FLOP, WRITE_PORT, PAD = "TRELLIS_COMB", "TRELLIS_FF", "TRELLIS_RAMW", "TRELLIS_IO"
KINDS = {LUT: 0, "DP16KD": 1, "MULT18X18D": 2}
LUTS_PER_TILE = 8
SHOWN_PATHS = 30
# Inputs that have a wire of their own inside a tile, or to the next.
DIRECT = {"FCI", "F1", "DI", "WD", "WAD0", "WAD1", "WAD2", "WAD3"}
# Nanoseconds at speed grade 8.
LAUNCH_NS = {FLOP: 0.31, "DP16KD": 1.42}
SETUP_NS = {"LSR": 0.23, "WRE": 0.21}


def entries(table: Any) -> dict[str, Any]:
    result = {}
    for key, value in table:  # nextpnr's tables do not work in a comprehension
        result[key] = value
    return result


class Cell:
    """What is needed of one of nextpnr's cells, which are slow to ask."""

    def __init__(self, cell: Any) -> None:
        self.raw = cell
        self.name: str = cell.name
        self.type: str = cell.type
        self.settings = {name: str(value) for name, value in entries(cell.params).items()}
        self.inputs: dict[str, str] = {}
        self.outputs: dict[str, str] = {}
        for name, port in cell.ports:
            if net := port.net:
                (self.outputs if port.type.name == "PORT_OUT" else self.inputs)[name] = net.name


Group = list[tuple[Cell, int]]  # Cells, and how many LUTs each lies after the first


def through_ns(cell: Cell, source: str, target: str) -> float | None:
    if cell.type == "MULT18X18D":
        return 2.54
    if cell.type == WRITE_PORT:
        return 0
    if cell.type != LUT or source.startswith("W"):
        return None
    if target == "FCO":
        return 0.022 if source == "FCI" else 0.28
    if source in ("M", "F1"):
        return 0.13 if target == "OFX" else None
    return 0.14 if target == "F" and cell.settings.get("MODE") != "CCU2" else 0.25


def join_flops_to_multiplexers(context: Any, cells: list[Cell]) -> None:
    """A slice's flip-flop can take its multiplexer's result directly. The packer misses that."""
    results = {cell.outputs["OFX"] for cell in cells if "OFX" in cell.outputs}
    for cell in cells:
        if cell.type == FLOP and cell.inputs.get("M") in results:
            net = cell.inputs["DI"] = cell.inputs.pop("M")
            results.remove(net)
            context.disconnectPort(cell.name, "M")
            cell.raw.addInput("DI")
            context.connectPort(net, cell.name, "DI")
            cell.raw.setParam("SD", "1")


def group_cells(cells: list[Cell]) -> list[Group]:
    """Cells that direct wires join must move as one."""
    follows: dict[str, list[tuple[Cell, int]]] = defaultdict(list)
    by_name = {cell.name: cell for cell in cells}
    drivers = {net: cell for cell in cells for net in cell.outputs.values()}
    for cell in cells:
        for port, step in ("FCI", 1), ("DI", 0):
            if cell.inputs.get(port) in drivers:
                follows[drivers[cell.inputs[port]].name].append((cell, step))
        if "F1" in cell.inputs:
            follows[cell.name].append((drivers[cell.inputs["F1"]], 1))
        if cell.type == WRITE_PORT:
            ram = cell.name.removesuffix("RAMW_SLICE")
            parts = [f"DPRAM_COMB{i}" for i in range(4)] + ["RAMW_BLOCK0", "RAMW_BLOCK1"]
            follows[ram + parts[0]] += [(by_name[ram + parts[i]], i) for i in range(1, 6)]
            follows[ram + parts[0]].append((cell, 4))
    led = {cell.name for followers in follows.values() for cell, _ in followers}
    groups = [[(cell, 0)] for cell in cells if cell.name not in led]
    for group in groups:
        for cell, offset in group:  # It grows on the way
            group += [(other, offset + step) for other, step in follows[cell.name]]
    return groups


def describe_groups(groups: list[Group]) -> Iterator[str]:
    numbers: dict[object, int] = {}

    def number(cell: Cell, ports: str, settings: str) -> int:
        key = (*map(cell.inputs.get, ports.split()), *map(cell.settings.get, settings.split()))
        return numbers.setdefault(key, len(numbers))

    for group in groups:
        first = group[0][0]
        step = LUTS_PER_TILE if first.settings.get("MODE") in ("CCU2", "DPRAM") else 1
        yield f"group {KINDS.get(first.type, 0)} {2 if 'F1' in first.inputs else step}"
        for cell, offset in group:
            takes_m = int("M" in cell.inputs)
            if cell.type == LUT:
                yield f"lut {offset} {takes_m}"
            elif cell.type == FLOP:
                control = number(cell, "CLK LSR", "CLKMUX LSRMUX")
                yield f"flop {offset} {takes_m} {control} {number(cell, 'CE', 'CEMUX GSR')}"


def describe_nets(groups: list[Group]) -> Iterator[str]:
    pins = {
        cell.name: f"{index} {offset // LUTS_PER_TILE}"
        for index, group in enumerate(groups)
        for cell, offset in group
    }
    cells = [cell for group in groups for cell, _ in group]
    drivers = {net: cell for cell in cells for net in cell.outputs.values()}
    numbers = {net: index for index, net in enumerate(drivers)}
    sinks = defaultdict(list)
    for cell in cells:
        for port, net in cell.inputs.items():
            sinks[net].append((cell, port))
    for net, driver in drivers.items():
        yield f"net {pins[driver.name]} {LAUNCH_NS.get(driver.type, 0)}"
        for cell, port in sinks[net]:
            yield f"sink {pins[cell.name]} {int(port in DIRECT)}"
            arcs = [
                f"arc {numbers[result]} {delay_ns}"
                for output, result in cell.outputs.items()
                if (delay_ns := through_ns(cell, port, output)) is not None
            ]
            if driver.inputs:  # Otherwise it is a constant
                yield from arcs or [f"end {SETUP_NS.get(port, 0.05)}"]


def readable_log(log: str, groups: list[Group]) -> Iterator[str]:
    """Gives the placer's paths the names of their registers, and leaves out the repeats."""
    cells = [cell for group in groups for cell, _ in group]
    nets = list({net: None for cell in cells for net in cell.outputs.values()})
    feeds = {
        net: next(iter(cell.outputs.values()), cell.name)
        for cell in cells
        if cell.type not in (LUT, WRITE_PORT)
        for net in cell.inputs.values()
    }
    shown: set[str] = set()
    for line in log.splitlines():
        if not line.startswith("path "):
            yield line
            continue
        ns, *numbers = line.split()[1:]
        first, last = nets[int(numbers[0])], nets[int(numbers[-1])]
        start, end = (re.sub(r"\[\d+\]|[_$][A-Z].*", "", n) for n in (first, feeds.get(last, last)))
        if end not in shown and len(shown) < SHOWN_PATHS:
            shown.add(end)
            yield f"  {float(ns):.2f} ns through {len(numbers) - 1} cells: {start} -> {end}"


def bel_of(cell: Cell, site: str, position: int) -> str:
    if KINDS.get(cell.type):
        return site
    part = {LUT: f"K{position % 2}", FLOP: f"FF{position % 2}", WRITE_PORT: "RAMW"}[cell.type]
    return f"{site.rpartition('/')[0]}/SLICE{'ABCD'[position // 2]}.{part}"


def place(context: Any, strength: Any) -> None:
    sites, pads = {}, []
    for bel in context.getBels():
        kind, at = context.getBelType(bel), context.getBelLocation(bel)
        if kind in KINDS:
            sites[KINDS[kind], at.x, at.y] = bel
        elif kind == PAD and at.y == 0:
            pads.append(bel)
    cells = [cell for cell in entries(context.cells).values() if not cell.bel]
    logic = [Cell(cell) for cell in cells if cell.type != PAD]
    join_flops_to_multiplexers(context, logic)
    groups = group_cells(logic)
    lines = [f"site {kind} {x} {y}" for kind, x, y in sites]
    design = "\n".join([*lines, *describe_groups(groups), *describe_nets(groups)])
    done = subprocess.run(
        os.environ["PLACER"].split(), input=design, text=True, capture_output=True
    )
    sys.stderr.writelines(f"{line}\n" for line in readable_log(done.stderr, groups))
    sys.stderr.flush()
    done.check_returncode()

    for group, line in zip(groups, done.stdout.splitlines(), strict=True):
        x, y, first = map(int, line.split())
        for cell, offset in group:
            tile, position = divmod(first + offset, LUTS_PER_TILE)
            site = sites[KINDS.get(cell.type, 0), x + tile, y]
            context.bindBel(bel_of(cell, site, position), cell.raw, strength)
    for pad in (cell for cell in cells if cell.type == PAD):
        while not (pad.bel and context.isBelLocationValid(pad.bel, False)):
            if pad.bel:
                context.unbindBel(pad.bel)  # The package has no pin there
            context.bindBel(pads.pop(len(pads) // 2), pad, strength)


def check_places(context: Any) -> None:
    bels = [cell.bel for cell in entries(context.cells).values()]
    if wrong := [bel for bel in bels if not context.isBelLocationValid(bel, False)]:
        raise ValueError(f"{len(wrong)} cells break the part's rules, such as at {wrong[0]}")


if "ctx" in globals():
    if all(cell.bel for cell in entries(globals()["ctx"].cells).values()):
        check_places(globals()["ctx"])
    else:
        place(globals()["ctx"], globals()["STRENGTH_LOCKED"])
