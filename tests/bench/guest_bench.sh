#!/usr/bin/env bash
# In tools/vm: what a capture costs per MiB, with the driver's moderation and without.
set -euo pipefail
card=/sys/class/ibscope/ibscope0

# strace counts every call of `ibscope record`, its start and the trace's writes too.
measure() {
  local before interrupts
  before=$(<$card/statistics/interrupts)
  strace -f -c -o /run/calls ibscope record --device /dev/ibscope0 --duration 16ms \
    --buffer 64MiB -o /dev/null >/dev/null
  interrupts=$(($(<$card/statistics/interrupts) - before))
  awk -v name="$1" -v interrupts=$interrupts -v bytes="$(<$card/statistics/written_bytes)" '
    $NF == "ioctl" { driver = $4 }
    $NF == "total" { all = $4 }
    END {
      mib = bytes / 2^20
      printf "%-24s%6.1f%12.1f%14.1f%11.1f\n", name, mib, interrupts / mib, driver / mib, all / mib
    }' /run/calls
}

printf '%-24s%6s%12s%14s%11s\n' 'Per MiB' MiB Interrupts 'Driver calls' 'All calls'
measure 'Default moderation'
echo 1 >$card/interrupt_bytes
measure 'No moderation'
