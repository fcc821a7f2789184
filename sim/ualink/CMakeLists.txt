# The pod: accelerators and switches in SystemC, which the shell's scripts drive.
find_package(ZLIB REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS pod/*.cpp)
add_library(ibscope_pod STATIC ${sources})
target_link_libraries(ibscope_pod PUBLIC ibscope_sim_front_ends PRIVATE ibscope_kernel ZLIB::ZLIB)
ibscope_own_code(ibscope_pod)
target_link_libraries(ibscope_script_models INTERFACE ibscope_pod)
