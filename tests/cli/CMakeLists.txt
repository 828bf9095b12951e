foreach(module IN ITEMS accuracy bad_input convert corpus nsight predict stored_files validate)
  add_test(NAME cli_${module}
    COMMAND python3 -B -m unittest --verbose ${module}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli_${module} PROPERTIES ENVIRONMENT LINKCAST=$<TARGET_FILE:linkcast>)
endforeach()

set_tests_properties(cli_accuracy cli_corpus PROPERTIES SKIP_REGULAR_EXPRESSION "LINKCAST_SHARED is not set")
set_tests_properties(cli_accuracy PROPERTIES LABELS accuracy)
