add_subdirectory(waves)

# Traffic, link, flash and reference models, and the firmware's update library,
# which need neither Verilator nor SystemC.
file(GLOB model_sources CONFIGURE_DEPENDS flash/*.cpp link/*.cpp model/*.cpp traffic/*.cpp
  ${PROJECT_SOURCE_DIR}/firmware/update/*.c)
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

# The front ends' descriptors, with the rest of sim/NAME.
find_package(nlohmann_json REQUIRED)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET GLOBAL tomlplusplus)
file(GLOB front_end_sources CONFIGURE_DEPENDS front_end.cpp feed/*.cpp source/*.cpp)
add_library(ibscope_sim_front_ends STATIC ${front_end_sources})
target_link_libraries(ibscope_sim_front_ends PUBLIC ibscope_models nlohmann_json::nlohmann_json
  PkgConfig::TOML ibscope_bench ibscope_rtl_feed)
ibscope_add_descriptors(ibscope_sim_front_ends FOLDER sim HEADER front_end.hpp NAMESPACE sim
  FUNCTION sim_descriptor)
ibscope_own_code(ibscope_sim_front_ends)
foreach(name ${IBSCOPE_TEST_FRONT_ENDS})
  target_include_directories(ibscope_sim_front_ends_with_test_front_ends PRIVATE ${${name}_ROOT}/sim)
  target_link_libraries(ibscope_sim_front_ends_with_test_front_ends PUBLIC
    ibscope_bench_${name})
endforeach()

# A front end whose scripts drive a model of its own adds that here, in sim/NAME/CMakeLists.txt.
add_library(ibscope_script_models INTERFACE)
foreach(name ${IBSCOPE_FRONT_ENDS})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/CMakeLists.txt)
    add_subdirectory(${name})
  endif()
endforeach()

add_subdirectory(bench)
add_subdirectory(board)
add_subdirectory(qemu)
