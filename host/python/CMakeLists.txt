# The Python package. In the build folder it lies beside the library, as it does when installed.
set(folder lib/python3/dist-packages)
set(package ${PROJECT_BINARY_DIR}/${folder}/ibscope)
file(GLOB sources CONFIGURE_DEPENDS ibscope/*.py ibscope/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  configure_file(${source} ${package}/ COPYONLY)
endforeach()
configure_file(pyproject.toml.in ${PROJECT_BINARY_DIR}/python/pyproject.toml @ONLY)

set(headers ${IBSCOPE_GENERATED}/include/ibscope/hw.h ${PROJECT_SOURCE_DIR}/host/include/ibscope/ibscope.h)
# Debian's packages are for its own Python, whatever else is on the path.
add_custom_command(OUTPUT ${package}/_ffi.py
  COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/make_ffi.py ${headers} ${package}/_ffi.py
  DEPENDS make_ffi.py ${headers})
add_custom_target(ibscope_python ALL DEPENDS ${package}/_ffi.py ibscope_c)
install(FILES ${sources} ${package}/_ffi.py DESTINATION ${folder}/ibscope COMPONENT python)
