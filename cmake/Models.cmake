# Gives the build its Verilated models. Verilator's output takes long to compile and is not our
# code, so the sanitizers' builds link the models of the ordinary build as they are.
if(IBSCOPE_MODELS_FROM)
  if(NOT EXISTS ${IBSCOPE_MODELS_FROM}/models.cmake)
    message(FATAL_ERROR "Build the preset 'default' first: its Verilated models are needed here")
  endif()
  find_package(Threads REQUIRED)
  find_package(ZLIB REQUIRED)
  include(${IBSCOPE_MODELS_FROM}/models.cmake)
else()
  add_subdirectory(rtl)
  get_directory_property(models DIRECTORY rtl BUILDSYSTEM_TARGETS)
  export(TARGETS ${models} FILE models.cmake)
endif()
