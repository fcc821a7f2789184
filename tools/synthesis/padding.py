"""Idle LUTs that steer nextpnr's static placer, which takes no other hints.

As a script for --pre-route, this file takes them away again.
"""

from collections.abc import Iterator
from typing import Any

PREFIX = "padding."
PINS = "AB"


def _bits(top: dict[str, Any], *endings: str) -> list[int]:
    nets = top["netnames"]
    return [bit for name in nets if name.endswith(endings) for bit in nets[name]["bits"]]


def _inputs(top: dict[str, Any]) -> Iterator[tuple[int, ...]]:
    # The placer evens out LUTs, not wires, and the comparators have twice the wires of the rest.
    for bit in 2 * _bits(top, "u_comparators.value_q"):
        yield (bit,)

    # The timers are part of the sequencer's loop, but their wide buses would drag them out of it.
    tables = [
        bit
        for name, cell in top["cells"].items()
        if "u_machine.u_plain" in name and cell["type"] == "TRELLIS_DPR16X4"
        for bit in cell["connections"]["DO"]
    ]
    yield from zip(2 * _bits(top, ".since_start_ns_q", ".since_step_ns_q"), tables, strict=False)


def add(top: dict[str, Any]) -> int:
    """Returns how many it added."""
    luts = [dict(zip(PINS, bits, strict=False)) for bits in _inputs(top)]
    for number, lut in enumerate(luts):
        top["cells"][f"{PREFIX}{number}"] = {
            "type": "LUT4",
            "parameters": {"INIT": "0110" * 4},
            "port_directions": dict.fromkeys(lut, "input"),
            "connections": {pin: [bit] for pin, bit in lut.items()},
        }
    return len(luts)


def remove(context: Any) -> None:
    for name, cell in context.cells:
        if name.startswith(PREFIX):
            for pin in PINS:
                context.disconnectPort(name, pin)
            context.unbindBel(cell.bel)


if "ctx" in globals():
    remove(globals()["ctx"])
