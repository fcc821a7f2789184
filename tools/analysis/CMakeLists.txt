# Levels, rules, reports and scripts.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_analysis STATIC ${sources})
target_link_libraries(ibscope_analysis PUBLIC ibscope_fabric nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::LUA)
ibscope_add_descriptors(ibscope_analysis FOLDER tools/analysis HEADER analysis/front_end.hpp
  NAMESPACE analysis FUNCTION analysis_descriptor)
ibscope_own_code(ibscope_analysis)
