# End-to-end tests: each file runs the built program as a user would.
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
file(GLOB selections CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
set(environment IBSCOPE=$<TARGET_FILE:ibscope_cli>)

if(IBSCOPE_SANITIZE)
  # These are slow, or run none of our C++. A few of them stand for the bench and the bridge.
  list(FILTER selections EXCLUDE REGEX "test_(record_|probe_top|vm|install|python|update_(board|fleet)|view_page|crossings|skips)")
  list(APPEND selections test_record_captures.py test_record_ethernet.py
    test_vm.py::test_a_card_gives_the_packets_and_the_trigger_that_sim_gives
    test_vm_usb.py::test_lsusb_lists_it_and_record_gives_the_packets)
  list(APPEND environment IBSCOPE_SEEDS=1..25)
endif()

foreach(selection ${selections})
  get_filename_component(name ${selection} NAME_WE)
  add_test(NAME cli.${name} COMMAND ${PYTEST} -q -rs -p no:cacheprovider
    --junitxml=${reports}/cli.${name}.xml ${CMAKE_CURRENT_SOURCE_DIR}/${selection})
  # CTest shows a file as skipped if pytest's last line has skips, and no failure or error.
  set_tests_properties(cli.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900
    SKIP_REGULAR_EXPRESSION "\n([0-9]+ passed, )?[0-9]+ skipped in [^\n]*\n$")
  if(name MATCHES "^test_(capture_|decode|ethernet|fabric_texts|management|probe_waveforms|record_ethernet$|update_(files|keys|releases)|upli_(dialects|fst)|verify)")
    set_tests_properties(cli.${name} PROPERTIES LABELS untrusted_input)
  endif()
  # The long ones start first, so that no core is idle at the end.
  if(name MATCHES "^test_(vm|update_(board|fleet)|probe_top)")
    set_tests_properties(cli.${name} PROPERTIES COST 300)
  elseif(name MATCHES "^test_(shell|fabric|record|view_page|install|transport)")
    set_tests_properties(cli.${name} PROPERTIES COST 30)
  endif()
endforeach()
