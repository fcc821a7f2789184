"""Makes the guest's first file system, which mounts the host's and starts the command."""

import lzma
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from .packages import Kernel, output_of, system_program, unpacked

HERE = Path(__file__).parent
BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p")


def _copy_modules(kernel: Kernel, folder: Path) -> None:
    """Numbers them in the order in which they must be loaded."""
    listing = output_of(
        *(system_program("modprobe"), "--config=/dev/null", f"--dirname={kernel.root}"),
        *(f"--set-version={kernel.release}", "--show-depends", "--all", *BOOT_MODULES),
    )
    lines = [line for line in listing.splitlines() if line.startswith("insmod ")]
    folder.mkdir()
    for number, line in enumerate(dict.fromkeys(lines)):
        path = Path(line.removeprefix("insmod ").strip())
        code = path.read_bytes()
        (folder / f"{number:02}.ko").write_bytes(
            lzma.decompress(code) if path.suffix == ".xz" else code
        )


def _array(name: str, words: list[str]) -> str:
    return f"{name}=({shlex.join(words)})\n"


def make(
    scratch: Path,
    kernel: Kernel,
    shares: list[Path],
    environment: dict[str, str],
    command: list[str],
    end_mark: str,
) -> Path:
    """With no command, the guest gives a shell on its console."""
    tree = scratch / "initramfs"
    (tree / "ibscope/bin").mkdir(parents=True)
    shutil.copy(next(unpacked("busybox-static").glob("**/bin/busybox")), tree / "busybox")
    shutil.copy(HERE / "init.sh", tree / "init")
    shutil.copy(HERE / "session.sh", tree / "ibscope")
    shutil.copy(HERE / "roce.sh", tree / "ibscope")
    shutil.copy(HERE / "bashrc", tree / "ibscope")
    shutil.copy(HERE / "ibscope-card", tree / "ibscope/bin")
    _copy_modules(kernel, tree / "modules")
    (tree / "shares").write_bytes(b"".join(os.fsencode(share) + b"\n" for share in shares))
    job = _array("environment", [f"{name}={value}" for name, value in environment.items()])
    job += _array("command", command) + f"end_mark={end_mark}\n"
    (tree / "ibscope/job").write_bytes(os.fsencode(job))

    archive = scratch / "initramfs.cpio"
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    with archive.open("wb") as file:
        pack = ["cpio", "--create", "--format=newc", "--quiet", "--owner=0:0"]
        subprocess.run(pack, cwd=tree, input=names.encode(), stdout=file, check=True)
    return archive
