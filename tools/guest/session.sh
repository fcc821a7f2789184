#!/usr/bin/env bash
# Process 1 of the guest: loads the driver, runs the job, and passes its streams to the host.
set -u
declare environment command end_mark
# shellcheck source=/dev/null
source /run/ibscope/job
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

# The ports appear one by one after their driver has loaded.
mkdir /run/ibscope/ports
cd /run/ibscope/ports || exit
until [[ -e control && -e stdin && -e stdout && -e stderr && -e signals ]]; do
  for port in /sys/class/virtio-ports/*; do
    read -r name <"$port/name" && [[ ! -e $name ]] && /run/busybox ln -s "/dev/${port##*/}" "$name"
  done 2>/dev/null
done

# The command gets analyzers that the kernel has configured, unless they take over a minute.
await_usb() {
  local port
  modprobe xhci_pci || return
  for ((port = 1; port <= IBSCOPE_USB; port++)); do
    until [[ -e /sys/bus/usb/devices/1-$port:1.1 ]] || ((SECONDS > 60)); do /run/busybox sleep 0.1; done
  done
}

enter() {
  local setting
  for setting in "${environment[@]}"; do export "${setting?}" 2>/dev/null; done
  /run/busybox insmod "$IBSCOPE_MODULE" && cd "$IBSCOPE_FOLDER" || exit 3
  [[ -z $IBSCOPE_USB ]] || await_usb || exit 3
  [[ -z $IBSCOPE_ROCE ]] || /run/ibscope/roce.sh || exit 3
  exec /usr/bin/env --default-signal -- /usr/bin/setsid "$@"
}

# The shared folders have no cache, so there is nothing to sync.
power_off() {
  /run/busybox poweroff -f -n
}

if ((${#command[@]} == 0)); then
  (
    exec <>/dev/hvc0 >&0 2>&0
    enter --ctty /bin/bash --rcfile /run/ibscope/bashrc
  )
  printf '\0%s%d\n' "$end_mark" $? >stdout
  printf '\0%s\n' "$end_mark" >stderr
  read -r <signals
  power_off
fi

# A port can be opened only once, so the command gets pipes, and /dev/stdout works.
/run/busybox mkfifo in out err
exec 3>stdout 4>stderr 5<signals 6</sys/power/suspend_stats/success 7>/proc/sysrq-trigger
/run/busybox cat stdin >in &
/run/busybox cat out >&3 &
copying_out=$!
/run/busybox cat err >&4 &
copying_err=$!
enter "${command[@]}" <in >out 2>err 3>&- 4>&- 5<&- 6<&- 7>&- &
job=$!
(
  while read -r signal <&5 && [[ $signal != off ]]; do kill -s "$signal" -- "-$job"; done
  power_off
) &
switch=$!

wait "$job"
status=$?
# What the command left running would hold the pipes open.
for process in /proc/[0-9]*; do
  process=${process##*/}
  [[ " $copying_out $copying_err $switch 1 " == *" $process "* ]] || kill -KILL "$process"
done 2>/dev/null
wait "$copying_out" "$copying_err"
printf '\0%s%d\n' "$end_mark" "$status" >&3
printf '\0%s\n' "$end_mark" >&4
# After a suspend, the host's "off" does not arrive, and to open a file may hang.
read -r suspends <&6
((suspends == 0)) || echo b >&7 # QEMU ends in place of the reboot
wait "$switch"
