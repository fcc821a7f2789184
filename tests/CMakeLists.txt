find_package(GTest REQUIRED)
include(GoogleTest)

# ibscope_test(NAME SOURCES ... LIBRARIES ...): a GoogleTest program, one CTest entry per test.
function(ibscope_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE IBSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test bodies costs far more than it saves.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  ibscope_warnings(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS host/*.cpp)
ibscope_test(host_test SOURCES ${host_sources} LIBRARIES ibscope)

add_subdirectory(cli)
