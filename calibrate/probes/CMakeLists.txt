# What to measure, when to stop and what it means: built and tested without CUDA.
add_library(linkcast_calibration STATIC affinity.cpp calibration.cpp report.cpp statistics.cpp survey.cpp)
target_link_libraries(linkcast_calibration PUBLIC linkcast_models PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

if(LINKCAST_HAS_CUDA)
  add_executable(linkcast-calibrate gpu.cpp gpu_instrument.cpp kernels.cu main.cpp)
  target_compile_definitions(linkcast-calibrate PRIVATE LINKCAST_VERSION="${PROJECT_VERSION}")
  target_link_libraries(linkcast-calibrate PRIVATE
    linkcast_calibration linkcast_traces CLI11::CLI11 CUDA::cudart_static fmt::fmt Threads::Threads)
endif()

linkcast_command_line(main.cpp)
