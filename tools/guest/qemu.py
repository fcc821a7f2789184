"""QEMU's command line. `ibscope bridge` adds the cards to it."""

import sys
from dataclasses import dataclass
from pathlib import Path

from .packages import GuestError, Kernel, output_of
from .streams import Streams

PROGRAM = "qemu-system-x86_64"
TESTED_VERSION = "7.2"
# The rest is above 4 GiB, where drivers tend to go wrong, and Linux hands that out first.
LOW_MEMORY = "1G"
# A guest without KVM keeps poor time, and has no secrets to guard from itself.
KERNEL_FLAGS = "console=ttyS0 panic=-1 oops=panic no_timer_check tsc=reliable mitigations=off"


@dataclass(frozen=True)
class Machine:
    kernel: Kernel
    initramfs: Path
    memory_mib: int
    cpus: int
    kernel_flags: list[str]
    shares: list[Path]
    log: Path
    interactive: bool
    roce: bool
    roce_capture: Path | None


def check_version() -> None:
    try:
        version = output_of(PROGRAM, "--version").splitlines()[0]
    except FileNotFoundError:
        raise GuestError(f"{PROGRAM} is not installed") from None
    if f"version {TESTED_VERSION}." not in version:
        print(f"warning: the bridge is tested with QEMU {TESTED_VERSION} only", file=sys.stderr)


def _escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def _share(tag: str, path: Path, more: str = "") -> list[str]:
    options = f"local,id={tag},path={_escaped(path)},security_model=none,multidevs=remap{more}"
    return ["-fsdev", options, "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"]


def _two_cards_on_a_wire(scratch: Path, capture: Path | None) -> list[str]:
    words = []
    for side in (0, 1):
        ends = f"local.type=unix,local.path={_escaped(scratch / f'wire{side}')},"
        ends += f"remote.type=unix,remote.path={_escaped(scratch / f'wire{1 - side}')}"
        words += ["-netdev", f"dgram,id=wire{side},{ends}"]
        words += ["-device", f"virtio-net-pci,netdev=wire{side},romfile="]
    if capture:
        words += ["-object", f"filter-dump,id=dump,netdev=wire0,file={_escaped(capture)}"]
    return words


def command_line(machine: Machine, streams: Streams) -> list[str]:
    words = [PROGRAM, "-nodefaults", "-display", "none", "-no-reboot"]
    # The CPUs take turns in one thread. With two, the PCI proxy of QEMU 7.2 can deadlock.
    words += ["-accel", "tcg,thread=single", "-smp", str(machine.cpus)]
    words += ["-M", f"q35,memory-backend=ram,max-ram-below-4g={LOW_MEMORY},sata=off,smbus=off"]
    words += ["-object", f"memory-backend-memfd,id=ram,size={machine.memory_mib}M,share=on"]
    words += ["-kernel", str(machine.kernel.image), "-initrd", str(machine.initramfs)]
    words += ["-append", " ".join([KERNEL_FLAGS, *machine.kernel_flags])]
    words += ["-chardev", f"file,id=log,path={_escaped(machine.log)}", "-serial", "chardev:log"]
    words += _share("root", Path("/"), ",readonly=on")
    for number, share in enumerate(machine.shares):
        words += _share(f"share{number}", share)
    words += ["-device", "virtio-serial-pci,max_ports=8"]
    words += ["-device", "virtserialport,chardev=ibscope-control,name=control"]
    for name, end in streams.theirs.items():
        words += ["-chardev", f"socket,id={name},fd={end.fileno()}"]
        words += ["-device", f"virtserialport,chardev={name},name={name}"]
    if machine.roce:
        words += _two_cards_on_a_wire(machine.initramfs.parent, machine.roce_capture)
    if machine.interactive:
        words += ["-chardev", "stdio,id=tty,signal=off", "-device", "virtconsole,chardev=tty"]
    return words
