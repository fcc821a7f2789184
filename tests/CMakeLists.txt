find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(IBMAD ibmad REQUIRED)
include(GoogleTest)

function(ibscope_test_code target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${target} PRIVATE IBSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PUBLIC ibscope_models GTest::gmock)
  ibscope_own_code(${target})
endfunction()

# A GoogleTest program from the files that match the patterns, with one CTest entry per test.
function(ibscope_test name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  ibscope_test_code(${name})
  # Optimising test bodies costs far more than it saves.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
ibscope_test_code(test_support)

file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.cpp)
add_library(conformance OBJECT ${conformance_sources})
ibscope_test_code(conformance)
target_compile_options(conformance PRIVATE -O0)

ibscope_test(host_test host/*.cpp host/*.c analysis/*.cpp sim/*.cpp firmware/*.cpp placer/*.cpp)
target_link_libraries(host_test PRIVATE conformance ibscope_analysis ibscope_network ibscope_placer ZLIB::ZLIB ${IBMAD})

add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzz.cpp)
target_link_libraries(fuzzer PRIVATE ibscope_models ibscope_analysis -fsanitize=fuzzer)
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(IBSCOPE_SIM)
  ibscope_test(rtl_test rtl/*.cpp)
  target_link_libraries(rtl_test PRIVATE conformance ibscope_bench)

  ibscope_test(board_test board/*.cpp)
  target_link_libraries(board_test PRIVATE ibscope_board)

  # It runs in tools/vm --usb, where tests/cli/test_vm_usb.py starts it.
  add_executable(usb_guest_test usb_guest/usb_test.cpp guest/card.cpp)
  ibscope_test_code(usb_guest_test)
  target_compile_options(usb_guest_test PRIVATE -O0)
  target_link_libraries(usb_guest_test PRIVATE conformance test_support GTest::gtest_main
    nlohmann_json::nlohmann_json)
  set_target_properties(usb_guest_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  # It runs in tools/vm, where tests/cli/test_vm_driver.py starts it.
  file(GLOB guest_sources CONFIGURE_DEPENDS guest/*.cpp)
  add_executable(guest_test ${guest_sources})
  ibscope_test_code(guest_test)
  target_compile_options(guest_test PRIVATE -O0)
  target_link_libraries(guest_test PRIVATE conformance test_support nlohmann_json::nlohmann_json)
  set_target_properties(guest_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  if(TARGET ibscope_bench_variant)
    add_executable(rtl_variant_test $<TARGET_OBJECTS:rtl_test>)
    target_link_libraries(rtl_variant_test PRIVATE conformance test_support ibscope_bench_variant GTest::gtest_main)
    set_target_properties(rtl_variant_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()

  foreach(bench sim_bench model_bench ring_bench controller_bench)
    add_executable(${bench} bench/${bench}.cpp)
    target_link_libraries(${bench} PRIVATE ibscope_board)
    set_target_properties(${bench} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    ibscope_own_code(${bench})
  endforeach()
endif()

add_subdirectory(cli)
