# Programs of many shapes, for `linkcast validate` to be tried on. They need a GPU, so CTest does not run them.
if(LINKCAST_HAS_CUDA)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

  # The meaning of the default stream is fixed when a file is compiled, so the support code is built once for each.
  foreach(support IN ITEMS program_support program_support_per_thread)
    add_library(${support} STATIC support/checks.cpp support/inputs.cpp support/kernels.cu)
    target_link_libraries(${support} PUBLIC workload_harness Threads::Threads)
  endforeach()
  target_compile_definitions(program_support_per_thread PUBLIC CUDA_API_PER_THREAD_DEFAULT_STREAM=1)

  foreach(program IN ITEMS
      batching_server cpu_optimizer decoder_pool event_polling expert_cache fork_join graph_fork handoffs
      host_function host_threads launch_loop mendable offload pageable_mix priorities small_copies three_deep
      weight_streaming)
    add_executable(${program} ${program}.cpp)
    target_link_libraries(${program} PRIVATE program_support)
  endforeach()

  set_target_properties(launch_loop PROPERTIES EXCLUDE_FROM_ALL OFF)  # a GPU test captures it

  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(fork_join PRIVATE OpenMP::OpenMP_CXX)

  add_executable(scan_methods scan_methods.cu)
  target_link_libraries(scan_methods PRIVATE CUDA::cudart_static CUDA::nvtx3)

  add_executable(ordering ordering.cu)
  target_link_libraries(ordering PRIVATE CUDA::cudart_static CUDA::cuda_driver CUDA::nvtx3 ${CMAKE_DL_LIBS})
  add_executable(copy_kinds copy_kinds.cu)
  target_link_libraries(copy_kinds PRIVATE CUDA::cudart_static CUDA::cuda_driver CUDA::nvtx3 ${CMAKE_DL_LIBS})
  set_target_properties(ordering copy_kinds PROPERTIES EXCLUDE_FROM_ALL OFF)  # GPU tests capture them

  add_executable(block_orders block_orders.cu)
  target_link_libraries(block_orders PRIVATE CUDA::cudart_static)
  set_target_properties(block_orders PROPERTIES EXCLUDE_FROM_ALL OFF)  # a GPU test runs it

  add_executable(call_costs call_costs.cu)
  target_link_libraries(call_costs PRIVATE CUDA::cudart_static CUDA::nvtx3 Threads::Threads)

  add_executable(per_thread per_thread.cpp)
  target_link_libraries(per_thread PRIVATE program_support_per_thread)
endif()
