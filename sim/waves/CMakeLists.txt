# Reads VCD and FST files, and samples the signals that a front end asks for.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_waves STATIC ${sources})
target_include_directories(ibscope_waves PUBLIC ..)
target_link_libraries(ibscope_waves PUBLIC ibscope)
ibscope_own_code(ibscope_waves)
