# Key files, tokens and release folders, for `ibscope update`.
pkg_check_modules(SIGNING REQUIRED IMPORTED_TARGET libcrypto p11-kit-1 uuid)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_updates STATIC ${sources})
target_link_libraries(ibscope_updates PUBLIC ibscope_analysis ibscope_board PRIVATE PkgConfig::SIGNING)
ibscope_own_code(ibscope_updates)
