"""The model of spec/upli.toml: UPLI's signals, and the fields of a frame."""

from dataclasses import dataclass
from pathlib import Path

from ...common import Constant, SpecError, Table, constants_of, load
from ...infiniband import Protocol

ANCHORS = 32
# The signals whose bytes follow the fields of a frame.
BYTE_ROLES = ("added", "data")


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    bit: int
    bits: int
    presence: int | None  # Its bit in the field `present`; None if every frame has it
    anchor: int


@dataclass(frozen=True)
class Signal:
    name: str
    channel: str
    credit: bool
    role: str  # A field's name, `vld`, `data` or `added`
    bits: int  # For one port
    ports: int
    at: int  # Its lowest bit among all the wires
    required: bool
    own: bool

    @property
    def member(self) -> str:
        return f"{self.channel}_{'credit_' if self.credit else ''}{self.role}"


@dataclass(frozen=True)
class Upli:
    constants: list[Constant]
    commands: dict[str, int]
    fields: dict[str, Field]
    directions: dict[str, int]  # Of each channel
    signals: list[Signal]
    anchor: int  # Of the fields that every frame has
    frame_anchor: int
    payload_anchor: int
    added_anchor: int

    @property
    def optional_fields(self) -> list[Field]:
        return [field for field in self.fields.values() if field.presence is not None]

    @property
    def wire_bits(self) -> int:
        return sum(signal.bits * signal.ports for signal in self.signals)


def _signals(table: Table, fields: dict[str, Field]) -> list[Signal]:
    widths = {name: field.bits for name, field in fields.items()}
    widths["vld"] = 1
    widths |= {role: 8 * table["constants"][f"{role}_bytes"]["value"] for role in BYTE_ROLES}
    signals = []
    at = 0
    for name, channel in table["channels"].items():
        own = channel.get("own", {}) | table["added"]["signals"]
        beat = channel["signals"] | own
        for credit, suffixes in ((False, beat), (True, table["credit_return"]["signals"])):
            for role, suffix in suffixes.items():
                signal = Signal(
                    name=channel["prefix"] + suffix,
                    channel=name,
                    credit=credit,
                    role=role,
                    bits=widths[role],
                    ports=table["constants"]["ports"]["value"] if credit else 1,
                    at=at,
                    required=not credit and role in channel.get("required", []),
                    own=not credit and role in own,
                )
                signals.append(signal)
                at += signal.bits * signal.ports
    return signals


def read(path: Path, infiniband: Protocol) -> Upli:
    table = load(path)
    # `frame` and `payload` mean the same to every front end. Other anchors are each one's own.
    frame, payload = (infiniband.headers[name].anchor for name in ("frame", "payload"))
    base, *free, added = (anchor for anchor in range(ANCHORS) if anchor not in (frame, payload))
    optional = [name for name, row in table["fields"].items() if not row.get("always")]
    if len(optional) > min(len(free), table["fields"]["present"]["bits"]):
        raise SpecError(f"{path}: too many fields that a frame may lack")
    fields = {}
    for name, row in table["fields"].items():
        presence = optional.index(name) if name in optional else None
        anchor = base if presence is None else free[presence]
        fields[name] = Field(name, row["title"], row["bit"], row["bits"], presence, anchor)
    directions = {name: channel["dir"] for name, channel in table["channels"].items()}
    signals = _signals(table, fields)
    anchors = (base, frame, payload, added)
    return Upli(constants_of(table), table["commands"], fields, directions, signals, *anchors)
