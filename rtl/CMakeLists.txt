# The Verilated models: the core at two capacities and as the wide engine, each front end alone, and
# the controller.
# sim/bench joins a core and a front end while the program runs.
find_package(verilator REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# tools/mutate and tools/coverage set these, in a build folder of their own.
set(IBSCOPE_VARIANT_RTL ${CMAKE_CURRENT_SOURCE_DIR} CACHE PATH "A changed copy of rtl/ to build")
set(IBSCOPE_VARIANT_ARGS "" CACHE STRING "More arguments for Verilator")

# Verilator's run-time library, which all models share.
set(include ${VERILATOR_ROOT}/include)
add_library(ibscope_verilator STATIC
  ${include}/verilated.cpp ${include}/verilated_fst_c.cpp ${include}/verilated_save.cpp
  ${include}/verilated_threads.cpp)
target_include_directories(ibscope_verilator SYSTEM PUBLIC ${include} ${include}/vltstd)
target_link_libraries(ibscope_verilator PRIVATE Threads::Threads ZLIB::ZLIB)
# Time is the bench's business. Without this, Verilator looks for a global clock.
target_compile_definitions(ibscope_verilator PUBLIC VL_TIME_CONTEXT)
set(savable --savable)
if("--coverage-line" IN_LIST IBSCOPE_VARIANT_ARGS)
  # Verilator refuses the two together.
  set(savable "")
  target_sources(ibscope_verilator PRIVATE ${include}/verilated_cov.cpp)
  target_compile_definitions(ibscope_verilator PUBLIC IBSCOPE_COVERAGE)
endif()

# Adds a model, with its assertions, to the static library `target`, which it makes if need be.
# The other arguments are those of verilate().
function(ibscope_verilate target)
  if(NOT TARGET ${target})
    add_library(${target} STATIC)
  endif()
  verilate(${target} OPT_SLOW -O0 INCLUDE_DIRS ${PROJECT_SOURCE_DIR}
    VERILATOR_ARGS --assert --x-assign fast --output-split 30000 ${ARGN})
  target_link_libraries(${target} PUBLIC ibscope_verilator)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "/verilated[a-z_]*\\.cpp$")
  set_target_properties(${target} PROPERTIES SOURCES "${sources}" SYSTEM ON)

  # The code for checkpoints lies among that which runs only once, but the bench calls it often.
  if("--savable" IN_LIST ARGN)
    set(saving ${sources})
    list(FILTER saving INCLUDE REGEX "_024root__Slow\\.cpp$")
    set_property(SOURCE ${saving} APPEND_STRING PROPERTY COMPILE_FLAGS " -O2")
  endif()

  # Code that runs only with --waves is half of a model, and slow to optimise.
  list(FILTER sources INCLUDE REGEX "__Trace")
  set_property(SOURCE ${sources} APPEND_STRING PROPERTY COMPILE_FLAGS " -O0")
endfunction()

