"""Finds every signal that passes from one clock domain to another, and checks how it does so."""

from collections import Counter, defaultdict
from functools import cache

from .constraints import ASYNCHRONOUS, Constraints
from .netlist import Json, Netlist, pins

GATES = ("LUT4", "CCU2C", "PFUMX", "L6MUX21", "MULT18X18D")


def _clock_pin(cell: Json, pin: str) -> str | None:
    """The clock that samples an input or launches an output. None for a path through the cell."""
    match cell["type"]:
        case "TRELLIS_FF":
            return "CLK"
        case "TRELLIS_DPR16X4":
            return None if pin == "RAD" else "WCK"
        case "DP16KD":
            side = pin.rstrip("0123456789")[-1]
            # At 36 bits, port A only writes and port B only reads, and each has both sides' data.
            if int(cell["parameters"]["DATA_WIDTH_A"], 2) == 36 and pin[:2] in ("DI", "DO"):
                side = "A" if pin.startswith("DI") else "B"
            return f"CLK{side}"
        case kind if kind in GATES:
            return None
    raise SystemExit(f"the check of crossings does not know cells of type {cell['type']}")


class Check:
    def __init__(self, netlist: Netlist, constraints: Constraints) -> None:
        self.faults: list[str] = []
        self.crossings: Counter[str] = Counter()
        self._constraints = constraints
        self._cells: dict[str, Json] = netlist.top["cells"]
        inputs = netlist.ports("input")
        self._clocks = {inputs[port][0]: name for name, port in constraints.clock_ports.items()}
        self._ports = {bit: port for port, bits in inputs.items() for bit in bits}
        self._drivers: dict[int, tuple[Json, str]] = {}
        self._loads: dict[int, list[Json]] = defaultdict(list)
        for cell in self._cells.values():
            for pin, bits in pins(cell, "output").items():
                self._drivers |= dict.fromkeys(bits, (cell, pin))
            for bits in pins(cell, "input").values():
                for bit in bits:
                    self._loads[bit].append(cell)
        self._names: dict[int, str] = {}
        self._roles: dict[int, str] = {}
        for name, net in netlist.top["netnames"].items():
            if not net["hide_name"]:
                self._names |= dict.fromkeys(net["bits"], name)
            if role := net["attributes"].get("synchroniser"):
                self._roles |= dict.fromkeys(net["bits"], role)
        self._domains = cache(self._find_domains)

        for name, cell in self._cells.items():
            self._check_cell(name, cell)
        for port, bits in netlist.ports("output").items():
            clock = constraints.clock_of(port)
            for other in self._other_domains(bits, clock):
                self.faults.append(f"{port} belongs to {clock}, but comes from {other}")

    def _clock(self, cell: Json, clock_pin: str) -> str:
        (bit,) = cell["connections"][clock_pin]
        if isinstance(bit, int) and bit not in self._clocks:
            raise SystemExit(f"{self._names.get(bit, bit)} is a clock, but has no constraint")
        return self._clocks.get(bit, ASYNCHRONOUS)

    def _find_domains(self, bit: int) -> frozenset[str]:
        if bit in self._ports:
            return frozenset({self._constraints.clock_of(self._ports[bit])})
        if bit not in self._drivers:
            return frozenset()
        cell, output = self._drivers[bit]
        clock_pin = _clock_pin(cell, output)
        found = {self._clock(cell, clock_pin)} if clock_pin else set()
        for pin, bits in pins(cell, "input").items():
            if not _clock_pin(cell, pin):
                found.update(*map(self._domains, bits))
        return frozenset(found)

    def _other_domains(self, bits: list[int], clock: str) -> list[str]:
        return sorted({one for bit in bits for one in self._domains(bit)} - {clock})

    def _role(self, cell: Json) -> str | None:
        is_flop = cell["type"] == "TRELLIS_FF"
        return self._roles.get(cell["connections"]["Q"][0]) if is_flop else None

    def _check_cell(self, name: str, cell: Json) -> None:
        if cell["type"] == "TRELLIS_FF":
            name = self._names.get(cell["connections"]["Q"][0], name)
        clocks = set()
        for pin, bits in pins(cell, "input").items():
            clock_pin = _clock_pin(cell, pin)
            if not clock_pin or pin == clock_pin or not bits:
                continue
            clock = self._clock(cell, clock_pin)
            clocks.add(clock)
            for other in self._other_domains(bits, clock):
                if fault := self._fault_of_flop(cell, pin, other, clock):
                    self.faults.append(f"{name} takes a signal from {other} into {clock}, {fault}")
                else:
                    self.crossings[f"{other} to {clock}: flip-flop pairs of cdc_sync"] += 1
        if len(clocks) > 1:
            way = f"{self._clock(cell, 'CLKA')} to {self._clock(cell, 'CLKB')}"
            if ".ring_q." in name:
                self.crossings[f"{way}: block RAMs of cdc_stream"] += 1
            else:
                self.faults.append(f"{name} crosses from {way}, and is not a cdc_stream's ring")

    def _fault_of_flop(self, cell: Json, pin: str, source: str, clock: str) -> str | None:
        if self._role(cell) != "first" or pin != "DI":
            return "and is not the input of a cdc_sync"
        (bit,) = cell["connections"]["DI"]
        if bit not in self._ports and self._drivers[bit][0]["type"] != "TRELLIS_FF":
            return "through logic, which may glitch"
        if [self._role(load) for load in self._loads[cell["connections"]["Q"][0]]] != ["second"]:
            return "and feeds more than the second flip-flop"
        if source != ASYNCHRONOUS and (source, clock) not in self._constraints.max_delays_ns:
            return "without a set_max_delay"
        return None
