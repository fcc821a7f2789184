# shellcheck shell=bash
# What the scripts in tools/ share. Source it; it moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(build-essential cmake ninja-build pkg-config python3 verilator libsystemc-dev
  zlib1g-dev libfmt-dev libcli11-dev nlohmann-json3-dev libsodium-dev libusb-1.0-0-dev
  libusbredirparser-dev libibmad-dev libibumad-dev liblua5.4-dev libcpp-httplib-dev esbuild
  libedit-dev libibverbs-dev librdmacm-dev libdapl-dev libopenmpi-dev libibnetdisc-dev ibutils
  libzstd-dev liblz4-dev libicu-dev libtomlplusplus-dev libssl-dev libp11-kit-dev uuid-dev gcab
  libxxhash-dev python3-cffi)
vm_packages=(qemu-system-x86 linux-headers-amd64 kmod cpio iproute2 ibverbs-providers)
firmware_packages=(patch xz-utils gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf)
wheel_packages=(python3-build python3-setuptools python3-wheel)
test_packages=(ccache libgtest-dev libgmock-dev python3-pytest tshark gtkwave graphviz zstd lz4
  clang-14 clang-format clang-tidy shellcheck mypy flake8 "${vm_packages[@]}"
  linux-headers-6.12-amd64 sparse dkms udev pciutils strace dfu-util usbutils qemu-user openssl
  chromium chromium-driver python3-selenium fonts-dejavu-core openmpi-bin infiniband-diags
  ibsim-utils opensm iverilog dpkg-dev file groff-base fwupd softhsm2 python3-numpy "${wheel_packages[@]}"
  "${firmware_packages[@]}")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ibscope
conda=$cache/conda
trixie=$cache/trixie
reports=build/reports

say() { printf '\n== %s\n' "$*" >&2; }

# skip STEP REASON: says that a step is left out, and notes it for the count in tools/skips.py.
skip() {
  say "Skipped: $1, because $2"
  mkdir -p "$reports"
  echo "<testcase name=\"$1\"><skipped message=\"$2\"/></testcase>" >"$reports/$1.xml"
}

