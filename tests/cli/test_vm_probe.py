"""A probe behind the driver, behind UIO, and behind a mapped window of registers."""

import re
from pathlib import Path

from probes import run_example, transfers
from support import decode, vm

SLOT = "/sys/bus/pci/devices/0000:00:10.0"
# The kernel leaves this memory alone, so that a program may map it and the card may write it.
RING = "0x10000000"


def test_a_host_needs_no_probe_file(tmp_path):
    printed = run_example(tmp_path)
    script = f"""
        record() {{ ibscope record --device $1 --trigger late-read.trigger -o $2.pcapng; }}
        record /dev/ibscope0 driver
        ibscope selftest >driver.test

        echo 0000:00:10.0 >{SLOT}/driver/unbind
        modprobe uio_pci_generic
        echo uio_pci_generic >{SLOT}/driver_override
        echo 0000:00:10.0 >/sys/bus/pci/drivers_probe
        setpci -s 00:10.0 COMMAND=6:6
        record map:{SLOT}/resource0,ram={RING}+4MiB window
        record /dev/uio0,ram={RING}+4MiB uio
        ibscope selftest --device /dev/uio0,ram={RING}+4MiB >uio.test
    """
    link = "--replay", "waves.vcd", "--probe", "bus.toml"
    vm(*link, "--append", f"memmap=4M${RING}", "--", "bash", "-ec", script)
    for name in ("driver", "uio"):
        assert re.search(
            r"memory +pass.*trigger +pass", Path(f"{name}.test").read_text(), re.DOTALL
        )
    for name in ("driver", "window", "uio"):
        assert transfers(f"{name}.pcapng", printed[0][0]) == printed
        assert len(decode(f"{name}.pcapng", "time_ns", where="trigger and timer")) == 1
