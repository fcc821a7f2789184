find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope STATIC ${sources})
target_include_directories(ibscope PUBLIC include ${IBSCOPE_GENERATED}/include)
target_link_libraries(ibscope PUBLIC fmt::fmt PRIVATE ZLIB::ZLIB)
ibscope_warnings(ibscope)

install(TARGETS ibscope)
install(DIRECTORY include/ ${IBSCOPE_GENERATED}/include/ TYPE INCLUDE)
