"""The model of spec/infiniband.toml: headers, their fields, and opcodes."""

from dataclasses import dataclass
from pathlib import Path

from .common import Constant, SpecError, Table, constants_of, load


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    bit: int
    bits: int
    variant: bool
    format: str
    syndrome_opcode: int | None
    also_in: str | None


@dataclass(frozen=True)
class Header:
    name: str
    title: str
    anchor: int
    size: int
    extended: bool
    fields: list[Field]

    @property
    def variant_mask(self) -> bytes:
        """The bits that the ICRC takes as ones, in wire order."""
        mask = 0
        for field in self.fields:
            if field.variant:
                mask |= ((1 << field.bits) - 1) << (8 * self.size - field.bit - field.bits)
        return mask.to_bytes(self.size, "big")


@dataclass(frozen=True)
class Opcode:
    name: str
    value: int
    headers: list[Header]
    payload: bool
    response: bool
    carries_mads: bool

    @property
    def header_mask(self) -> int:
        return sum(1 << header.anchor for header in self.headers)


@dataclass(frozen=True)
class Protocol:
    constants: list[Constant]
    headers: dict[str, Header]
    opcodes: list[Opcode]


def _header(name: str, anchor: int, row: Table) -> Header:
    fields = [
        Field(
            name=field["name"],
            title=field["title"],
            bit=field["bit"],
            bits=field["bits"],
            variant=field.get("variant", False),
            format=field.get("format", "integer"),
            syndrome_opcode=field.get("syndrome_opcode"),
            also_in=field.get("also_in"),
        )
        for field in row.get("fields", [])
    ]
    size = row.get("bytes", 0)
    for field in fields:
        if field.bit + field.bits > 8 * size:
            raise SpecError(f"{name}.{field.name} ends beyond its header")
    return Header(name, row["title"], anchor, size, row.get("extended", False), fields)


def _opcodes(table: Table, headers: dict[str, Header]) -> list[Opcode]:
    opcodes = []
    for service_name, service in table["services"].items():
        for name, operation in table["operations"].items():
            if not any(low <= operation["code"] <= high for low, high in service["codes"]):
                continue
            response = operation.get("response", False)
            names = service.get("response_headers" if response else "request_headers", [])
            names = names + operation.get("headers", [])
            opcodes.append(
                Opcode(
                    name=f"{service_name}.{name}",
                    value=service["base"] + operation["code"],
                    headers=[headers[header] for header in names],
                    payload=operation.get("payload", False),
                    response=response,
                    carries_mads=service.get("carries_mads", False),
                )
            )
    return opcodes


def read(path: Path) -> Protocol:
    table = load(path)
    headers = {
        name: _header(name, anchor, row)
        for anchor, (name, row) in enumerate(table["headers"].items())
    }
    return Protocol(constants_of(table), headers, _opcodes(table, headers))
