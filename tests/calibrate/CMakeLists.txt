add_subdirectory(probes)
add_subdirectory(capture)
add_subdirectory(validate)
add_subdirectory(../gpu ${PROJECT_BINARY_DIR}/tests/gpu)
