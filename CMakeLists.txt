cmake_minimum_required(VERSION 3.25)
project(linkcast VERSION 0.2.0 LANGUAGES CXX)

option(LINKCAST_CUDA "Build the GPU programs if CUDA 12.4 or later is present" ON)
option(LINKCAST_TESTS "Build the tests" ON)
option(LINKCAST_WERROR "Treat warnings as errors" OFF)
option(LINKCAST_QUICK "Build sooner: optimise less, and leave out the programs that only GPU tests run" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${LINKCAST_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

include(calibrate/cuda.cmake)

# Fields left out of a designated initialiser take their defaults, which is the point of using one.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Wno-sign-conversion;-Wno-missing-field-initializers>")
# GCC 12 sees overlapping copies inside std::string that are not there (its bug 105651), and unset strings inside
# temporaries and optionals that are set (80635).
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
# Files compiled as one see each other's file-local names, and look like headers to GCC.
if(CMAKE_UNITY_BUILD)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-shadow>
                      "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wshadow=local;-Wno-subobject-linkage>")
endif()
if(LINKCAST_QUICK)
  add_compile_options($<$<CONFIG:Release>:-O1>)
  if(CUDAToolkit_VERSION_MAJOR GREATER 12)
    add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max>)
  endif()
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(cgraph REQUIRED IMPORTED_TARGET libcgraph)
find_library(METIS_LIBRARY metis REQUIRED)
find_path(METIS_INCLUDE_DIR metis.h REQUIRED)

# Parsing a command line takes no time, and optimising CLI11 takes half a minute for each program.
function(linkcast_command_line source)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endfunction()

# Sets `variable` to the sources generated from `schema`. They are included by their path in the tree.
function(linkcast_protobuf variable schema)
  cmake_path(REMOVE_EXTENSION schema OUTPUT_VARIABLE stem)
  set(sources ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.cc ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.h)
  add_custom_command(
    OUTPUT ${sources}
    COMMAND protobuf::protoc --cpp_out ${PROJECT_BINARY_DIR} -I ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}
    DEPENDS ${schema})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -w)
  # Lets the linters have the header without building the libraries that its target depends on.
  cmake_path(GET stem FILENAME name)
  add_custom_target(${name}_header DEPENDS ${sources})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

include(sim/package/stage.cmake)

# These stages also go into liblinkcast.so. Nothing replaces their functions there, so they may still be inlined.
block()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  string(APPEND CMAKE_CXX_FLAGS " -fno-semantic-interposition")
  add_subdirectory(models)
  add_subdirectory(traces)
  add_subdirectory(sim)
endblock()
add_subdirectory(calibrate)
include(sim/package/install.cmake)

if(LINKCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
