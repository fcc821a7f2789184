#!/busybox sh
# shellcheck shell=dash
# The guest's first process: it makes the host's file system its own.
set -eu
/busybox mkdir /bin /host
/busybox --install -s /bin
export PATH=/bin

for module in /modules/*.ko; do insmod "$module"; done

options=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "$options,ro,cache=loose" root /host
mount -t tmpfs tmpfs /host/run
mount -t devtmpfs devtmpfs /host/dev
mkdir /host/dev/pts /host/dev/shm
mount -t devpts devpts /host/dev/pts
mount -t tmpfs tmpfs /host/dev/shm
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t debugfs debugfs /host/sys/kernel/debug
mount -t cgroup2 cgroup2 /host/sys/fs/cgroup
ln -s /proc/self/fd /host/dev/fd
ln -s fd/0 /host/dev/stdin
ln -s fd/1 /host/dev/stdout
ln -s fd/2 /host/dev/stderr
ip link set lo up

# Uncached, so that each side sees at once what the other writes.
number=0
while IFS= read -r share; do
  mkdir -p "/host$share"
  mount -t 9p -o "$options,cache=none" "share$number" "/host$share"
  number=$((number + 1))
done </shares

cp -a /ibscope /busybox /host/run
exec switch_root /host /bin/bash /run/ibscope/session.sh
