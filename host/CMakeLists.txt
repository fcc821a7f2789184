# The library that captures and updates. It also builds alone: cmake -S host -B DIR
cmake_minimum_required(VERSION 3.25)
if(NOT PROJECT_NAME STREQUAL ibscope)
  include(../cmake/Version.cmake)
  project(ibscope VERSION ${IBSCOPE_VERSION} LANGUAGES CXX)
  include(../cmake/Project.cmake)
endif()

find_package(fmt REQUIRED)
# All else that it links. cmake/Debian.cmake has the same list as Debian packages.
set(dependencies icu-uc libibmad liblz4 libsodium libusb-1.0 libzstd zlib)
pkg_check_modules(HOST REQUIRED ${dependencies})

# For C++ and C. It links its dependencies by name, so that find_package needs no pkg-config.
file(GLOB sources CONFIGURE_DEPENDS
  c/*.cpp common/*.cpp device/*.cpp protocol/*.cpp trace/*.cpp trigger/*.cpp update/*.cpp usb/*.cpp)
add_library(ibscope STATIC ${sources})
set(include_folders
  ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/kmod/include
  ${PROJECT_SOURCE_DIR}/firmware/include ${IBSCOPE_GENERATED}/include)
target_include_directories(ibscope PUBLIC "$<BUILD_INTERFACE:${include_folders}>")
target_link_libraries(ibscope PUBLIC fmt::fmt PRIVATE ${HOST_LIBRARIES})
target_include_directories(ibscope SYSTEM PRIVATE ${HOST_INCLUDE_DIRS})
target_compile_features(ibscope PUBLIC cxx_std_20)
target_compile_definitions(ibscope PRIVATE IBSCOPE_VERSION="${PROJECT_VERSION}")
ibscope_add_descriptors(ibscope FOLDER host HEADER ibscope/protocol/front_end.hpp
  NAMESPACE protocol FUNCTION host_descriptor)
ibscope_own_code(ibscope)

# The C interface as a shared library. It looks for the simulation's module in its own folder.
add_library(ibscope_c SHARED $<TARGET_OBJECTS:ibscope>)
target_include_directories(ibscope_c PUBLIC "$<BUILD_INTERFACE:${include_folders}>")
target_link_libraries(ibscope_c PRIVATE fmt::fmt ${HOST_LIBRARIES})
target_link_options(ibscope_c PRIVATE
  "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map")
set_target_properties(ibscope_c PROPERTIES OUTPUT_NAME ibscope EXPORT_NAME c SOVERSION 1
  LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)

install(TARGETS ibscope ibscope_c EXPORT ibscope
  LIBRARY COMPONENT library NAMELINK_COMPONENT headers INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
list(TRANSFORM include_folders APPEND /)
install(DIRECTORY ${include_folders} TYPE INCLUDE)
include(${PROJECT_SOURCE_DIR}/cmake/Package.cmake)
