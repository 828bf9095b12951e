add_executable(inference inference.cpp)
target_link_libraries(inference PRIVATE linkcast_analysis)
set_target_properties(inference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
