# CUDA 13's runtime needs driver 580, and its compiler knows no V100. Where a CUDA 12 toolkit is present too,
# linkcast-calibrate is built a second time with that, and hands over to that build on such machines.

file(GLOB cuda12_toolkits /usr/local/cuda-12.[4-9])
set(LINKCAST_CUDA12 "$ENV{LINKCAST_CUDA12}" CACHE PATH "A toolkit of CUDA 12.4 to 12.9, if it is not in /usr/local")
set(places ${LINKCAST_CUDA12} $ENV{LINKCAST_CUDA12} ${cuda12_toolkits})
find_program(nvcc12 bin/nvcc PATHS ${places} NO_DEFAULT_PATH NO_CACHE)
if(NOT nvcc12)
  message(STATUS "No CUDA 12 toolkit: calibrate will need driver 580 or later")
  return()
endif()
cmake_path(GET nvcc12 PARENT_PATH root)
cmake_path(GET root PARENT_PATH root)
file(GLOB roots ${root} ${root}/targets/*)
find_path(include12 cuda_runtime.h PATHS ${roots} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_library(cudart12 cudart_static PATHS ${roots} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH NO_CACHE REQUIRED)

get_target_property(sources linkcast-calibrate SOURCES)
get_target_property(definitions linkcast-calibrate COMPILE_DEFINITIONS)
get_target_property(libraries linkcast-calibrate LINK_LIBRARIES)
set(kernels ${sources})
list(FILTER kernels INCLUDE REGEX "\\.cu$")
list(FILTER sources EXCLUDE REGEX "\\.cu$")
list(REMOVE_ITEM libraries CUDA::cudart_static)

# CMake takes one CUDA compiler for a build. A driver cannot compile the PTX of a later toolkit, so each generation gets
# machine code.
foreach(kernel IN LISTS kernels)
  string(MAKE_C_IDENTIFIER ${kernel} name)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/cuda12_${name}.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${nvcc12} -std=c++20 -O3 -ccbin ${CMAKE_CXX_COMPILER} -Wno-deprecated-gpu-targets -I${PROJECT_SOURCE_DIR}
            -I${include12} -arch=sm_70 -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90
            -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${kernel} -o ${object}
    DEPENDS ${kernel}
    DEPFILE ${object}.d)
  list(APPEND sources ${object})
endforeach()

add_executable(linkcast-calibrate-cuda12 ${sources})
target_compile_definitions(linkcast-calibrate-cuda12 PRIVATE ${definitions})
target_include_directories(linkcast-calibrate-cuda12 SYSTEM PRIVATE ${include12})
target_link_libraries(linkcast-calibrate-cuda12 PRIVATE ${libraries} ${cudart12} ${CMAKE_DL_LIBS} rt)
