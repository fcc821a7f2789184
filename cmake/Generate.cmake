# Runs tools/specgen while configuring, because Verilator reads its output then.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

set(IBSCOPE_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/spec/*.toml ${PROJECT_SOURCE_DIR}/tools/specgen/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator_inputs})
execute_process(
  COMMAND ${Python3_EXECUTABLE} -B -m specgen ${PROJECT_SOURCE_DIR}/spec ${IBSCOPE_GENERATED}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools
  COMMAND_ERROR_IS_FATAL ANY)
