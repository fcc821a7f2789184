# Reads VCD and FST files, and samples the signals that a front end asks for.
find_package(verilator REQUIRED)
find_package(ZLIB REQUIRED)

# Verilator's run-time library has the same FST functions, so all but our entry are made local.
# The reader is not our code and runs in a process of its own, so it gets no sanitizer.
add_library(ibscope_fst_reader STATIC fst_reader.c)
target_include_directories(ibscope_fst_reader SYSTEM PRIVATE ${VERILATOR_ROOT}/include)
target_compile_options(ibscope_fst_reader PRIVATE -fno-sanitize=all)
target_link_libraries(ibscope_fst_reader PRIVATE ZLIB::ZLIB)
add_custom_command(TARGET ibscope_fst_reader POST_BUILD COMMAND ${CMAKE_OBJCOPY}
  --keep-global-symbol=ibscope_fst_to_vcd $<TARGET_FILE:ibscope_fst_reader>)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibscope_waves STATIC ${sources})
target_include_directories(ibscope_waves PUBLIC ..)
target_link_libraries(ibscope_waves PUBLIC ibscope PRIVATE ibscope_fst_reader)
ibscope_own_code(ibscope_waves)
