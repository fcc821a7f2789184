find_package(CLI11 REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT IBSCOPE_SIM)
  list(FILTER sources EXCLUDE REGEX "/bridge.cpp$")
endif()
add_executable(ibscope_cli ${sources})
set_target_properties(ibscope_cli PROPERTIES OUTPUT_NAME ibscope)
target_include_directories(ibscope_cli PRIVATE .)
target_compile_definitions(ibscope_cli PRIVATE IBSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ibscope_cli PRIVATE ibscope_network ibscope_pod ibscope_analysis ibscope_page
  CLI11::CLI11 PkgConfig::HTTPLIB PkgConfig::EDIT PkgConfig::LUA)
if(TARGET ibscope_mpi)
  add_dependencies(ibscope_cli ibscope_mpi)
endif()
if(IBSCOPE_SIM)
  target_compile_definitions(ibscope_cli PRIVATE IBSCOPE_SIM)
  target_link_libraries(ibscope_cli PRIVATE ibscope_qemu)
endif()
ibscope_own_code(ibscope_cli)
install(TARGETS ibscope_cli COMPONENT tools)

install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"$<TARGET_FILE:ibscope_cli>\"
  --man-pages \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_MANDIR}/man1\")"
  COMPONENT tools)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ibscope
  COMPONENT tools)
