cmake_minimum_required(VERSION 3.25)
project(axi_probe CXX)
find_package(ibscope REQUIRED)

option(SMALL "Take the probe's small form" OFF)
if(SMALL)
  set(generate_args --small)
  set(verilator_args -DSMALL)
endif()

add_executable(axi_probe main.cpp)
ibscope_verilate_probe(axi_probe
  PROBE bus.toml GENERATE_ARGS --replay waves.vcd ${generate_args}
  SOURCES axi_system.sv system_with_probe.sv TOP_MODULE system_with_probe
  INCLUDE_DIRS ${CMAKE_CURRENT_SOURCE_DIR} VERILATOR_ARGS ${verilator_args})
