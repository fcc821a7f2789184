# Fabrics and their plans.
pkg_check_modules(NETDISC REQUIRED IMPORTED_TARGET libibnetdisc)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_fabric STATIC ${sources})
target_include_directories(ibscope_fabric PUBLIC ..)
target_link_libraries(ibscope_fabric PUBLIC ibscope PRIVATE PkgConfig::NETDISC)
ibscope_own_code(ibscope_fabric)
