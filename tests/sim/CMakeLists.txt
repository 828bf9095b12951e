linkcast_suite(compare FOLDERS compare LIBRARIES linkcast_compare)
linkcast_suite(engine FOLDERS engine LIBRARIES linkcast_engine)
linkcast_suite(fabric FOLDERS fabric LIBRARIES linkcast_fabric)
linkcast_suite(library FOLDERS library report LIBRARIES linkcast_library)
linkcast_suite(networks FOLDERS networks LIBRARIES linkcast_fabric)
set_tests_properties(networks PROPERTIES LABELS slow SKIP_REGULAR_EXPRESSION "skipped: LINKCAST_SHARED is not set")
linkcast_suite(placement FOLDERS placement LIBRARIES linkcast_placement)

# These all script a trace and predict it. One program compiles their headers once.
linkcast_suite(predictions
  FOLDERS advise analysis graph infer predict program replay support sweep what_if
  LIBRARIES linkcast_advise linkcast_sweep)
