"""The model of spec/engine.toml and controller.toml: enums, bit layouts and register blocks."""

from dataclasses import dataclass
from pathlib import Path

from .common import Constant, SpecError, Table, constants_of, load

WORD_BYTES = 4
BLOCK_HEADER_BYTES = 8

ACCESS = {
    "constant": "Read only, fixed in the image",
    "status": "Read only",
    "setting": "Read and write; writes are ignored unless the engine is idle",
    "table": "Write only; writes are ignored unless the engine is idle",
    "live": "Read and write, at any time",
    "command": "Write only; acts once",
    "flags": "Read; write a one to clear a bit",
}


@dataclass(frozen=True)
class Enum:
    name: str
    doc: str
    bits: int
    values: dict[str, str]


@dataclass(frozen=True)
class Field:
    name: str
    doc: str
    shift: int
    bits: int
    enum: Enum | None


@dataclass(frozen=True)
class Struct:
    name: str
    doc: str
    fields: list[Field]

    @property
    def bits(self) -> int:
        return sum(field.bits for field in self.fields)


@dataclass(frozen=True)
class Register:
    name: str
    doc: str
    access: str
    offset: int
    bits: int
    struct: Struct | None
    count_name: str | None
    count: int
    value: str | None
    since: int  # The version of its block that added it, or 0 if every released version has it
    in_ram: bool  # The register file passes writes on, and the table's user stores them

    @property
    def stride(self) -> int:
        return WORD_BYTES if self.bits <= 32 else 2 * WORD_BYTES


@dataclass(frozen=True)
class Block:
    name: str
    doc: str
    type: int
    major_version: int
    version: int
    address: int
    parameters: dict[str, int]
    registers: list[Register]

    @property
    def least_version(self) -> int:
        """The oldest version that software can run."""
        return min((one.since - 1 for one in self.registers if one.since), default=self.version)

    @property
    def bytes(self) -> int:
        last = self.registers[-1]
        return last.offset + last.stride * last.count


@dataclass(frozen=True)
class Names:
    """What is generated from a description is called so."""

    source: str
    stem: str  # Of the package and the headers
    request_package: str
    macro_prefix: str
    title: str


ENGINE = Names("engine.toml", "hw", "engine_pkg", "IBSCOPE", "Registers and records")
CONTROLLER = Names("controller.toml", "soc", "soc_bus_pkg", "SOC", "The controller's registers")


@dataclass(frozen=True)
class Engine:
    names: Names
    constants: list[Constant]
    enums: dict[str, Enum]
    structs: dict[str, Struct]
    blocks: list[Block]


def _struct(name: str, row: Table, enums: dict[str, Enum]) -> Struct:
    fields = []
    shift = 0
    for field in row["fields"]:
        enum = enums[field["type"]] if "type" in field else None
        bits = enum.bits if enum else field["bits"]
        doc = f"A `{enum.name}`" if enum else field["doc"]
        fields.append(Field(field["name"], doc, shift, bits, enum))
        shift += bits
    return Struct(name, row["doc"], fields)


def _block(name: str, row: Table, engine: Engine) -> Block:
    """Lays the registers out in order. A register with its own fields adds a struct."""
    parameters = row.get("parameters", {})
    counts = {constant.name: constant.value for constant in engine.constants} | parameters
    registers = []
    offset = BLOCK_HEADER_BYTES
    for entry in row["registers"]:
        if entry["access"] not in ACCESS:
            raise SpecError(f"{name}.{entry['name']}: unknown access {entry['access']!r}")
        struct = engine.structs[entry["type"]] if "type" in entry else None
        if "fields" in entry:
            struct = _struct(f"{name}_{entry['name']}", entry, engine.enums)
            engine.structs[struct.name] = struct
        bits = struct.bits if struct else entry.get("bits", 32)
        count = counts[entry["count"]] if "count" in entry else 1
        # Natural alignment lets the RTL decode an array by its upper address bits.
        span = (WORD_BYTES if bits <= 32 else 2 * WORD_BYTES) << (count - 1).bit_length()
        offset = -(-offset // span) * span
        since = entry.get("since", 0)
        doc = entry["doc"] + (f". Version {since} of the block added it" if since else "")
        registers.append(
            Register(
                name=entry["name"],
                doc=doc,
                access=entry["access"],
                offset=offset,
                bits=bits,
                struct=struct,
                count_name=entry.get("count"),
                count=count,
                value=entry.get("value"),
                since=since,
                in_ram=entry.get("in_ram", False),
            )
        )
        offset += span
    versions = row["major_version"], row["version"]
    return Block(name, row["doc"], row["type"], *versions, row["address"], parameters, registers)


def _protocols(folder: Path) -> dict[str, str]:
    """The name and description of each front end, in the order of their numbers."""
    tables = (load(path) for path in sorted(folder.glob("*.toml")))
    rows = [table["front_end"] for table in tables if "front_end" in table]
    rows.sort(key=lambda row: int(row["protocol"]))
    if [row["protocol"] for row in rows] != list(range(len(rows))):
        raise SpecError(f"{folder}: the front ends' protocol numbers must be 0, 1, 2 and so on")
    return {row["name"]: row["doc"] for row in rows}


def read(folder: Path, names: Names) -> Engine:
    path = folder / names.source
    table = load(path)
    enums = {
        name: Enum(name, row["doc"], row["bits"], row["values"])
        for name, row in table["enums"].items()
    }
    if "protocol" in enums:
        enums["protocol"].values.update(_protocols(folder))
    for enum in enums.values():
        if len(enum.values) > 1 << enum.bits:
            raise SpecError(f"{path}: enum {enum.name} does not fit {enum.bits} bits")
    structs = {name: _struct(name, row, enums) for name, row in table["structs"].items()}
    engine = Engine(names, constants_of(table), enums, structs, [])
    end = 0
    for name, row in table["blocks"].items():
        block = _block(name, row, engine)
        if block.address < end:
            raise SpecError(f"{path}: block {name} overlaps the block before it")
        end = block.address + block.bytes
        engine.blocks.append(block)
    return engine
