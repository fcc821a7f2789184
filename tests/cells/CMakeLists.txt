# Benches of single RTL blocks. Each FILE.sv here is a top that has some blocks side by side and
# gives their structs as plain ports. It becomes the class VFILE.
ibscope_bus_engine_sources(rtl ${infiniband_RTL}/sources.f)
file(GLOB tops CONFIGURE_DEPENDS *.sv)
foreach(top ${tops})
  get_filename_component(name ${top} NAME_WE)
  ibscope_verilate(cells_models SOURCES ${rtl} ${top} TOP_MODULE ${name} PREFIX V${name}
    OPT_FAST -O0)
endforeach()

ibscope_test(cells_test rtl *.cpp)
target_link_libraries(cells_test PRIVATE cells_models ZLIB::ZLIB)
