# For a Verilator bench with a probe in it, after find_package(ibscope):
#
#   add_executable(my_bench main.cpp)
#   ibscope_verilate_probe(my_bench PROBE bus.toml SOURCES my_top.sv TOP_MODULE my_top)
#
# It runs `ibscope probe generate PROBE`, with the flags that follow GENERATE_ARGS. It adds that top
# and ibscope's RTL to the sources, links the host library, and passes its other arguments on to
# verilate(). Without PROBE, the generated top must be among the sources.
function(ibscope_verilate_probe target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "PROBE;TOP_MODULE" "GENERATE_ARGS;SOURCES;VERILATOR_ARGS")
  find_package(verilator REQUIRED)
  file(STRINGS ${IBSCOPE_SHARE_DIR}/rtl/ibscope.f rtl)
  list(TRANSFORM rtl PREPEND ${IBSCOPE_SHARE_DIR}/rtl/)
  if(ARG_PROBE)
    find_program(IBSCOPE_PROGRAM ibscope HINTS ${IBSCOPE_SHARE_DIR}/../../bin REQUIRED)
    get_filename_component(name ${ARG_PROBE} NAME_WE)
    set(top ${CMAKE_CURRENT_BINARY_DIR}/${target}_probe/${name}_probe.sv)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${target}_probe)
    execute_process(COMMAND ${IBSCOPE_PROGRAM} probe generate ${ARG_PROBE} ${ARG_GENERATE_ARGS}
      -o ${top} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARG_PROBE})
    list(APPEND rtl ${top})
  endif()
  verilate(${target} ${ARG_UNPARSED_ARGUMENTS}
    SOURCES ${rtl} ${ARG_SOURCES}
    TOP_MODULE ${ARG_TOP_MODULE}
    PREFIX V${ARG_TOP_MODULE}
    VERILATOR_ARGS ${ARG_VERILATOR_ARGS})
  target_link_libraries(${target} PRIVATE ibscope::ibscope)
endfunction()
