linkcast_suite(engine SOURCES engine_test.cpp max_min_test.cpp LIBRARIES linkcast_engine)

linkcast_suite(collectives SOURCES collectives_test.cpp LIBRARIES linkcast_analysis)

linkcast_suite(predictions
  SOURCES advice_test.cpp analysis_test.cpp cost_test.cpp data_test.cpp device_order_test.cpp handoffs_test.cpp helpers_test.cpp host_memory_test.cpp host_waits_test.cpp loader_pool_test.cpp loader_test.cpp random_programs_test.cpp routes_test.cpp script.cpp thread_pools_test.cpp what_if_test.cpp
  LIBRARIES linkcast_analysis)

linkcast_suite(placement SOURCES placement_test.cpp LIBRARIES linkcast_placement)
