# tests/cli/probe_player.py builds this against an install.
cmake_minimum_required(VERSION 3.25)
project(player CXX)
find_package(ibscope REQUIRED)

add_executable(player player.cpp)
if(WIDE)
  # With the least capacities, which are the quickest to build.
  set(form OPT_FAST -O0 VERILATOR_ARGS -DIBSCOPE_BEAT_BYTES=64 -GTDATA_BITS=512 -GTKEEP_BITS=64
    -GComparators=4 -GGates=4 -GTerms=4 -GEvents=4 -GStates=4 -GKeys=0)
else()
  set(form OPT_FAST -O1 GENERATE_ARGS --small VERILATOR_ARGS -GTDATA_BITS=64 -GTKEEP_BITS=8)
endif()
ibscope_verilate_probe(player PROBE player.toml TOP_MODULE player_probe ${form}
  -Wall --assert -DIBSCOPE_ASSERTIONS -GClockPeriodPs=10000 -GQueueDepth=64
  -GID_BITS=5 -GADDR_LEFT=41 -GADDR_RIGHT=2 -GREADY_BITS=0 -GUSER_BITS=0)
