cmake_minimum_required(VERSION 3.25)
project(capture C)

find_package(ibscope 0.1 REQUIRED)
add_executable(capture capture.c)
target_link_libraries(capture PRIVATE ibscope::c)
add_executable(watch watch.c)
target_link_libraries(watch PRIVATE ibscope::c)
