# For the scripts in tools/: `cmake -P cmake/ListFrontEnds.cmake` prints a line for each front end,
# with its name and its folder of RTL. The tests' own come last.
cmake_minimum_required(VERSION 3.25)
get_filename_component(PROJECT_SOURCE_DIR ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
set(IBSCOPE_TESTS ON)
include(${CMAKE_CURRENT_LIST_DIR}/FrontEnds.cmake)
foreach(name ${IBSCOPE_FRONT_ENDS} ${IBSCOPE_TEST_FRONT_ENDS})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${${name}_RTL})
  execute_process(COMMAND ${CMAKE_COMMAND} -E echo ${name} ${folder})
endforeach()
