# Recording, exporting, listing devices and testing triggers, for the command line, the viewer and
# the shell.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_capture STATIC ${sources})
target_compile_definitions(ibscope_capture PRIVATE IBSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ibscope_capture PUBLIC ibscope_analysis ibscope_sim_front_ends)
ibscope_own_code(ibscope_capture)
