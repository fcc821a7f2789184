# For a bench of your own, in any CMake project. find_package(ibscope) includes this file, and it can
# be included from a checkout too.
#
#   add_executable(my_bench main.cpp)
#   ibscope_verilate_engine(my_bench SOURCES my_top.sv TOP_MODULE my_top)
#
# It adds the module `engine` (match, merge, sequencer, recorder) and passes its other arguments
# on to verilate().
function(ibscope_verilate_engine target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "TOP_MODULE" "SOURCES;VERILATOR_ARGS")
  find_package(verilator REQUIRED)
  if(IBSCOPE_SHARE_DIR)
    file(STRINGS ${IBSCOPE_SHARE_DIR}/engine/engine.f engine)
    list(TRANSFORM engine PREPEND ${IBSCOPE_SHARE_DIR}/engine/)
    target_link_libraries(${target} PRIVATE ibscope::ibscope)
  else()
    find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
    get_filename_component(root ${CMAKE_CURRENT_FUNCTION_LIST_DIR} DIRECTORY)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/ibscope_generated)
    execute_process(COMMAND ${Python3_EXECUTABLE} -B -m specgen ${root}/spec ${generated}
      WORKING_DIRECTORY ${root}/tools COMMAND_ERROR_IS_FATAL ANY)
    file(STRINGS ${root}/rtl/engine.f engine)
    list(TRANSFORM engine PREPEND ${root}/rtl/)
    set(registers match_registers.sv recorder_registers.sv sequencer_registers.sv)
    list(TRANSFORM registers PREPEND ${generated}/rtl/)
    set(engine ${generated}/rtl/hw_pkg.sv ${engine} ${registers})
    target_include_directories(${target} PRIVATE ${generated}/include)
  endif()
  verilate(${target} ${ARG_UNPARSED_ARGUMENTS}
    SOURCES ${engine} ${ARG_SOURCES}
    TOP_MODULE ${ARG_TOP_MODULE}
    PREFIX V${ARG_TOP_MODULE}
    VERILATOR_ARGS ${ARG_VERILATOR_ARGS})
endfunction()
