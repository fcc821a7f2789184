find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(IBMAD ibmad REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Each test leaves a JUnit file there, from which tools/skips.py counts what was skipped.
set(reports ${PROJECT_BINARY_DIR}/reports)

if(IBSCOPE_SANITIZE)
  # These spend their time in the Verilated models, which are not instrumented.
  set(test_filter "-*Lockstep.*:*Load.*:*/FullTable.*:BackToBack.*:Soak.*:PowerCutOnRtl.*:Cpu.*:Boot.A*:Usb.Neither*")
  # tools/firmware builds the firmware once, for the ordinary build.
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/build/share ${PROJECT_BINARY_DIR}/share SYMBOLIC)
else()
  set(test_filter *)
endif()

function(ibscope_test_code target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${target} PRIVATE IBSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PUBLIC ibscope_models GTest::gmock)
  ibscope_own_code(${target})
endfunction()

# A GoogleTest program from the files that match the patterns.
function(ibscope_test_program name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  ibscope_test_code(${name})
  # Optimising test bodies costs far more than it saves.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main)
endfunction()

# The same, with one CTest entry for each of its tests. tools/test runs those with the label
# untrusted_input under the sanitizers too.
function(ibscope_test name label)
  ibscope_test_program(${name} ${ARGN})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    TEST_FILTER ${test_filter} XML_OUTPUT_DIR ${reports} PROPERTIES TIMEOUT 600 LABELS ${label})
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
ibscope_test_code(test_support)

file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.cpp)
add_library(conformance OBJECT ${conformance_sources})
ibscope_test_code(conformance)
target_compile_options(conformance PRIVATE -O0)

ibscope_test(host_test untrusted_input host/*.cpp host/*.c analysis/*.cpp fabric/*.cpp sim/*.cpp firmware/*.cpp
  placer/*.cpp)
target_link_libraries(host_test PRIVATE conformance ibscope_analysis ibscope_network ibscope_placer
  ZLIB::ZLIB ${IBMAD})

ibscope_test(rtl_test rtl rtl/*.cpp)
target_link_libraries(rtl_test PRIVATE conformance ibscope_sim_front_ends)

ibscope_test(board_test rtl board/*.cpp)
target_link_libraries(board_test PRIVATE ibscope_board ZLIB::ZLIB)

ibscope_test(capture_test rtl capture/*.cpp)
target_link_libraries(capture_test PRIVATE ibscope_capture)

add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzz.cpp)
target_link_libraries(fuzzer PRIVATE ibscope_updates -fsanitize=fuzzer)

add_subdirectory(cli)

# The rest Verilates models of its own, looks for leaks in the kernel, or measures speed.
if(IBSCOPE_MODELS_FROM OR IBSCOPE_VARIANT_ARGS)
  return()
endif()

add_subdirectory(cells)
add_subdirectory(tops)

# These run in tools/vm, where tests/cli/test_vm_driver.py and test_vm_usb.py start them.
ibscope_test_program(guest_test guest/*.cpp)
ibscope_test_program(usb_guest_test usb_guest/*.cpp guest/card.cpp)
foreach(program guest_test usb_guest_test)
  target_link_libraries(${program} PRIVATE conformance nlohmann_json::nlohmann_json)
endforeach()

foreach(bench sim_bench model_bench ring_bench controller_bench)
  add_executable(${bench} bench/${bench}.cpp)
  target_link_libraries(${bench} PRIVATE ibscope_board)
  ibscope_own_code(${bench})
endforeach()
