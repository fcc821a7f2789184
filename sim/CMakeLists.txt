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

if(IBSCOPE_SIM)
  add_subdirectory(bench)
  add_subdirectory(board)
  add_subdirectory(qemu)
endif()
