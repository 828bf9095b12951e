add_subdirectory(probes)
add_subdirectory(../gpu ${PROJECT_BINARY_DIR}/tests/gpu)
