"""Usage: python3 -m specgen SPEC_DIR OUTPUT_DIR"""

import importlib
import pkgutil
import sys
from pathlib import Path

from . import (
    docs,
    engine,
    engine_c,
    engine_cpp,
    engine_run_control,
    engine_sv,
    front_ends,
    registers_sv,
)
from .common import SpecError


def _rtl(folder: str, design: engine.Engine) -> dict[str, str]:
    next_addresses = [block.address for block in design.blocks[1:]] + [0]
    return {
        f"{folder}/{block.name}_registers.sv": registers_sv.emit(design.names, block, next_address)
        for block, next_address in zip(design.blocks, next_addresses, strict=True)
    } | {f"{folder}/{design.names.stem}_pkg.sv": engine_sv.emit(design)}


def generate(spec: Path) -> dict[str, str]:
    hardware = engine.read(spec, engine.ENGINE)
    controller = engine.read(spec, engine.CONTROLLER)
    files = {
        **_rtl("rtl", hardware),
        **_rtl("soc", controller),
        "include/ibscope/hw.h": engine_c.emit(hardware),
        "include/ibscope/hw.hpp": engine_cpp.emit(hardware),
        "include/ibscope/run_tables.h": engine_run_control.emit(spec, hardware),
        "include/ibscope/soc.h": engine_c.emit(controller),
        "docs/reference/registers.md": docs.registers(hardware),
        "docs/reference/controller-registers.md": docs.registers(controller),
    }
    for module in pkgutil.iter_modules(front_ends.__path__, f"{front_ends.__name__}."):
        files |= importlib.import_module(module.name).generate(spec)
    return files


def main(arguments: list[str]) -> int:
    if len(arguments) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    try:
        files = generate(Path(arguments[0]))
    except SpecError as error:
        print(f"specgen: {error}", file=sys.stderr)
        return 2
    for name, text in files.items():
        path = Path(arguments[1]) / name
        # An unchanged file keeps its time, so that nothing is rebuilt for it.
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
