file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_bench STATIC ${sources})
target_link_libraries(ibscope_bench PUBLIC ibscope_models ibscope_kernel ibscope_core
  ibscope_small_core ibscope_wide_core)
ibscope_own_code(ibscope_bench)

# Each front end's side of the bench, from sim/NAME/bench. A program that links ibscope_bench gets
# all of them but the tests' own.
foreach(name ${IBSCOPE_FRONT_ENDS} ${IBSCOPE_TEST_FRONT_ENDS})
  file(GLOB sources CONFIGURE_DEPENDS ${${name}_ROOT}/sim/${name}/bench/*.cpp)
  add_library(ibscope_bench_${name} STATIC ${sources})
  target_include_directories(ibscope_bench_${name} PUBLIC ${${name}_ROOT}/sim)
  target_link_libraries(ibscope_bench_${name} PUBLIC ibscope_bench ibscope_rtl_${name})
  ibscope_own_code(ibscope_bench_${name})
  if(name IN_LIST IBSCOPE_FRONT_ENDS)
    target_link_libraries(ibscope_bench INTERFACE ibscope_bench_${name})
  endif()
endforeach()
