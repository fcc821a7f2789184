# The exerciser's objects, on any backend.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_rdma STATIC ${sources})
set_target_properties(ibscope_rdma PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(ibscope_rdma PUBLIC ..)
target_link_libraries(ibscope_rdma PUBLIC ibscope nlohmann_json::nlohmann_json
  PRIVATE ${CMAKE_DL_LIBS})
ibscope_own_code(ibscope_rdma)

# Simulated channel adapters: the backend `model`.
file(GLOB sources CONFIGURE_DEPENDS network/*.cpp)
add_library(ibscope_network STATIC ${sources})
target_link_libraries(ibscope_network PUBLIC ibscope_models ibscope_rdma)
ibscope_own_code(ibscope_network)

# Builds the folder NAME as a module that is loaded on use; see module.hpp.
function(add_module name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(ibscope_${name} MODULE ${sources})
  target_link_libraries(ibscope_${name} PRIVATE ibscope_rdma ${ARGN})
  target_link_options(ibscope_${name} PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,--as-needed)
  set_target_properties(ibscope_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ibscope)
  ibscope_own_code(ibscope_${name})
  # Any program that has the shell has the network, and so gets the modules built.
  add_dependencies(ibscope_network ibscope_${name})
  install(TARGETS ibscope_${name} DESTINATION lib/ibscope COMPONENT tools)
endfunction()

pkg_check_modules(VERBS IMPORTED_TARGET libibverbs librdmacm)
if(VERBS_FOUND)
  add_module(verbs PkgConfig::VERBS)
endif()

find_library(DAT_LIBRARY dat2)
if(DAT_LIBRARY)
  add_module(dat ${DAT_LIBRARY})
endif()

pkg_check_modules(MPI IMPORTED_TARGET mpi-c)
if(MPI_FOUND)
  add_module(mpi PkgConfig::MPI)
  target_compile_definitions(ibscope_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
