# What other builds need to find the installed library. No file names the prefix, so it can move.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ibscope)
install(EXPORT ibscope NAMESPACE ibscope:: FILE ibscope-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(ibscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH package_to_share ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/ibscope
  ${CMAKE_INSTALL_FULL_DATADIR}/ibscope)
configure_file(${CMAKE_CURRENT_LIST_DIR}/ibscope-config.cmake.in ibscope-config.cmake @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ibscope-config.cmake
  ${CMAKE_CURRENT_LIST_DIR}/VerilateEngine.cmake ${CMAKE_CURRENT_LIST_DIR}/VerilateProbe.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/ibscope-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN dependencies " " requires)
list(JOIN HOST_LDFLAGS " " private_libs)
foreach(name ibscope ibscope++)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
