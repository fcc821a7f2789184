# Levels, rules, reports and scripts.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
pkg_check_modules(XXHASH REQUIRED libxxhash)
add_library(ibscope_analysis STATIC ${sources})
# Inlined, xxHash needs no library, and is faster on a few bytes.
target_compile_definitions(ibscope_analysis PRIVATE XXH_INLINE_ALL)
target_include_directories(ibscope_analysis SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(ibscope_analysis PUBLIC ibscope_fabric nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::LUA)
ibscope_add_descriptors(ibscope_analysis FOLDER tools/analysis HEADER analysis/front_end.hpp
  NAMESPACE analysis FUNCTION analysis_descriptor)
ibscope_own_code(ibscope_analysis)
