add_subdirectory(probes)
