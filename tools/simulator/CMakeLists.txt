# The devices sim and model for libibscope, which loads this module on use.
add_library(ibscope_simulator MODULE module.cpp)
target_link_libraries(ibscope_simulator PRIVATE ibscope_capture)
target_link_options(ibscope_simulator PRIVATE -Wl,--gc-sections
  "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(ibscope_simulator PROPERTIES OUTPUT_NAME ibscope-sim-${PROJECT_VERSION}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
ibscope_own_code(ibscope_simulator)
install(TARGETS ibscope_simulator LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT tools)
