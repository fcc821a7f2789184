"""Boots Debian's kernel with ibscope.ko and the simulated card, and runs a command or a shell."""

import argparse
import ctypes
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from types import FrameType

from . import initramfs, qemu
from .origin import Origin
from .packages import GuestError, Kernel, find_kernel
from .streams import Streams

FAILURE = 3
LOG_LINES_SHOWN = 40
POWER_OFF_SECONDS = 60
SIGNALS_BEFORE_GIVING_UP = 3
PR_SET_PDEATHSIG = 1
ROCE_ENVIRONMENT = {
    "DAT_OVERRIDE": "/run/ibscope/dat.conf",
    # The guest may have one CPU, has one user, and its /tmp cannot hold sockets.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_orte_tmpdir_base": "/dev/shm",
    # MPI's own messages stay off the wire.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


def _mebibytes(text: str) -> int:
    if not text.isdecimal() or not 512 <= int(text) <= 1 << 20:
        raise argparse.ArgumentTypeError("give a number of MiB from 512 to 1048576")
    return int(text)


def _shared_folder(text: str) -> Path:
    path = Path(text).resolve()
    if not path.is_dir() or path == Path("/") or "\n" in str(path):
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder that can be shared")
    return path


def _parse(name: str, words: list[str]) -> tuple[argparse.Namespace, list[str], list[str]]:
    """Gives our options, those of the bridge, and the command."""
    parser = argparse.ArgumentParser(
        prog=name,
        usage="%(prog)s [OPTION...] [-- COMMAND...]",
        description=__doc__,
        epilog="Other options describe the cards and their link: see 'ibscope bridge --help'.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--replay", metavar="FILE", help="what the link carries (default: generated traffic)")
    add("--iommu", action="store_true", help="put the cards behind an IOMMU")
    add("--usb", action="store_true", help="a USB analyzer in place of the card")
    add("--usb-analyzers", metavar="N", type=int, help="so many; add --cards N for cards too")
    add("--roce", action="store_true", help="add two soft-RoCE adapters on one wire")
    add("--roce-capture", metavar="FILE.pcap", type=Path, help="the same, and save their traffic")
    add("--kernel", metavar="SERIES", help="such as 6.12, or a release (default: Debian's own)")
    add("--memory", metavar="MIB", type=_mebibytes, default=2048, help="(default: 2048)")
    add("--cpus", metavar="N", type=int, choices=range(1, 9), default=1, help="1 to 8 (default: 1)")
    add("--append", metavar="TEXT", action="append", default=[], help="for the kernel")
    add("--share", metavar="FOLDER", action="append", default=[], type=_shared_folder)
    add("--log", metavar="FILE", type=Path, help="save all that the kernel prints")
    split = words.index("--") if "--" in words else len(words)
    options, bridge = parser.parse_known_args(words[:split])
    if options.replay is not None:
        bridge.insert(0, f"--replay={options.replay}")
    options.roce |= options.roce_capture is not None
    if options.usb and options.usb_analyzers is None:
        options.usb_analyzers = 1
    if options.usb_analyzers is not None:
        bridge.insert(0, f"--usb-analyzers={options.usb_analyzers}")
    if options.iommu:
        bridge.insert(0, "--iommu")
        options.append.append("intel_iommu=on iommu.strict=1")
    if not options.log:
        options.append.append("quiet")
    return options, bridge, words[split + 1 :]


def _shares(asked: list[Path]) -> list[Path]:
    """The folders that the guest may write, leaving out those that lie within another."""
    usual = {Path.cwd(), Path("/tmp").resolve(), Path(tempfile.gettempdir()).resolve()}
    folders = (usual | set(asked)) - {Path("/")}
    return sorted(folder for folder in folders if folders.isdisjoint(folder.parents))


def _environment(origin: Origin, kernel: Kernel, options: argparse.Namespace) -> dict[str, str]:
    size = shutil.get_terminal_size()
    path = [
        "/run/ibscope/bin",
        str(origin.program.parent),
        *os.get_exec_path(),
        "/usr/sbin",
        "/sbin",
    ]
    return {**os.environ, **(ROCE_ENVIRONMENT if options.roce else {})} | {
        "PATH": ":".join(path),
        "MODPROBE_OPTIONS": f"--dirname={kernel.root}",
        "IBSCOPE_MODULE": str(origin.module_for(kernel.release)),
        "IBSCOPE_USB": str(options.usb_analyzers or ""),
        "IBSCOPE_ROCE": "1" if options.roce else "",
        "IBSCOPE_FOLDER": str(Path.cwd()),
        "IBSCOPE_ROWS": str(size.lines),
        "IBSCOPE_COLUMNS": str(size.columns),
    }


def _forward_signals(streams: Streams, bridge: "subprocess.Popen[bytes]") -> None:
    received: list[int] = []

    def forward(number: int, _frame: FrameType | None) -> None:
        streams.signal(signal.Signals(number).name)
        if number != signal.SIGUSR1:
            received.append(number)
        if len(received) == SIGNALS_BEFORE_GIVING_UP:
            bridge.kill()
            sys.exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
        signal.signal(number, forward)


def _run(program: Path, machine: qemu.Machine, bridge_options: list[str], streams: Streams) -> int:
    bridge = subprocess.Popen(
        [program, "bridge", *bridge_options, "--", *qemu.command_line(machine, streams)],
        stdin=None if machine.interactive else subprocess.DEVNULL,
        stdout=None if machine.interactive else sys.stderr,
        pass_fds=[end.fileno() for end in streams.theirs.values()],
        # Ctrl-C is for the command, not for QEMU.
        start_new_session=not machine.interactive,
        preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
    )
    _forward_signals(streams, bridge)
    status = streams.carry(with_stdin=not machine.interactive)
    try:
        bridge_status = bridge.wait(POWER_OFF_SECONDS)
    except subprocess.TimeoutExpired:
        bridge.kill()
        raise GuestError("the guest does not power off") from None
    if bridge_status < 0:
        raise GuestError(f"the bridge was ended by {signal.Signals(-bridge_status).name}")
    if bridge_status != 0:
        return bridge_status
    if status is None:
        # A call trace has any number of guesses, which would push its cause out of view.
        log = machine.log.read_text(errors="replace").splitlines()
        lines = [line for line in log if "]  ? " not in line][-LOG_LINES_SHOWN:]
        raise GuestError("\n".join(["the guest stopped before the command ended:", *lines]))
    return status


def main(origin: Origin) -> None:
    options, bridge_options, command = _parse(origin.command, sys.argv[1:])
    interactive = not command and os.isatty(0)
    try:
        qemu.check_version()
        kernel = find_kernel(options.kernel)
        shares = _shares(options.share)
        streams = Streams()
        with tempfile.TemporaryDirectory(prefix="ibscope-vm-") as name:
            scratch = Path(name)
            job = [] if interactive else command or ["/bin/bash"]
            archive = initramfs.make(
                scratch,
                kernel,
                shares,
                _environment(origin, kernel, options),
                job,
                streams.end_mark,
            )
            log = options.log or scratch / "log"
            machine = qemu.Machine(
                kernel,
                archive,
                options.memory,
                options.cpus,
                options.append,
                shares,
                log,
                interactive,
                options.roce,
                options.roce_capture,
            )
            sys.exit(_run(origin.program, machine, bridge_options, streams))
    except (GuestError, OSError) as error:
        print(f"{origin.command}: {error}", file=sys.stderr)
        sys.exit(FAILURE)
