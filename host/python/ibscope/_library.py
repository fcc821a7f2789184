"""libibscope's C interface, and its errors."""

import os
from pathlib import Path
from typing import Any

from ._ffi import ffi as _ffi

StrPath = str | os.PathLike[str]


class Error(Exception):
    """Any failure of the library."""


class InputError(Error, ValueError):
    """A name, a setting, an expression or a file is wrong."""


class DeviceError(Error, OSError):
    """A device or the disk has failed."""


def _load() -> Any:
    """The library of the install that has this package, or else the system's."""
    name = "libibscope.so.1"
    folder = (Path(__file__).parent / "../../..").resolve()
    own = [*folder.glob(name), *folder.glob(f"*/{name}")] if folder.name == "lib" else []
    try:
        return _ffi.dlopen(str(own[0]) if own else name)
    except OSError as error:
        raise ImportError(f"ibscope needs {name}, from the package libibscope1: {error}") from None


ffi: Any = _ffi
lib = _load()


def check(result: int) -> int:
    if result >= 0:
        return result
    kind = InputError if result == lib.IBSCOPE_BAD_INPUT else DeviceError
    raise kind(text_of(lib.ibscope_last_error()))


def text_of(pointer: Any) -> str:
    return str(ffi.string(pointer), errors="replace")


def c_text(text: StrPath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InputError(f"{text!r} has a zero byte")
    return encoded


def made_by(function: Any, c_type: str, *arguments: object) -> Any:
    """Calls a function that gives a pointer through its last argument."""
    result = ffi.new(f"{c_type}**")
    check(function(*arguments, result))
    return result[0]


def names_with(prefix: str) -> dict[int, str]:
    """The constants of one enumeration, in lower case and without their prefix."""
    names = (name for name in dir(lib) if name.startswith(prefix))
    return {getattr(lib, name): name.removeprefix(prefix).lower() for name in names}
