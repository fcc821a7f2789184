# Reads front_ends.cmake, and lets each part of the build pick up the front ends' files.

# ibscope_front_end(NAME [RTL FOLDER] [TEST_ROOT FOLDER])
#
# The front end's files are in the folders called NAME: host/NAME, sim/NAME and so on. RTL gives its
# folder in rtl/ another name. With TEST_ROOT, all those folders are below that one, and only the
# tests' own copy of the program has the front end.
#
# Each name is added to IBSCOPE_FRONT_ENDS or IBSCOPE_TEST_FRONT_ENDS, and gets the variables
# NAME_ROOT and NAME_RTL, which are absolute paths.
macro(ibscope_front_end name)
  cmake_parse_arguments(ARG "" "RTL;TEST_ROOT" "" ${ARGN})
  if(NOT ARG_RTL)
    set(ARG_RTL ${name})
  endif()
  get_filename_component(${name}_ROOT ${CMAKE_CURRENT_LIST_DIR}/${ARG_TEST_ROOT} ABSOLUTE)
  set(${name}_RTL ${${name}_ROOT}/rtl/${ARG_RTL})
  if(NOT ARG_TEST_ROOT)
    list(APPEND IBSCOPE_FRONT_ENDS ${name})
  elseif(IBSCOPE_TESTS)
    list(APPEND IBSCOPE_TEST_FRONT_ENDS ${name})
  endif()
endmacro()

include(${CMAKE_CURRENT_LIST_DIR}/../front_ends.cmake)

# ibscope_add_descriptors(TARGET FOLDER f HEADER h NAMESPACE n FUNCTION d)
#
# Adds f/NAME/*.cpp of each front end to TARGET, and defines `n::front_ends()`, which HEADER
# declares. It lists `ibscope::NAME::d()` of each front end that has f/NAME/descriptor.cpp.
#
# The object library TARGET_with_test_front_ends holds the tests' front ends, and a longer list. A
# program that links it gets that list, since the linker then has no need of the one in TARGET.
function(ibscope_add_descriptors target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "FOLDER;HEADER;NAMESPACE;FUNCTION" "")
  macro(add_to library)
    foreach(name ${ARGN})
      file(GLOB sources CONFIGURE_DEPENDS ${${name}_ROOT}/${ARG_FOLDER}/${name}/*.cpp)
      target_sources(${library} PRIVATE ${sources})
      if(EXISTS ${${name}_ROOT}/${ARG_FOLDER}/${name}/descriptor.cpp)
        string(APPEND declarations
          "namespace ibscope::${name} { const ${ARG_NAMESPACE}::FrontEnd& ${ARG_FUNCTION}(); }\n")
        string(APPEND entries "&ibscope::${name}::${ARG_FUNCTION}(), ")
      endif()
    endforeach()
    set(list ${IBSCOPE_GENERATED}/front_ends/${library}.cpp)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/front_ends.cpp.in ${list} @ONLY)
    target_sources(${library} PRIVATE ${list})
  endmacro()

  add_to(${target} ${IBSCOPE_FRONT_ENDS})
  if(IBSCOPE_TESTS)
    add_library(${target}_with_test_front_ends OBJECT)
    target_link_libraries(${target}_with_test_front_ends PUBLIC ${target})
    add_to(${target}_with_test_front_ends ${IBSCOPE_TEST_FRONT_ENDS})
    ibscope_own_code(${target}_with_test_front_ends)
  endif()
endfunction()
