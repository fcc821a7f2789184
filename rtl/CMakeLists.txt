find_package(verilator REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

file(STRINGS sources.f sources)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sources.f)
file(GLOB generated_packages ${IBSCOPE_GENERATED}/rtl/*_pkg.sv)
file(GLOB generated_modules ${IBSCOPE_GENERATED}/rtl/*_registers.sv)
set(IBSCOPE_RTL ${generated_packages} ${sources} ${generated_modules} CACHE INTERNAL "")

# The Verilated top, with its assertions on.
add_library(ibscope_engine STATIC)
verilate(ibscope_engine
  SOURCES ${IBSCOPE_RTL}
  TOP_MODULE bus_engine
  PREFIX VBusEngine
  TRACE_FST
  OPT_FAST -O2
  OPT_SLOW -O0
  VERILATOR_ARGS -Wall --inline-mult 1 --assert --x-assign fast --trace-structs --trace-max-width 1024
                 --output-split 30000 --output-split-ctrace 2000)
set_target_properties(ibscope_engine PROPERTIES SYSTEM ON)
# Time is the bench's business; without this, Verilator looks for a global clock.
target_compile_definitions(ibscope_engine PUBLIC VL_TIME_CONTEXT)

# Code that runs only with --waves is half of the model, and slow to optimise.
get_target_property(generated ibscope_engine SOURCES)
list(FILTER generated INCLUDE REGEX "__Trace")
set_property(SOURCE ${generated} APPEND_STRING PROPERTY COMPILE_FLAGS " -O0")
