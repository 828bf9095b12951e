# CMake's toolchain file for the compilers and libraries that conda_toolchain.py installs. What it builds needs only
# glibc 2.28, and the shared libraries that the wheel and the tarball bundle.
set(conda $ENV{LINKCAST_CONDA_ROOT})
set(LINKCAST_CONDA_ROOT ${conda})

set(CMAKE_CXX_COMPILER ${conda}/compilers/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(CUDAToolkit_ROOT ${conda}/compilers/targets/x86_64-linux)
set(CUDAToolkit_NVCC_EXECUTABLE ${conda}/compilers/bin/nvcc CACHE FILEPATH "")
# cuBLAS is loaded by its name, so its headers are enough.
set(CUDA_cublas_LIBRARY libcublas.so.12 CACHE STRING "")
# As in /usr/include, a header is found whether or not its target is linked.
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES
  ${conda}/libraries/include ${conda}/headers/include ${conda}/headers/targets/x86_64-linux/include)
list(PREPEND CMAKE_PREFIX_PATH ${conda}/libraries ${conda}/protobuf ${conda}/graphviz ${conda}/headers)
# The machine's own libraries need its own glibc.
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
set(CMAKE_LIBRARY_PATH ${conda}/compilers/x86_64-conda-linux-gnu/sysroot/usr/lib64)

# RHEL 8's libstdc++ lacks parts of C++20. Hidden, this copy cannot meet the one that PyTorch has loaded.
set(static_runtime "-static-libstdc++ -Wl,--exclude-libs,ALL -Wl,--gc-sections")
# The bundled libraries use the machine's copy, so no stream or locale may be handed to them.
string(APPEND static_runtime " -Wl,-rpath-link,${conda}/compilers/lib")
set(CMAKE_MODULE_LINKER_FLAGS_INIT ${static_runtime})
# An RPATH, unlike a RUNPATH, comes before a cluster's LD_LIBRARY_PATH, whose METIS may have other integers.
set(CMAKE_EXE_LINKER_FLAGS_INIT "${static_runtime} -Wl,--disable-new-dtags")
set(CMAKE_SHARED_LINKER_FLAGS_INIT ${CMAKE_EXE_LINKER_FLAGS_INIT})
set(CMAKE_CXX_FLAGS_INIT "-pthread -ffunction-sections -fdata-sections")
set(CMAKE_CUDA_FLAGS_INIT -Wno-deprecated-gpu-targets)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib/linkcast)

# The shared yaml-cpp needs a newer libstdc++, and the static one's package has no CMake files.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp STATIC IMPORTED)
  set_target_properties(yaml-cpp::yaml-cpp PROPERTIES
    IMPORTED_LOCATION ${conda}/libraries/lib/libyaml-cpp.a INTERFACE_INCLUDE_DIRECTORIES ${conda}/headers/include)
endif()
