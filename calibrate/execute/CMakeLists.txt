add_library(linkcast_executor STATIC
  device.cpp executor.cpp host_device.cpp kernel_timing.cpp kmeans_trial.cpp rehearsal.cpp saved_schedule.cpp
  trial.cpp workflow_data.cpp)
target_link_libraries(linkcast_executor
  PUBLIC linkcast_report PRIVATE Eigen3::Eigen Threads::Threads)

add_executable(linkcast-execute main.cpp)
target_link_libraries(linkcast-execute PRIVATE linkcast_executor linkcast_cli_support linkcast_library CLI11::CLI11)
if(LINKCAST_HAS_CUDA AND TARGET CUDA::cublas)
  target_sources(linkcast-execute PRIVATE cuda_device.cpp cuda_kernels.cu)
  target_compile_definitions(linkcast-execute PRIVATE LINKCAST_CUBLAS="${CUDA_cublas_LIBRARY}")
  target_link_libraries(linkcast-execute PRIVATE ${CMAKE_DL_LIBS} CUDA::cudart_static)
endif()

linkcast_command_line(main.cpp)
