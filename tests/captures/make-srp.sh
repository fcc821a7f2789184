#!/usr/bin/env bash
# Makes the SRP captures beside it: Linux's initiator and target talk over soft-RoCE in a guest.
set -euo pipefail
here=$(dirname "$(realpath "$0")")

if [[ ${1:-} != --in-guest ]]; then
  # shellcheck source=tools/lib.sh
  source "$here/../../tools/lib.sh"
  need_packages iproute2 sg3-utils tcpdump
  exec tools/vm --share "$here" -- "$here/make-srp.sh" --in-guest
fi

initiator=192.0.2.1
target=192.0.2.2
port=5555
tracing=/sys/kernel/debug/tracing
configuration=/sys/kernel/config/target
cd /run

await() {
  local deadline=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "$0: no success with: $*" >&2 && exit 1; }
    sleep 0.2
  done
}

# Soft-RoCE works in the first network namespace only, so rules send local traffic over the pair.
add_end() {
  local name=$1 number=$2 address=$3 peer_number=$4 peer=$5
  ip link set "$name" address "02:00:00:00:00:0$number" up
  ip address add "$address/24" dev "$name"
  ip neighbour add "$peer" lladdr "02:00:00:00:00:0$peer_number" dev "$name"
  echo 1 >"/proc/sys/net/ipv4/conf/$name/accept_local"
  ip route add "$peer" dev "$name" table "$number"
  ip rule add priority "$number" iif lo from "$address" to "$peer" table "$number"
  rdma link add "rxe_$name" type rxe netdev "$name"
}

make_network() {
  ip link set lo up
  ip link add initiator type veth peer name target
  ip rule add priority 100 table local
  ip rule delete priority 0
  add_end initiator 1 $initiator 2 $target
  add_end target 2 $target 1 $initiator
}

make_target() {
  local disk=$configuration/core/rd_mcp_0/disk gid
  mount -t configfs configfs /sys/kernel/config
  mkdir -p $disk $configuration/srpt
  echo rd_pages=256 >$disk/control
  echo 1 >$disk/enable
  echo $port >$configuration/srpt/discovery_auth/rdma_cm_port
  gid=0x$(tr -d : </sys/class/infiniband/rxe_target/ports/1/gids/0)
  portal=$configuration/srpt/$gid/$gid
  mkdir -p "$portal/lun/lun_0"
  ln -s $disk "$portal/lun/lun_0/disk"
  echo 1 >"$portal/enable"
}

admit_initiator() {
  local port_id
  port_id=0x$(sed 's/^fe80/0000/; s/://g' /sys/class/infiniband/rxe_initiator/ports/1/gids/0)
  mkdir -p "$portal/acls/$port_id/lun_0"
  ln -s "$portal/lun/lun_0" "$portal/acls/$port_id/lun_0/disk"
}

# With one command at a time, they complete in the order of their dispatch.
log_in() {
  local guid
  guid=$(sed 's/^0x//' /sys/module/ib_srpt/parameters/srpt_service_guid)
  echo "id_ext=$guid,ioc_guid=$guid,src=$initiator,dest=$target:$port,max_cmd_per_lun=1" \
    >/sys/class/infiniband_srp/srp-rxe_initiator-1/add_target
}

start_capture() {
  tcpdump -Z root -i initiator -U -w "$1" udp port 4791 2>"$1.log" &
  recorder=$!
  await grep -q listening "$1.log"
}

end_capture() {
  sleep 3
  kill "$recorder"
  wait "$recorder"
  grep -q '^0 packets dropped by kernel' "$1.log"
  cp "$1" "$here"
}

use_disk() {
  { printf ibscope-write && seq -w 9999; } >text
  sg_raw --send 8192 --infile text /dev/sg0 2a 00 00 00 00 40 00 00 10 00
  sg_raw --request 8192 --outfile back /dev/sg0 28 00 00 00 00 40 00 00 10 00
  cmp --bytes 8192 text back
  seq -w 9999 >text
  sg_raw --send 32768 --infile text /dev/sg0 2a 00 00 00 01 00 00 00 40 00
  sg_raw --request 512 /dev/sg0 28 00 00 00 08 00 00 00 01 00 2>sense || true
  grep 'Logical block address out of range' sense
  sg_reset --device --no-esc /dev/sg0
}

list_commands() {
  sed -nE 's/.* raw=([0-9a-f ]+)\).* status=(\w+)\).*/\1\t\2/p' $tracing/trace |
    sed 's/ //g; s/SAM_STAT_GOOD/00/; s/SAM_STAT_CHECK_CONDITION/02/'
}

modprobe --all crc32_generic veth rdma_rxe ib_srpt ib_srp sd_mod sg
make_network
make_target

start_capture srp-login-rejected.pcap
if log_in 2>/dev/null; then
  echo "$0: the target took a login without an ACL" >&2
  exit 1
fi
end_capture srp-login-rejected.pcap

admit_initiator
echo 1 >$tracing/events/scsi/scsi_dispatch_cmd_done/enable
start_capture srp.pcap
log_in
await test -e /dev/sda
sleep 2
use_disk
end_capture srp.pcap
list_commands >"$here/srp-commands.tsv"
