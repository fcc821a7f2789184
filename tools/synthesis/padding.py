"""Makes the placer spread the comparators out. It evens out LUTs, not wires, and the comparators
have twice the wires of the rest. So idle LUTs hang on their words while it works.

As a script for nextpnr's --pre-route, this file takes them away again.
"""

from typing import Any

PREFIX = "padding."
PADDED = "u_comparators.value_q"
LUTS_PER_BIT = 2


def add(top: dict[str, Any]) -> int:
    """Returns how many it added."""
    nets = top["netnames"]
    bits = [bit for name in nets if name.endswith(PADDED) for bit in nets[name]["bits"]]
    for bit in bits:
        for copy in range(LUTS_PER_BIT):
            top["cells"][f"{PREFIX}{bit}.{copy}"] = {
                "type": "LUT4",
                "parameters": {"INIT": "10" * 8},
                "port_directions": {"A": "input"},
                "connections": {"A": [bit]},
            }
    return LUTS_PER_BIT * len(bits)


def remove(context: Any) -> None:
    for name, cell in context.cells:
        if name.startswith(PREFIX):
            context.disconnectPort(name, "A")
            context.unbindBel(cell.bel)


if "ctx" in globals():
    remove(globals()["ctx"])
