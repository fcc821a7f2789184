find_package(CLI11 REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)

file(GLOB sources CONFIGURE_DEPENDS *.cpp fabric/*.cpp shell/*.cpp traces/*.cpp update/*.cpp
  view/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(ibscope_commands STATIC ${sources})
target_include_directories(ibscope_commands PUBLIC .)
target_compile_definitions(ibscope_commands PRIVATE IBSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ibscope_commands PUBLIC ibscope_capture PRIVATE ibscope_network
  ibscope_script_models ibscope_qemu ibscope_page ibscope_updates
  CLI11::CLI11 PkgConfig::HTTPLIB PkgConfig::EDIT PkgConfig::LUA)
ibscope_add_descriptors(ibscope_commands FOLDER tools/cli HEADER front_end_hooks.hpp NAMESPACE cli
  FUNCTION cli_descriptor)
ibscope_own_code(ibscope_commands)

add_library(ibscope_main OBJECT main.cpp)
target_link_libraries(ibscope_main PUBLIC ibscope_commands)
ibscope_own_code(ibscope_main)

add_executable(ibscope_cli)
target_link_libraries(ibscope_cli PRIVATE ibscope_main)
set_target_properties(ibscope_cli PROPERTIES OUTPUT_NAME ibscope)
if(TARGET ibscope_ip_package)
  add_dependencies(ibscope_cli ibscope_ip_package)
endif()

# build/tests/ibscope is the same program, with the tests' front ends too.
if(IBSCOPE_TESTS)
  add_executable(ibscope_test_cli)
  target_link_libraries(ibscope_test_cli PRIVATE ibscope_main)
  foreach(library ibscope ibscope_analysis ibscope_sim_front_ends ibscope_commands)
    target_link_libraries(ibscope_test_cli PRIVATE ${library}_with_test_front_ends)
  endforeach()
  set_target_properties(ibscope_test_cli PROPERTIES OUTPUT_NAME ibscope
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()

install(TARGETS ibscope_cli COMPONENT tools)

install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"$<TARGET_FILE:ibscope_cli>\"
  --man-pages \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_MANDIR}/man1\")"
  COMPONENT tools)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"$<TARGET_FILE:ibscope_cli>\"
  dissector -o \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/ibscope/upli.lua\")" COMPONENT tools)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ibscope
  COMPONENT tools)
