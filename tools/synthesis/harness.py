"""Gives a design few enough pins for a package, and keeps all its ports timed.

Inputs come from a shift register in their clock's domain, and outputs go into a signature register.
"""

import itertools
from collections import defaultdict

from .constraints import ASYNCHRONOUS, Constraints
from .netlist import Json, Netlist, pins, wires

XOR4 = f"{0x6996:016b}"
FLOP = {"CEMUX": "1 ", "CLKMUX": "CLK", "GSR": "DISABLED", "LSRMUX": "LSR", "REGSET": "RESET"}


def wrap(netlist: Netlist, constraints: Constraints) -> None:
    top = netlist.top
    inputs = netlist.ports("input")
    outputs = sorted({bit for bits in netlist.ports("output").values() for bit in bits})
    used = {
        b for cell in top["cells"].values() for bits in pins(cell, "input").values() for b in bits
    }
    known = (bit for net in top["netnames"].values() for bit in wires(net["bits"]))
    fresh = itertools.count(max(known) + 1)

    def add(kind: str, parameters: Json, output: str, **connections: int | str) -> None:
        top["cells"][f"harness.{connections[output]}"] = {
            "type": kind,
            "parameters": parameters,
            "port_directions": {pin: "output" if pin == output else "input" for pin in connections},
            "connections": {pin: [bit] for pin, bit in connections.items()},
        }

    def flop(clock: str, source: int, target: int) -> int:
        (clock_bit,) = inputs[constraints.clock_ports[clock]]
        add("TRELLIS_FF", FLOP, "Q", CLK=clock_bit, LSR="0", DI=source, Q=target)
        return target

    chains: dict[str, list[int]] = defaultdict(list)
    for port, bits in inputs.items():
        clock = constraints.clock_of(port)
        if port not in constraints.clock_ports.values() and clock != ASYNCHRONOUS:
            chains[clock] += [bit for bit in bits if bit in used]
            del top["ports"][port]
    for port in netlist.ports("output"):
        del top["ports"][port]

    for clock, bits in chains.items():
        last = next(fresh)
        top["ports"][f"{clock}_serial_i"] = {"direction": "input", "bits": [last]}
        for bit in bits:
            last = flop(clock, last, bit)

    signature: int | str = "0"
    for at in range(0, len(outputs), 3):
        three: list[int | str] = [*outputs[at : at + 3], "0", "0"]
        a, b, c = three[:3]
        mixed = next(fresh)
        add("LUT4", {"INIT": XOR4}, "Z", A=a, B=b, C=c, D=signature, Z=mixed)
        signature = flop(constraints.main_clock, mixed, next(fresh))
    top["ports"]["signature_o"] = {"direction": "output", "bits": [signature]}
