find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(UNPACKERS REQUIRED libzstd liblz4)

# By name, so that the installed package needs no pkg-config.
set(other_libraries ${IBMAD_LIBRARIES} ${SODIUM_LIBRARIES} ${LIBUSB_LIBRARIES}
  ${UNPACKERS_LIBRARIES})

# The capture library, for C++ and C.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/host/(analysis|fabric|rdma)/")
add_library(ibscope STATIC ${sources})
set(include_folders
  ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/kmod/include
  ${PROJECT_SOURCE_DIR}/firmware/include ${IBSCOPE_GENERATED}/include)
target_include_directories(ibscope PUBLIC "$<BUILD_INTERFACE:${include_folders}>")
target_link_libraries(ibscope PUBLIC fmt::fmt PRIVATE ZLIB::ZLIB ${other_libraries})
target_include_directories(ibscope SYSTEM PRIVATE ${LIBUSB_INCLUDE_DIRS})
target_compile_features(ibscope PUBLIC cxx_std_20)
target_compile_options(ibscope PRIVATE -fPIC -fno-semantic-interposition)
target_compile_definitions(ibscope PRIVATE IBSCOPE_VERSION="${PROJECT_VERSION}")
ibscope_own_code(ibscope)

# The C interface as a shared library.
add_library(ibscope_c SHARED $<TARGET_OBJECTS:ibscope>)
target_include_directories(ibscope_c PUBLIC "$<BUILD_INTERFACE:${include_folders}>")
target_link_libraries(ibscope_c PRIVATE fmt::fmt ZLIB::ZLIB ${other_libraries})
target_link_options(ibscope_c PRIVATE
  "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map")
set_target_properties(ibscope_c PROPERTIES OUTPUT_NAME ibscope EXPORT_NAME c SOVERSION 1
  LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Fabrics and their plans.
pkg_check_modules(NETDISC REQUIRED IMPORTED_TARGET libibnetdisc)
file(GLOB fabric_sources CONFIGURE_DEPENDS fabric/*.cpp)
add_library(ibscope_fabric STATIC ${fabric_sources})
target_include_directories(ibscope_fabric PUBLIC .)
target_link_libraries(ibscope_fabric PUBLIC ibscope PRIVATE PkgConfig::NETDISC)
ibscope_own_code(ibscope_fabric)

# Levels, reports and scripts. It is for our own tools, and is not installed.
find_package(nlohmann_json REQUIRED)
# In Lua's C++ build, an error is an exception, so destructors run.
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET GLOBAL lua5.4-c++)
file(GLOB_RECURSE analysis_sources CONFIGURE_DEPENDS analysis/*.cpp)
add_library(ibscope_analysis STATIC ${analysis_sources})
target_include_directories(ibscope_analysis PUBLIC .)
target_link_libraries(ibscope_analysis PUBLIC ibscope_fabric nlohmann_json::nlohmann_json PRIVATE PkgConfig::LUA)
ibscope_own_code(ibscope_analysis)

# The exerciser's objects, and its backends for real adapters. It is not installed either.
pkg_check_modules(VERBS REQUIRED IMPORTED_TARGET libibverbs librdmacm)
find_library(DAT_LIBRARY dat2 REQUIRED)
file(GLOB rdma_sources CONFIGURE_DEPENDS rdma/*.cpp)
add_library(ibscope_rdma STATIC ${rdma_sources})
target_include_directories(ibscope_rdma PUBLIC .)
target_link_libraries(ibscope_rdma PUBLIC ibscope nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::VERBS ${DAT_LIBRARY} ${CMAKE_DL_LIBS})
ibscope_own_code(ibscope_rdma)

pkg_check_modules(MPI IMPORTED_TARGET mpi-c)
if(MPI_FOUND)
  add_library(ibscope_mpi MODULE ${CMAKE_CURRENT_SOURCE_DIR}/rdma/mpi/ranks.cpp)
  target_include_directories(ibscope_mpi PRIVATE .)
  target_compile_definitions(ibscope_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(ibscope_mpi PRIVATE PkgConfig::MPI)
  set_target_properties(ibscope_mpi PROPERTIES PREFIX "" OUTPUT_NAME mpi
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ibscope)
  ibscope_own_code(ibscope_mpi)
  install(TARGETS ibscope_mpi DESTINATION lib/ibscope COMPONENT tools)
endif()

install(TARGETS ibscope ibscope_c EXPORT ibscope
  LIBRARY COMPONENT library NAMELINK_COMPONENT headers INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
list(TRANSFORM include_folders APPEND /)
install(DIRECTORY ${include_folders} TYPE INCLUDE)
include(${PROJECT_SOURCE_DIR}/cmake/Package.cmake)
