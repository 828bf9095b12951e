# The launcher's end. It needs no CUDA.
add_library(linkcast_counter_feed STATIC counter_feed.cpp overhead.cpp sample_keeper.cpp)

# It opens the driver, CUPTI and NVML by name, so it takes only headers from the toolkit.
add_executable(linkcast-counters main.cpp nvml_sampler.cpp pm_sampler.cpp)
target_link_libraries(linkcast-counters PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(TARGET CUDA::cupti)
  target_include_directories(linkcast-counters SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS} $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
  linkcast_finds_cupti(linkcast-counters)
endif()
add_dependencies(linkcast_counter_feed linkcast-counters)
