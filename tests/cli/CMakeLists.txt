# End-to-end tests: each file runs the built program as a user would.
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
if(NOT IBSCOPE_SIM)
  list(FILTER scripts EXCLUDE REGEX "test_(record|vm|install|update_board|view_page)")
endif()
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME cli.${name} COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${script})
  set_tests_properties(cli.${name} PROPERTIES
    ENVIRONMENT "IBSCOPE=$<TARGET_FILE:ibscope_cli>" TIMEOUT 900)
  # The long ones start first, so that no core is idle at the end.
  if(name MATCHES "^test_(vm|update_board)")
    set_tests_properties(cli.${name} PROPERTIES COST 300)
  elseif(name MATCHES "^test_(shell|fabric|record|view_page|install|transport)")
    set_tests_properties(cli.${name} PROPERTIES COST 30)
  endif()
endforeach()
