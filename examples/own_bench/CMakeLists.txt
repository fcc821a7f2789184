cmake_minimum_required(VERSION 3.25)
project(own_bench CXX)

# In a checkout it needs nothing installed.
include(../../cmake/VerilateEngine.cmake OPTIONAL RESULT_VARIABLE in_checkout)
if(NOT in_checkout)
  find_package(ibscope REQUIRED)
endif()

add_executable(own_bench main.cpp)
ibscope_verilate_engine(own_bench SOURCES bus_probe.sv TOP_MODULE bus_probe VERILATOR_ARGS -Wall)
target_compile_features(own_bench PRIVATE cxx_std_20)
