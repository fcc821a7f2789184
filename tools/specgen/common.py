"""What every description and every emitter needs."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Table = dict[str, Any]


class SpecError(Exception):
    """A description that contradicts itself."""


@dataclass(frozen=True)
class Constant:
    name: str
    value: int
    doc: str


def load(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise SpecError(f"{path}: {error}") from error


def constants_of(table: Table) -> list[Constant]:
    return [Constant(name, row["value"], row["doc"]) for name, row in table["constants"].items()]


def camel(name: str) -> str:
    return "".join(part.capitalize() for part in name.replace(".", "_").split("_"))


def banner(source: str) -> str:
    return f"Generated from spec/{source} by tools/specgen. Do not edit."
