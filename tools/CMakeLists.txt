# The libraries here are for the project's own programs, and are not installed.
find_package(nlohmann_json REQUIRED)
# In Lua's C++ build, an error is an exception, so destructors run.
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET GLOBAL lua5.4-c++)

add_subdirectory(fabric)
add_subdirectory(analysis)
add_subdirectory(capture)
add_subdirectory(simulator)
add_subdirectory(updates)
add_subdirectory(rdma)
add_subdirectory(viewer)
add_subdirectory(cli)
add_subdirectory(guest)
