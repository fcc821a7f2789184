file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_board STATIC ${sources})
target_link_libraries(ibscope_board PUBLIC ibscope_controller ibscope_sim_front_ends)
ibscope_own_code(ibscope_board)
