add_subdirectory(probes)
add_subdirectory(capture)
add_subdirectory(validate)
add_subdirectory(workloads)
