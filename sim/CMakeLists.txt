add_subdirectory(waves)

# Traffic, link, flash and reference models, and the firmware's update library,
# which need neither Verilator nor SystemC.
file(GLOB model_sources CONFIGURE_DEPENDS flash/*.cpp link/*.cpp model/*.cpp traffic/*.cpp
  ualink/*.cpp ${PROJECT_SOURCE_DIR}/firmware/update/*.c)
add_library(ibscope_models STATIC ${model_sources})
target_include_directories(ibscope_models PUBLIC . ${PROJECT_SOURCE_DIR}/firmware)
target_link_libraries(ibscope_models PUBLIC ibscope ibscope_waves PkgConfig::SODIUM)
target_compile_options(ibscope_models PRIVATE -O3)
ibscope_own_code(ibscope_models)

pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET systemc)
add_library(ibscope_kernel STATIC kernel/kernel.cpp)
target_include_directories(ibscope_kernel PUBLIC .)
target_link_libraries(ibscope_kernel PUBLIC PkgConfig::SYSTEMC)
# Debian builds SystemC as C++17, and the library checks that its users claim the same.
target_compile_definitions(ibscope_kernel PUBLIC SC_CPLUSPLUS=201703L)
ibscope_own_code(ibscope_kernel)

file(GLOB pod_sources CONFIGURE_DEPENDS ualink/pod/*.cpp)
add_library(ibscope_pod STATIC ${pod_sources})
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(ibscope_pod PUBLIC ibscope_models nlohmann_json::nlohmann_json
  PRIVATE ibscope_kernel ZLIB::ZLIB)
ibscope_own_code(ibscope_pod)

if(NOT IBSCOPE_SIM)
  return()
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
function(add_bench target engine)
  add_library(${target} STATIC ${bench_sources})
  target_link_libraries(${target} PUBLIC ibscope_models ibscope_kernel ibscope_engine_small
    ibscope_engine_upli ${engine})
  ibscope_own_code(${target})
endfunction()

add_bench(ibscope_bench ibscope_engine)

file(GLOB board_sources CONFIGURE_DEPENDS board/*.cpp)
add_library(ibscope_board STATIC ${board_sources})
target_link_libraries(ibscope_board PUBLIC ibscope_controller ibscope_bench)
ibscope_own_code(ibscope_board)

pkg_check_modules(USBREDIR REQUIRED IMPORTED_TARGET libusbredirparser-0.5)
file(GLOB qemu_sources CONFIGURE_DEPENDS qemu/*.cpp)
add_library(ibscope_qemu STATIC ${qemu_sources})
target_link_libraries(ibscope_qemu PUBLIC ibscope_board PkgConfig::USBREDIR)
ibscope_own_code(ibscope_qemu)

if(TARGET ibscope_engine_variant)
  add_bench(ibscope_bench_variant ibscope_engine_variant)
  if("--coverage-line" IN_LIST IBSCOPE_VARIANT_ARGS)
    set_property(SOURCE bench/engine_model.cpp PROPERTY COMPILE_DEFINITIONS
      $<$<STREQUAL:$<TARGET_PROPERTY:NAME>,ibscope_bench_variant>:IBSCOPE_COVERAGE>)
  endif()
endif()
