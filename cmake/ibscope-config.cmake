# ibscope::c is the shared C library. ibscope::ibscope is the static C++ one, with the C interface.
include(CMakeFindDependencyMacro)
if(CMAKE_CXX_COMPILER_LOADED)
  find_dependency(fmt)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/ibscope-targets.cmake)