die() {
  echo "$0: $*" >&2
  exit 3
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian packages that are missing.
need_packages() {
  local missing=() package
  command -v dpkg-query >/dev/null || {
    echo "$0: this is not Debian; it needs the equivalents of: $*" >&2
    return
  }
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "These packages are missing, and apt-get will install them: ${missing[*]}"
  ((EUID == 0)) || command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_test_packages() { need_packages "${build_packages[@]}" "${test_packages[@]}"; }

# Builds only the program, and leaves a build folder's other settings as they are.
build_program() {
  need_packages "${build_packages[@]}"
  say "Building"
  # Ninja would Verilate changed RTL before it has generated the packages from a changed spec/.
  if [[ -f build/CMakeCache.txt ]]; then cmake build; else cmake --preset program; fi >/dev/null
  cmake --build build --target ibscope_cli ibscope_python ibscope_simulator \
    --parallel "$(nproc)" >&2
}

# Builds targets of the preset that has the tests and benchmarks.
build_for_tests() {
  need_test_packages
  say "Building"
  cmake --preset default >/dev/null
  cmake --build build --target "$@" --parallel "$(nproc)" >&2
}

# Runs a GoogleTest program in as many parts as there are cores, without CTest's time limit.
run_sharded() {
  seq 0 $(($(nproc) - 1)) |
    xargs -P 0 -I{} env GTEST_TOTAL_SHARDS="$(nproc)" GTEST_SHARD_INDEX={} "$@"
}

# The kernel whose headers the meta-package linux-headers-$1 has installed.
kernel_release() {
  dpkg-query -W -f '${Depends}' "linux-headers-$1" 2>/dev/null |
    grep -oP '^linux-headers-\K\S+' || die "install linux-headers-$1 for the module"
}

# Installs a program from conda-forge, unless it is there. False if that needs micromamba.
from_conda() {
  local action=create
  [[ -x $conda/bin/$1 ]] && return
  command -v micromamba >/dev/null || return 1
  say "Installing $1 in $conda"
  [[ -d $conda/conda-meta ]] && action=install
  micromamba $action -y -q -p "$conda" -c conda-forge "$1$2" >&2 || die "could not install $1"
}

# Debian 12's Yosys reads too little SystemVerilog.
need_yosys() {
  from_conda yosys '>=0.69' ||
    die "this needs micromamba to fetch Yosys; see https://mamba.readthedocs.io for how to get it"
}

debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p
}

# need_debian RELEASE: installs a small Debian of that name in the cache, unless it is there.
need_debian() {
  [[ -d $cache/$1/usr ]] && return
  need_packages debootstrap
  say "Installing Debian's $1 in $cache/$1"
  as_root debootstrap --variant=minbase "$1" "$cache/$1" "$(debian_mirror)" >/dev/null
}

# from_trixie PACKAGE PROGRAM: installs what Debian 12 lacks into a small Debian 13, unless it is there.
from_trixie() {
  [[ -x $trixie/usr/bin/$2 ]] && return
  need_debian trixie
  say "Installing Debian 13's $1 in $trixie"
  as_root chroot "$trixie" apt-get update -qq
  as_root chroot "$trixie" apt-get install -y -qq --no-install-recommends "$1" >/dev/null
}

# place_and_route FOLDER ARGUMENT...: runs nextpnr there with clocks.lpf, and logs to nextpnr.log.
# Debian 12 has no nextpnr for the ECP5, so it runs in a small Debian 13.
place_and_route() {
  local work command=(env PLACER="${PLACER:-}" nextpnr-ecp5 "${@:2}"
    --lpf clocks.lpf --lpf-allow-unconstrained --timing-allow-fail)
  if command -v nextpnr-ecp5 >/dev/null; then
    say "Placing and routing; the log is $1/nextpnr.log"
    env -C "$1" "${command[@]}" 2>"$1/nextpnr.log" || true
    return
  fi
  from_trixie nextpnr-ecp5 nextpnr-ecp5
  work=$(mktemp -d -p "$trixie/tmp")
  cp "$1"/* "$work"
  say "Placing and routing; until that ends, the log is $work/nextpnr.log"
  as_root chroot "$trixie" env -C "${work#"$trixie"}" "${command[@]}" 2>"$work/nextpnr.log" || true
  cp "$work"/* "$1"
  rm -rf "$work"
}

project_version() { grep -oP 'IBSCOPE_VERSION \K[\d.]+' cmake/Version.cmake; }

# Prints a line for each front end: its name, and its folder of RTL.
list_front_ends() { cmake -P cmake/ListFrontEnds.cmake; }

# list_rtl OUT [FRONT_END [wide]]: generates into OUT. Sets `rtl` to the arguments with which a tool
# reads that front end's BusEngine, by default the first's, and `top_file` to its top module's file.
list_rtl() {
  local folder list
  folder=$(list_front_ends | awk -v name="${2:-}" '$1 == name || (NR == 1 && !name) { print $2 }')
  [[ $folder ]] || die "there is no front end called $2"
  list=$folder/${3:-sources}.f
  [[ -f $list ]] || die "the front end in $folder has no wide build"
  (cd tools && python3 -B -m specgen ../spec "../$1")
  mapfile -t rtl < <(sed 's|^|rtl/|' rtl/{engine,core}.f && sed "s|^|$folder/|" "$list")
  rtl=(-I. "$1"/rtl/*_pkg.sv "${rtl[@]}" "$1"/rtl/*_registers.sv)
  [[ ! ${3:-} ]] || rtl+=(-DIBSCOPE_BEAT_BYTES=64)
  # shellcheck disable=SC2034
  top_file=$folder/$(grep bus_engine "$list")
}

# The same for the controller, after list_rtl.
list_controller_rtl() {
  mapfile -t rtl < <(sed 's|^|rtl/|' rtl/controller.f)
  rtl=("$1"/soc/soc_pkg.sv "${rtl[@]}" "$1"/soc/*_registers.sv)
}
