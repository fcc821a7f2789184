cmake_minimum_required(VERSION 3.25)
project(ibscope VERSION 0.1.0 LANGUAGES C CXX)

option(IBSCOPE_TESTS "Build the tests and benchmarks" ON)
option(IBSCOPE_SIM "Build the Verilated engine and all that needs it" ON)
option(IBSCOPE_SANITIZE "Build with ASan and UBSan" OFF)
option(IBSCOPE_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Generate.cmake)

add_subdirectory(host)
add_subdirectory(tools/cli)
if(IBSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
