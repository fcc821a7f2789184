file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
add_library(ibscope_placer STATIC ${sources})
target_include_directories(ibscope_placer PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(ibscope_placer PRIVATE $<$<NOT:$<BOOL:${IBSCOPE_SANITIZE}>>:-O3>)
ibscope_own_code(ibscope_placer)

# For tools/synth.
add_executable(placer EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(placer PRIVATE ibscope_placer)
set_target_properties(placer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
ibscope_own_code(placer)
