# tests/cli/test_probe_top.py builds this against an install.
cmake_minimum_required(VERSION 3.25)
project(player CXX)
find_package(ibscope REQUIRED)

add_executable(player player.cpp)
ibscope_verilate_probe(player PROBE player.toml GENERATE_ARGS --small TOP_MODULE player_probe
  OPT_FAST -O1 VERILATOR_ARGS -Wall --assert -DIBSCOPE_ASSERTIONS
    -GClockPeriodPs=10000 -GQueueDepth=64
    -GID_BITS=5 -GADDR_LEFT=41 -GADDR_RIGHT=2
    -GREADY_BITS=0 -GUSER_BITS=0 -GTDATA_BITS=64 -GTKEEP_BITS=8)
