linkcast_suite(calibration
  SOURCES calibration_test.cpp survey_test.cpp
  LIBRARIES linkcast_calibration nlohmann_json::nlohmann_json)

if(LINKCAST_HAS_CUDA)
  add_test(NAME calibrate_refusals
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/refusals_test.sh $<TARGET_FILE:linkcast-calibrate>)
endif()
