if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The library is a shared one too, and so is the simulation, with its Verilated models.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(IBSCOPE_UNITY "Compile each folder as one unit, which is far faster" ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

if(IBSCOPE_SANITIZE)
  set(IBSCOPE_SANITIZERS address,undefined CACHE STRING "As -fsanitize takes them")
  add_compile_options(-fsanitize=${IBSCOPE_SANITIZERS} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${IBSCOPE_SANITIZERS})
  # The build takes far longer than the tests.
  set(CMAKE_CXX_FLAGS_RELEASE "-Og")
endif()
if(IBSCOPE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -g1)
endif()

# For our own code; Verilator's output is compiled without.
function(ibscope_own_code target)
  # Most of the time of the compiler, and nearly all of clang-tidy's, goes into headers. A unit hides
  # a missing #include, so tools/compile_alone.py checks each file too.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${IBSCOPE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "^/.*\\.cpp$")
  foreach(source ${sources})
    get_filename_component(folder ${source} DIRECTORY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    $<$<BOOL:${IBSCOPE_WERROR}>:-Werror>)
endfunction()
