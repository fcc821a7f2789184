"""Where the program and the driver come from: a checkout, or the installed packages."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .packages import CACHE, output_of


@dataclass(frozen=True)
class Origin:
    command: str  # As the user calls it
    program: Path
    module_for: Callable[[str], Path]  # Builds ibscope.ko for a kernel's release


def checkout() -> Origin:
    root = Path(__file__).resolve().parents[2]
    return Origin(
        "tools/vm",
        Path(os.environ.get("IBSCOPE") or root / "build/bin/ibscope").absolute(),
        lambda release: Path(output_of(root / "tools/kmod", release).strip()),
    )


def installed(prefix: Path) -> Origin:
    source = prefix / "share/ibscope/driver"
    return Origin("ibscope-vm", prefix / "bin/ibscope", lambda release: _cached(source, release))


def _cached(source: Path, release: str) -> Path:
    files = sorted(path for path in source.rglob("*") if path.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    module = CACHE.parent / f"modules/{release}-{digest[:16]}.ko"
    if module.exists():
        return module
    module.parent.mkdir(parents=True, exist_ok=True)
    # Kbuild writes beside the sources, and cannot take a path with a space.
    with tempfile.TemporaryDirectory() as tree:
        shutil.copytree(source, tree, dirs_exist_ok=True)
        output_of("make", "-C", f"/lib/modules/{release}/build", f"M={tree}", "modules")
        # Two guests may be starting at once.
        Path(shutil.copy(f"{tree}/ibscope.ko", f"{module}.{os.getpid()}")).rename(module)
    return module
