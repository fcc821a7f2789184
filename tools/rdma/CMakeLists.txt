# The exerciser's objects, and its backends for real adapters.
pkg_check_modules(VERBS REQUIRED IMPORTED_TARGET libibverbs librdmacm)
find_library(DAT_LIBRARY dat2 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_rdma STATIC ${sources})
target_include_directories(ibscope_rdma PUBLIC ..)
target_link_libraries(ibscope_rdma PUBLIC ibscope nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::VERBS ${DAT_LIBRARY} ${CMAKE_DL_LIBS})
ibscope_own_code(ibscope_rdma)

# Simulated channel adapters: the backend `model`.
file(GLOB sources CONFIGURE_DEPENDS network/*.cpp)
add_library(ibscope_network STATIC ${sources})
target_link_libraries(ibscope_network PUBLIC ibscope_models ibscope_rdma)
ibscope_own_code(ibscope_network)

pkg_check_modules(MPI IMPORTED_TARGET mpi-c)
if(MPI_FOUND)
  add_library(ibscope_mpi MODULE ${CMAKE_CURRENT_SOURCE_DIR}/mpi/ranks.cpp)
  target_include_directories(ibscope_mpi PRIVATE ..)
  target_compile_definitions(ibscope_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(ibscope_mpi PRIVATE PkgConfig::MPI)
  set_target_properties(ibscope_mpi PROPERTIES PREFIX "" OUTPUT_NAME mpi
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ibscope)
  ibscope_own_code(ibscope_mpi)
  install(TARGETS ibscope_mpi DESTINATION lib/ibscope COMPONENT tools)
endif()
