# Traffic and link models, which need neither Verilator nor SystemC.
file(GLOB model_sources CONFIGURE_DEPENDS link/*.cpp traffic/*.cpp)
add_library(ibscope_models STATIC ${model_sources})
target_include_directories(ibscope_models PUBLIC .)
target_link_libraries(ibscope_models PUBLIC ibscope)
ibscope_warnings(ibscope_models)

if(NOT IBSCOPE_SIM)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET systemc)

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_library(ibscope_bench STATIC ${bench_sources})
target_link_libraries(ibscope_bench PUBLIC ibscope_models ibscope_engine PkgConfig::SYSTEMC)
# Debian builds SystemC as C++17, and the library checks that its users claim the same.
target_compile_definitions(ibscope_bench PUBLIC SC_CPLUSPLUS=201703L)
ibscope_warnings(ibscope_bench)
