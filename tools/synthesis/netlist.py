"""A flat ECP5 netlist, as Yosys writes it in JSON."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def wires(bits: list[int | str]) -> list[int]:
    """Leaves out the constants, which are strings."""
    return [bit for bit in bits if isinstance(bit, int)]


@dataclass
class Netlist:
    document: Json
    top: Json

    def ports(self, direction: str) -> dict[str, list[int]]:
        ports = self.top["ports"].items()
        return {name: wires(port["bits"]) for name, port in ports if port["direction"] == direction}


def pins(cell: Json, direction: str) -> dict[str, list[int]]:
    return {
        name: wires(bits)
        for name, bits in cell["connections"].items()
        if cell["port_directions"][name] == direction
    }


def read(path: Path) -> Netlist:
    document = json.loads(path.read_text())
    modules = document["modules"].values()
    return Netlist(document, next(module for module in modules if "top" in module["attributes"]))
