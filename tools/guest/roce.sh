#!/usr/bin/env bash
# Makes a soft-RoCE adapter of each of the guest's two network cards, which share a wire.
set -eu
modprobe --all virtio_net crc32_generic rdma_rxe rdma_ucm
# Open MPI refuses a host without a name.
echo localhost >/proc/sys/kernel/hostname

# Packets between a host's own addresses stay inside it, unless rules come before that table.
for side in 0 1; do
  device=eth$side own=192.0.2.$((side + 1)) other=192.0.2.$((2 - side))
  echo 1 >"/proc/sys/net/ipv6/conf/$device/disable_ipv6"
  echo 1 >"/proc/sys/net/ipv4/conf/$device/accept_local"
  read -r other_mac <"/sys/class/net/eth$((1 - side))/address"
  ip -batch - <<END
link set $device up
address add $own/24 dev $device
neighbour add $other lladdr $other_mac dev $device
route add $other dev $device table 1$side
rule add priority 1 iif $device to $own lookup local
rule add priority 2 from $own to $other lookup 1$side
END
  rdma link add "rxe$side" type rxe netdev "$device"
  echo "rxe$side u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 \"$device 0\" \"\"" >>"$DAT_OVERRIDE"
done
ip rule add priority 3 lookup local
ip rule delete priority 0
