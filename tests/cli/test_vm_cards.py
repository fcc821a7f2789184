"""Long captures through the driver, from two cards on four CPUs; tools/soak has a longer one."""

import json
import os
from pathlib import Path

from support import decode, faults, objects, vm

SECONDS = int(os.environ.get("IBSCOPE_SECONDS", 20))
BOTH = "--device /dev/ibscope0 --device /dev/ibscope1"
GUEST = "--cards", 2, "--cpus", 4


def unaccounted(card):
    seen = sum(one["packets"] + one["link_packets"] for one in card["seen"])
    return seen - sum(
        card[key] for key in ("packets", "link_packets", "dropped", "lost", "overwritten")
    )


def test_a_rotating_capture_outlasts_the_reset_of_one_card():
    script = f"""
        ibscope record {BOTH} --when 'state s {{ }} keep first 64 bytes' \\
            --rotate {SECONDS * 10}KiB --metrics m.prom --json -o out.pcapng >summary 2>log &
        recorder=$!
        until [ -e out_00001.pcapng ]; do sleep 0.2; done
        for step in $(seq 10); do
            sleep {SECONDS / 10}
            [ $step != 4 ] || echo 1 >/sys/class/ibscope/ibscope1/device/reset
            awk '/^VmRSS/ {{ print $2 }}' /proc/$recorder/status
        done >memory
        until grep -q 'records again' log; do sleep 0.2; done
        sleep 1
        kill -INT $recorder
        wait $recorder || echo "status $?"
        dmesg --level emerg,alert,crit,err,warn | grep -iE 'ibscope[ 0-9]|call trace' || true
    """
    assert vm(*GUEST, "--", "bash", "-ec", script, timeout=SECONDS + 800).stdout == "status 3\n"
    summary = json.loads(Path("summary").read_text())
    kib = [int(line) for line in Path("memory").read_text().split()]
    parts = sorted(Path().glob("out_*"))
    print(f"{len(parts)} parts; KiB in use: {kib}; {summary}")
    steady, reset = summary["cards"]
    assert steady["failures"] == [] and unaccounted(steady) == 0 and steady["overwritten"] == 0
    assert (
        reset["failures"] == ["/dev/ibscope1: the device was reset"] and reset["overwritten"] == 0
    )
    # A reset clears the counts, so `seen` lacks the packets that came after the last look at them.
    assert unaccounted(reset) <= 0
    # Only the reset loses packets. The host is far faster than these links.
    gaps = objects("decode", "out.pcapng", "--where", "gap")
    assert len({gap["time_ns"] for gap in gaps}) == 1
    assert 'failures_total{device="/dev/ibscope1",card="1"} 1' in Path("m.prom").read_text()
    assert summary["clocks"]["agree_within_ns"] > 0

    # The traffic is healthy, so a packet that is missing without a gap, or repeated, is a fault.
    assert len(parts) > 2 and not faults("out.pcapng") and not any(map(faults, parts))
    for found, counted in zip(
        objects("info", "out.pcapng")[0]["cards"], summary["cards"], strict=True
    ):
        assert all(found[key] == counted[key] for key in ("packets", "link_packets", "lost"))
    unknown = [gap for gap in gaps if not gap["lost"] + gap["lost_others"]]
    assert [gap["card"] for gap in unknown] == [1]
    of_reset = f"card == 1 and time_ns >= {unknown[0]['time_ns']} and (gap or bth.psn & 63 == 0)"
    kinds = [one["kind"] for one in objects("decode", "out.pcapng", "--where", of_reset)]
    assert kinds[-1] == "data_packet"
    # The two rings count as they are first touched.
    assert max(kib) - min(kib) < 2 * 17 << 10 if SECONDS < 600 else max(kib[5:]) - kib[4] < 512


def test_a_removed_card_a_full_disk_rearming_and_a_shared_trigger():
    script = f"""
        ibscope record --device /dev/ibscope0 --when '20 times ack' --buffer 16KiB --rearm \\
            --windows 5 --files 3 --json -o window.pcapng >windows

        ibscope record {BOTH} --when 'bth.psn == 1 and ext == 255' --buffer 64KiB --trigger-all \\
            --json -o shared.pcapng >shared &
        until [ -e shared.pcapng.partial ]; do sleep 0.2; done
        sleep 2; kill -USR1 $!; wait $!

        mkdir /run/small; mount -t tmpfs -o size=1M none /run/small
        ibscope record {BOTH} --rotate 200KiB -o /run/small/full.pcapng 2>&1 || echo "status $?"
        cp /run/small/full_*.pcapng .

        ibscope record {BOTH} --rotate 300KiB --json -o left.pcapng >left 2>log &
        until [ -e left_00002.pcapng ]; do sleep 0.2; done
        echo 1 >/sys/class/ibscope/ibscope0/device/remove
        until grep -q 'card 0 has failed' log; do sleep 0.2; done
        parts=$(ls left_* | wc -l)
        until [ $(ls left_* | wc -l) -gt $((parts + 1)) ]; do sleep 0.2; done
        kill -INT $!; wait $! || echo "status $?"
    """
    output = vm(*GUEST, "--clock", "host", "--", "bash", "-ec", script).stdout
    assert output.count("status 3") == 2 and "No space left" in output

    windows = json.loads(Path("windows").read_text())
    kept = sorted(Path().glob("window_*"))
    assert [path.name[7:12] for path in kept] == ["00003", "00004", "00005"]
    assert len(windows["triggers"]) == 5 and unaccounted(windows) == 0 and windows["unarmed_ns"] > 0
    assert all(len(decode(path, "ack", where="trigger and ack")) == 1 for path in kept)

    assert all(card["triggered"] for card in json.loads(Path("shared").read_text())["cards"])
    assert len(list(Path().glob("full_*"))) >= 4 and not faults("full.pcapng")
    removed, other = json.loads(Path("left").read_text())["cards"]
    assert (
        "gone" in removed["failures"][0] and unaccounted(other) == 0 and not faults("left.pcapng")
    )
