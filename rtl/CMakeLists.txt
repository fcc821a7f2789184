find_package(verilator REQUIRED)

file(GLOB generated_packages ${IBSCOPE_GENERATED}/rtl/*_pkg.sv)
file(GLOB generated_modules ${IBSCOPE_GENERATED}/rtl/*_registers.sv)

# The Verilated top, with its assertions on, from the files in `folder`/sources.f.
function(add_engine target folder)
  file(STRINGS ${folder}/sources.f sources)
  list(TRANSFORM sources PREPEND ${folder}/)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/sources.f)
  add_library(${target} STATIC)
  verilate(${target}
    SOURCES ${generated_packages} ${sources} ${generated_modules}
    TOP_MODULE bus_engine
    PREFIX VBusEngine
    TRACE_FST
    OPT_FAST -O2
    OPT_SLOW -O0
    VERILATOR_ARGS --inline-mult 1 --assert --x-assign fast --output-split 30000
                   --output-split-ctrace 2000 ${ARGN})
  set_target_properties(${target} PROPERTIES SYSTEM ON)
  # Time is the bench's business; without this, Verilator looks for a global clock.
  target_compile_definitions(${target} PUBLIC VL_TIME_CONTEXT)

  # Code that runs only with --waves is half of the model, and slow to optimise.
  get_target_property(generated ${target} SOURCES)
  list(FILTER generated INCLUDE REGEX "__Trace")
  set_property(SOURCE ${generated} APPEND_STRING PROPERTY COMPILE_FLAGS " -O0")
endfunction()

add_engine(ibscope_engine ${CMAKE_CURRENT_SOURCE_DIR} -Wall --trace-structs --trace-max-width 1024)

# A second model of the design, for tools/mutate and tools/coverage.
if(IBSCOPE_VARIANT_RTL)
  add_engine(ibscope_engine_variant ${IBSCOPE_VARIANT_RTL} --trace-depth 1 ${IBSCOPE_VARIANT_ARGS})
endif()
