# `cpack` in the build folder makes one Debian package for each install component.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ibscope project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "open InfiniBand protocol analyzer")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

function(ibscope_package component name section description)
  string(TOUPPER ${component} key)
  set(CPACK_DEBIAN_${key}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(CPACK_DEBIAN_${key}_PACKAGE_SECTION ${section} PARENT_SCOPE)
  set(CPACK_DEBIAN_${key}_DESCRIPTION ${description} PARENT_SCOPE)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/${name} RENAME copyright
    COMPONENT ${component})
endfunction()

ibscope_package(tools ibscope net "The ibscope command, with the simulated analyzer and the viewer.")
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS gcab)
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS "fwupd, gtkwave, ibutils, ibscope-dkms, openmpi-bin, wireshark")
set(CPACK_DEBIAN_TOOLS_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/kmod/dist/tools/postinst)

ibscope_package(library libibscope1 libs "The shared library for capturing from C.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SUGGESTS ibscope)

ibscope_package(headers libibscope-dev libdevel "Headers, the static C++ library and build files.")
set(CPACK_DEBIAN_HEADERS_PACKAGE_DEPENDS "libibscope1 (= ${PROJECT_VERSION}), libfmt-dev, \
libicu-dev, libibmad-dev, liblz4-dev, libsodium-dev, libusb-1.0-0-dev, libzstd-dev, zlib1g-dev")

ibscope_package(driver ibscope-dkms kernel "The source of the PCI driver, for DKMS.")
set(CPACK_DEBIAN_DRIVER_PACKAGE_ARCHITECTURE all)
set(CPACK_DEBIAN_DRIVER_PACKAGE_DEPENDS dkms)
set(CPACK_DEBIAN_DRIVER_PACKAGE_RECOMMENDS ibscope)
foreach(script postinst prerm)
  configure_file(kmod/dist/driver/${script}.in driver/${script} @ONLY)
  list(APPEND CPACK_DEBIAN_DRIVER_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/driver/${script})
endforeach()

ibscope_package(python python3-ibscope python "The Python package for capturing and reading traces.")
set(CPACK_DEBIAN_PYTHON_PACKAGE_ARCHITECTURE all)
set(CPACK_DEBIAN_PYTHON_PACKAGE_DEPENDS
  "libibscope1 (= ${PROJECT_VERSION}), python3 (>= 3.11), python3-cffi-backend, python3-numpy")
set(CPACK_DEBIAN_PYTHON_PACKAGE_SUGGESTS ibscope)

ibscope_package(guest ibscope-vm devel "A QEMU guest with a simulated card or USB analyzer.")
set(CPACK_DEBIAN_GUEST_PACKAGE_ARCHITECTURE all)
set(CPACK_DEBIAN_GUEST_PACKAGE_DEPENDS "ibscope (= ${PROJECT_VERSION}), python3 (>= 3.11), \
qemu-system-x86, linux-headers-amd64, make, kmod, cpio, iproute2")

include(CPack)