# The files that some .f files name. Each line of one is a path from its own folder.
function(ibscope_read_file_lists result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(all "")
  foreach(file_list ${ARGN})
    string(REPLACE ${PROJECT_SOURCE_DIR}/rtl ${IBSCOPE_VARIANT_RTL} file_list ${file_list})
    get_filename_component(folder ${file_list} DIRECTORY)
    file(STRINGS ${file_list} files)
    list(TRANSFORM files PREPEND ${folder}/)
    list(APPEND all ${files})
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

# The files of the core, and of the front end whose .f file follows, if one does.
function(ibscope_bus_engine_sources result)
  ibscope_read_file_lists(written
    ${PROJECT_SOURCE_DIR}/rtl/engine.f ${PROJECT_SOURCE_DIR}/rtl/core.f ${ARGN})
  set(packages ${IBSCOPE_GENERATED}/rtl/hw_pkg.sv)
  if(ARGN)
    # Any front end may carry InfiniBand's transport.
    list(APPEND packages ${IBSCOPE_GENERATED}/rtl/ib_spec_pkg.sv)
  endif()
  # A file in rtl/FOLDER may need the generated packages FOLDER_*pkg.sv.
  foreach(file ${written})
    get_filename_component(folder ${file} DIRECTORY)
    get_filename_component(folder ${folder} NAME)
    file(GLOB own_packages ${IBSCOPE_GENERATED}/rtl/${folder}_*pkg.sv)
    list(APPEND packages ${own_packages})
  endforeach()
  list(REMOVE_DUPLICATES packages)
  file(GLOB registers ${IBSCOPE_GENERATED}/rtl/*_registers.sv)
  set(${result} ${packages} ${written} ${registers} PARENT_SCOPE)
endfunction()

# The build that fits the board's FPGA. tools/synth reads the same file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS small.parameters)
file(STRINGS small.parameters parameters)
set(IBSCOPE_SMALL_CAPACITY ${parameters} CACHE INTERNAL "")
set(IBSCOPE_WIDE -DIBSCOPE_BEAT_BYTES=64 CACHE INTERNAL "")
# The models that record are built for speed, and with waves. Verilator's -O3 inlines every module,
# which saves copying wide signals from port to port. tools/lint checks the RTL with -Wall.
set(for_recording OPT_FAST -O3 TRACE_FST VERILATOR_ARGS -O3 --trace-structs --trace-max-width 1024
  --output-split-ctrace 2000 ${IBSCOPE_VARIANT_ARGS})

ibscope_bus_engine_sources(core)
# In waves the core's signals are below `ibscope.bus_engine`, whatever the front end.
ibscope_verilate(ibscope_core SOURCES ${core} TOP_MODULE bus_engine_core PREFIX VCore
  ${for_recording} --l2-name bus_engine)
ibscope_verilate(ibscope_small_core SOURCES ${core} TOP_MODULE bus_engine_core PREFIX VSmallCore
  OPT_FAST -O1 VERILATOR_ARGS --inline-mult 1 ${IBSCOPE_SMALL_CAPACITY} ${IBSCOPE_VARIANT_ARGS})
ibscope_verilate(ibscope_wide_core SOURCES ${core} TOP_MODULE bus_engine_core PREFIX VWideCore
  ${for_recording} --l2-name bus_engine ${IBSCOPE_WIDE})

# The folder rtl/FOLDER has the module FOLDER_front_end, which becomes the class VFOLDER_front_end.
# If it has a list wide.f, the front end in that becomes VFOLDER_wide_front_end.
# The bench takes checkpoints of a front end that runs ahead of the core.
foreach(name ${IBSCOPE_FRONT_ENDS} ${IBSCOPE_TEST_FRONT_ENDS})
  get_filename_component(folder ${${name}_RTL} NAME)
  ibscope_bus_engine_sources(sources ${${name}_RTL}/sources.f)
  ibscope_verilate(ibscope_rtl_${name} SOURCES ${sources} TOP_MODULE ${folder}_front_end
    PREFIX V${folder}_front_end ${for_recording} ${savable})
  if(EXISTS ${${name}_RTL}/wide.f)
    ibscope_bus_engine_sources(sources ${${name}_RTL}/wide.f)
    string(REGEX MATCH "[a-z_]+_front_end\\.sv" top "${sources}")
    get_filename_component(top ${top} NAME_WE)
    ibscope_verilate(ibscope_rtl_${name} SOURCES ${sources} TOP_MODULE ${top}
      PREFIX V${folder}_wide_front_end ${for_recording} ${IBSCOPE_WIDE})
  endif()
endforeach()
ibscope_verilate(ibscope_rtl_feed SOURCES ${core} ${PROJECT_SOURCE_DIR}/sim/feed/feed_front_end.sv
  TOP_MODULE feed_front_end PREFIX Vfeed_front_end ${for_recording} ${IBSCOPE_WIDE})

ibscope_read_file_lists(controller ${CMAKE_CURRENT_SOURCE_DIR}/controller.f)
file(GLOB controller_registers ${IBSCOPE_GENERATED}/soc/*_registers.sv)
ibscope_verilate(ibscope_controller
  SOURCES ${IBSCOPE_GENERATED}/soc/soc_pkg.sv ${controller} ${controller_registers}
  TOP_MODULE controller PREFIX VController OPT_FAST -O2)
