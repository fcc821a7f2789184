# For a bench of your own, in any CMake project:
#
#   include(<ibscope>/cmake/VerilateEngine.cmake)
#   add_executable(my_bench main.cpp)
#   ibscope_verilate_engine(my_bench SOURCES my_top.sv TOP_MODULE my_top)
#
# It adds the module `engine` (match, merge, sequencer, recorder) and passes its other arguments
# on to verilate().
find_package(verilator REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

function(ibscope_verilate_engine target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "TOP_MODULE" "SOURCES;VERILATOR_ARGS")
  get_filename_component(root ${CMAKE_CURRENT_FUNCTION_LIST_DIR} DIRECTORY)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/ibscope_generated)
  execute_process(COMMAND ${Python3_EXECUTABLE} -B -m specgen ${root}/spec ${generated}
    WORKING_DIRECTORY ${root}/tools COMMAND_ERROR_IS_FATAL ANY)
  file(STRINGS ${root}/rtl/engine.f engine)
  list(TRANSFORM engine PREPEND ${root}/rtl/)
  set(registers match_registers.sv recorder_registers.sv sequencer_registers.sv)
  list(TRANSFORM registers PREPEND ${generated}/rtl/)
  verilate(${target} ${ARG_UNPARSED_ARGUMENTS}
    SOURCES ${generated}/rtl/hw_pkg.sv ${engine} ${registers} ${ARG_SOURCES}
    TOP_MODULE ${ARG_TOP_MODULE}
    PREFIX V${ARG_TOP_MODULE}
    VERILATOR_ARGS ${ARG_VERILATOR_ARGS})
  target_include_directories(${target} PRIVATE ${generated}/include)
endfunction()
