# Finds the CUDA toolkit, and says how the GPU programs find CUPTI.

set(LINKCAST_HAS_CUDA OFF)
if(LINKCAST_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
    # Machine code for Hopper; the driver compiles the PTX of the toolkit's oldest GPU for every other.
    if(NOT DEFINED ENV{CUDAARCHS} AND CUDAToolkit_VERSION_MAJOR EQUAL 12)
      # A driver cannot compile the PTX of a later toolkit, so each generation gets machine code too.
      set(architectures 70 80-real 90-real)
      if(CUDAToolkit_VERSION_MINOR GREATER_EQUAL 8)
        list(APPEND architectures 100-real 120-real)
      endif()
      set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPU architectures to compile for")
    elseif(NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90-real" CACHE STRING "GPU architectures to compile for")
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    enable_language(CUDA)
    # CMake 3.25.1, as in Debian 12, does not yet know that nvcc has a flag for C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    set(LINKCAST_HAS_CUDA ON)
  else()
    message(STATUS "No CUDA toolkit of 12.4 or later: building without the GPU programs")
  endif()
endif()

# CUPTI is the user's: in linkcast's lib, as in a conda environment, where the build found it, or where NVIDIA's
# installers put it. A run path serves the target alone; LD_LIBRARY_PATH would also change the recorded program.
function(linkcast_finds_cupti target)
  # A package for other machines names no folder of the builder's.
  if(NOT LINKCAST_CONDA_ROOT)
    cmake_path(GET CUDA_cupti_LIBRARY PARENT_PATH found_in)
  endif()
  get_target_property(type ${target} TYPE)
  set(folders $ORIGIN ${found_in})
  if(type STREQUAL EXECUTABLE)
    set(folders $ORIGIN/../lib ${found_in})
  endif()
  foreach(toolkit IN ITEMS /usr/local/cuda /usr/local/cuda-13 /usr/local/cuda-12 /opt/cuda)
    list(APPEND folders ${toolkit}/lib64 ${toolkit}/extras/CUPTI/lib64)
  endforeach()
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${folders}" BUILD_WITH_INSTALL_RPATH ON)
  target_link_options(${target} PRIVATE LINKER:--enable-new-dtags)  # so that LD_LIBRARY_PATH comes first
endfunction()
