#!/usr/bin/env bash
# Makes the bitstreams here with Project Trellis's packer. They hold no logic, and one block RAM.
set -euo pipefail
cd "$(dirname "$0")"

# pack NAME PART OPTION...
pack() {
  {
    printf '.device %s\n.comment Part: %s\n.bram_init 3\n' "$2" "$2"
    for ((row = 0; row < 256; row++)); do echo 1a5 000 1ff 0f0 001 002 004 008; done
  } >"$1.config"
  ../../tools/trellis ecppack "${@:3}" "$1.config" "$1.bit"
  rm "$1.config"
  gzip --best --no-name --force "$1.bit"
}

# Version 1.2.3 of the small build, for the first front end.
pack small LFE5UM5G-85F --compress --usercode $((0x01020302))
pack uncompressed LFE5UM5G-85F --spimode qspi
pack other-part LFE5U-25F --compress --usercode $((0x01020302))
