# Each NAME_test.cpp holds the bench's joined models against the whole top of the front end NAME.
# Only this program has whole tops, and they are built as cheaply as they can be.
ibscope_test(tops_test rtl *.cpp)
target_link_libraries(tops_test PRIVATE ibscope_bench ibscope_tops)

foreach(name ${IBSCOPE_FRONT_ENDS})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.cpp)
    ibscope_bus_engine_sources(sources ${${name}_RTL}/sources.f)
    file(GLOB top ${${name}_RTL}/*bus_engine.sv)
    get_filename_component(top ${top} NAME_WE)
    ibscope_verilate(ibscope_tops SOURCES ${sources} TOP_MODULE ${top} PREFIX V${top} OPT_FAST -O0
      VERILATOR_ARGS --inline-mult 1 ${IBSCOPE_SMALL_CAPACITY})
  endif()
endforeach()
