# What users need to put the engine into their own designs. It is gathered in share/ibscope of the
# build folder, where the program finds the ready probes, and is installed from there.
set(share ${PROJECT_BINARY_DIR}/share/ibscope)

ibscope_bus_engine_sources(ip_sources ${probe_RTL}/sources.f)
add_custom_command(OUTPUT ${share}/rtl/ibscope.f
  COMMAND ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tools/ip_package.py ${share}/rtl
    ${PROJECT_VERSION} ${ip_sources}
  DEPENDS ${ip_sources} ${PROJECT_SOURCE_DIR}/tools/ip_package.py
    ${PROJECT_SOURCE_DIR}/rtl/core/board_ports.svh ${PROJECT_SOURCE_DIR}/rtl/probe/probe.sdc)
add_custom_target(ibscope_ip_package ALL DEPENDS ${share}/rtl/ibscope.f)

file(GLOB ready_probes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sim/probe/ready/*.toml)
foreach(file ${ready_probes})
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${share}/probes/${name} COPYONLY)
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/host/cocotb/ibscope_cocotb.py ${share}/cocotb/ibscope_cocotb.py
  COPYONLY)

# The module `engine` alone, with its names as they are.
ibscope_read_file_lists(engine ${PROJECT_SOURCE_DIR}/rtl/engine.f)
list(PREPEND engine ${IBSCOPE_GENERATED}/rtl/hw_pkg.sv)
foreach(block match recorder sequencer)
  list(APPEND engine ${IBSCOPE_GENERATED}/rtl/${block}_registers.sv)
endforeach()
install(FILES ${engine} DESTINATION share/ibscope/engine COMPONENT tools)
list(TRANSFORM engine REPLACE ".*/(.*)" "\\1\n")
file(WRITE ${share}/engine/engine.f ${engine})
