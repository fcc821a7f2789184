find_package(verilator REQUIRED)

file(GLOB generated_packages ${IBSCOPE_GENERATED}/rtl/*_pkg.sv)
file(GLOB generated_modules ${IBSCOPE_GENERATED}/rtl/*_registers.sv)

# engine.f lists the engine alone, and sources.f the rest of the BusEngine.
function(list_sources result folder)
  file(STRINGS ${folder}/engine.f engine)
  file(STRINGS ${folder}/sources.f rest)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    ${folder}/engine.f ${folder}/sources.f)
  set(sources ${engine} ${rest})
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# The Verilated top, with its assertions on, from the RTL in `folder`.
function(add_engine target folder)
  list_sources(sources ${folder})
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

# The builds below share the first one's copy of Verilator's run-time library.
function(add_model target)
  add_library(${target} STATIC)
  verilate(${target} OPT_SLOW -O0 ${ARGN})
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "/verilated[a-z_]*\\.cpp$")
  set_target_properties(${target} PROPERTIES SOURCES "${sources}" SYSTEM ON)
  target_compile_definitions(${target} PUBLIC VL_TIME_CONTEXT)
endfunction()

# What a smaller FPGA would hold, so that a BusEngine update has something to change.
list_sources(engine_sources ${CMAKE_CURRENT_SOURCE_DIR})
add_model(ibscope_engine_small
  SOURCES ${generated_packages} ${engine_sources} ${generated_modules}
  TOP_MODULE bus_engine
  PREFIX VBusEngineSmall
  OPT_FAST -O1
  VERILATOR_ARGS --inline-mult 1 --assert --x-assign fast --output-split 30000
                 -GComparators=16 -GGates=8 -GTerms=16 -GEvents=8 -GStates=8)

add_model(ibscope_engine_upli
  SOURCES ${generated_packages} ${engine_sources} ${generated_modules}
  TOP_MODULE bus_engine
  PREFIX VBusEngineUpli
  OPT_FAST -O1
  VERILATOR_ARGS -Wall --inline-mult 1 --assert --x-assign fast --output-split 30000 -GProtocol=1)

file(STRINGS controller.f controller_sources)
file(GLOB controller_registers ${IBSCOPE_GENERATED}/soc/*_registers.sv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS controller.f)
add_model(ibscope_controller
  SOURCES ${IBSCOPE_GENERATED}/soc/soc_pkg.sv ${controller_sources} ${controller_registers}
  TOP_MODULE controller
  PREFIX VController
  OPT_FAST -O2
  VERILATOR_ARGS -Wall --x-assign fast)

# A second model of the design, for tools/mutate and tools/coverage.
if(IBSCOPE_VARIANT_RTL)
  add_engine(ibscope_engine_variant ${IBSCOPE_VARIANT_RTL} --trace-depth 1 ${IBSCOPE_VARIANT_ARGS})
endif()
