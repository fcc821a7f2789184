# Only the kernel's own build system compiles the module. This installs a tree for DKMS.
set(tree src/ibscope-${PROJECT_VERSION})
file(GLOB sources CONFIGURE_DEPENDS *.c *.h)
file(GLOB headers CONFIGURE_DEPENDS include/ibscope/*.h ${IBSCOPE_GENERATED}/include/ibscope/*.h)
configure_file(dist/dkms.conf.in dkms.conf @ONLY)
install(FILES ${sources} Kbuild ${CMAKE_CURRENT_BINARY_DIR}/dkms.conf DESTINATION ${tree}
  COMPONENT driver)
install(FILES ${headers} DESTINATION ${tree}/include/ibscope COMPONENT driver)
install(FILES dist/70-ibscope.rules DESTINATION lib/udev/rules.d COMPONENT tools)
install(FILES dist/ibscope.quirk DESTINATION share/fwupd/quirks.d COMPONENT tools)
install(FILES dist/sysusers.conf DESTINATION lib/sysusers.d RENAME ibscope.conf COMPONENT tools)
