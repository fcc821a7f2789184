"""A bus error or a suspend ends a run with its data and a clear error, and the next run works."""

import re
import struct
from pathlib import Path

from support import PROGRAM, vm

# interrupt COMMAND...: runs the command during a recording, and then records again.
INTERRUPT = """
    interrupt() {
        ibscope record --device /dev/ibscope0 -o /run/cut 2>&1 & recorder=$!
        until [ -n "$(find /run/cut.partial -size +300k 2>/dev/null)" ]; do sleep 0.1; done
        "$@"
        wait $recorder || echo "status $?"
        echo "saved $(ibscope decode /run/cut --where bth | wc -l)"
        until ibscope record --device /dev/ibscope0 --count 100 -o /run/next >&2; do sleep 1; done
        echo "next $(ibscope decode /run/next | wc -l)"
        rm /run/cut /run/next
    }
"""


def assert_recovered(output, cause, times):
    assert output.count(cause) == output.count("status 3") == output.count("next 100") == times, (
        output
    )
    assert all(int(saved) > 100 for saved in re.findall(r"saved (\d+)", output))
    # The log has its levels. Up to 4 are warnings.
    assert not re.search(r"^<[0-4]>.*(ibscope[ 0-9]|Call Trace)", output, re.MULTILINE), output


def test_pcie_errors_are_recovered_from():
    # The struct of /dev/aer_inject, for the root port.
    completion_timeout, data_link_error = 1 << 14, 1 << 4
    for name, status in (("non-fatal", completion_timeout), ("fatal", data_link_error)):
        Path(name).write_bytes(struct.pack("3B7I", 0, 0x10, 0, status, 0, 0, 0, 0, 0, 0))
    script = f"""{INTERRUPT}
        modprobe aer_inject
        for error in non-fatal fatal fatal; do interrupt cp $error /dev/aer_inject; done
        dmesg --raw | tail -100
    """
    output = vm("--root-ports", "--cpus", 2, "--", "bash", "-ec", script).stdout
    assert_recovered(output, "an error on the PCIe bus has interrupted it", 3)
    assert output.count("device recovery successful") == 3


def test_a_suspend_to_ram_is_recovered_from():
    """The guest's shared folders do not survive one, so the test runs from a copy in RAM."""
    Path("inside").write_text(f"""{INTERRUPT}
        suspend() {{ echo +3 >/sys/class/rtc/rtc0/wakealarm; echo mem >/sys/power/state; }}
        interrupt suspend
        dmesg -r | tail -30
    """)
    script = f"""
        root=/run/root; mkdir -p $root/{{bin,dev,proc,run,sys}}
        cp --parents $(ldd '{PROGRAM}' | grep -o '/[^ ]*') $root
        cp '{PROGRAM}' /run/busybox inside $root/bin
        for folder in dev proc sys; do mount --bind /$folder $root/$folder; done
        cat /bin/bash $(ldd /bin/bash | grep -o '/[^ ]*') >/dev/null
        /run/busybox chroot $root /bin/busybox --install -s /bin
        exec /run/busybox chroot $root /bin/env PATH=/bin sh -e /bin/inside
    """
    output = vm("--", "bash", "-ec", script).stdout
    assert_recovered(output, "the machine was suspended", 1)
    assert "Waking up from system sleep state S3" in output
