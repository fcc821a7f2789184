# What the whole project and the host library alone both need, straight after project().
# The host library's project is in a subfolder, but paths in these files count from the top.
get_filename_component(PROJECT_SOURCE_DIR ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME headers)
include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/Compiler.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Generate.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/FrontEnds.cmake)
