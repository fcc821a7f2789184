find_package(CLI11 REQUIRED)

add_executable(ibscope_cli
  command_line.cpp
  main.cpp
)
set_target_properties(ibscope_cli PROPERTIES OUTPUT_NAME ibscope)
target_compile_definitions(ibscope_cli PRIVATE IBSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ibscope_cli PRIVATE CLI11::CLI11
  ibscope
)
ibscope_warnings(ibscope_cli)
install(TARGETS ibscope_cli)
