if(LINKCAST_HAS_CUDA)
  # CMake 3.25.1, as in Debian 12, does not yet know that nvcc has a flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")

  add_library(workload_harness STATIC harness.cpp)
  target_link_libraries(workload_harness PUBLIC CUDA::cudart_static CUDA::nvtx3 PRIVATE CLI11::CLI11)

  add_executable(linkcast-q6-scan q6_scan.cu lineitem.cpp)
  target_link_libraries(linkcast-q6-scan PRIVATE workload_harness)
endif()
