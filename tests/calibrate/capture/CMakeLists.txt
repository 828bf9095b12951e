add_executable(stand_in stand_in.cpp)
target_link_libraries(stand_in PRIVATE linkcast_recorder)
set_target_properties(stand_in PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_library(stand_in_runs INTERFACE)
target_compile_definitions(stand_in_runs INTERFACE LINKCAST_STAND_IN="$<TARGET_FILE:stand_in>")
target_link_libraries(stand_in_runs INTERFACE linkcast_session)
add_dependencies(stand_in_runs stand_in)

linkcast_suite(capture LIBRARIES stand_in_runs SOURCES
  channel_test.cpp repeat_pace_test.cpp cupti_choice_test.cpp session_test.cpp xla_graphs_test.cpp
  ${PROJECT_SOURCE_DIR}/calibrate/capture/injected/xla_graphs.cpp)
set_tests_properties(capture PROPERTIES TIMEOUT 300)

add_executable(waiting_program waiting_program.cpp)
target_link_libraries(waiting_program PRIVATE linkcast_recorder ${CMAKE_DL_LIBS})
set_target_properties(waiting_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

function(mock_library name version)
  add_library(mock_${name} SHARED mock_cufile.cpp)
  set_target_properties(mock_${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib/mock_cufile)
  string(TOUPPER ${name} upper)
  target_compile_definitions(waiting_program PRIVATE LINKCAST_MOCK_${upper}="$<TARGET_FILE:mock_${name}>")
  add_dependencies(waiting_program mock_${name})
endfunction()
mock_library(cufile 0)
mock_library(cuda 1)

linkcast_suite(waits SOURCES waits_test.cpp LIBRARIES stand_in_runs)
add_dependencies(test_waits waiting_program)
target_compile_definitions(test_waits PRIVATE
  LINKCAST_PRELOAD="$<TARGET_FILE:linkcast_preload>" LINKCAST_WAITING_PROGRAM="$<TARGET_FILE:waiting_program>")
find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  target_compile_definitions(test_waits PRIVATE
    LINKCAST_PYTHON="${Python3_EXECUTABLE}" LINKCAST_WAITING_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/waiting_program.py"
    LINKCAST_PYTHON_LOCKS_ARE_SEMAPHORES=$<VERSION_LESS:${Python3_VERSION},3.13>)
endif()
add_test(NAME preload_library
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/preload_test.sh $<TARGET_FILE:linkcast_preload> ${CMAKE_CXX_COMPILER})

# NVIDIA's wheels of CUDA 12.4, which ./dev test installs under LINKCAST_CUDA12_WHEELS.
set(wheels ${PROJECT_SOURCE_DIR}/.venv/cuda12/nvidia)
if(TARGET linkcast_capture AND EXISTS ${wheels})
  file(GLOB headers12 ${wheels}/*/include)
  linkcast_capture_library(capture_with_cuda12 ${headers12})
  add_executable(cupti_layout cupti_layout.cpp)
  add_executable(cupti_layout12 cupti_layout.cpp)
  target_include_directories(cupti_layout SYSTEM PRIVATE $<TARGET_PROPERTY:linkcast_capture,INCLUDE_DIRECTORIES>)
  target_include_directories(cupti_layout12 SYSTEM PRIVATE ${headers12})
  set_target_properties(capture_with_cuda12 cupti_layout cupti_layout12 PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME capture_with_cuda12 COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/cuda12_test.sh
    $<TARGET_FILE:linkcast_capture> $<TARGET_FILE:cupti_layout> $<TARGET_FILE:cupti_layout12> ${wheels})
endif()

# These tests fill CUDA 13's records and use its NVTX headers.
if(TARGET linkcast_capture AND CUDAToolkit_VERSION_MAJOR GREATER 12)
  linkcast_suite(activity SOURCES activity_test.cpp ${PROJECT_SOURCE_DIR}/calibrate/capture/injected/activity.cpp)
  # The headers alone: the test must start where there is no driver.
  target_include_directories(test_activity SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS} $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)

  # The capture library's NVTX side, which loads without a driver.
  set(injected ${PROJECT_SOURCE_DIR}/calibrate/capture/injected)
  add_library(nvtx_hooks MODULE ${injected}/nccl_calls.cpp ${injected}/nvtx.cpp)
  add_executable(mock_nccl mock_nccl.cpp)
  foreach(target IN ITEMS nvtx_hooks mock_nccl)
    target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(${target} PRIVATE linkcast_recorder ${CMAKE_DL_LIBS})
    set_target_properties(${target} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  endforeach()
  linkcast_suite(nccl_capture SOURCES nccl_test.cpp LIBRARIES stand_in_runs)
  add_dependencies(test_nccl_capture nvtx_hooks mock_nccl)
  target_compile_definitions(test_nccl_capture PRIVATE
    LINKCAST_MOCK_NCCL="$<TARGET_FILE:mock_nccl>" LINKCAST_NVTX_HOOKS="$<TARGET_FILE:nvtx_hooks>"
    LINKCAST_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
  find_library(NCCL_LIBRARY nccl PATHS ${CUDAToolkit_LIBRARY_DIR} NO_DEFAULT_PATH)
  if(NCCL_LIBRARY)
    target_compile_definitions(test_nccl_capture PRIVATE LINKCAST_REAL_NCCL="${NCCL_LIBRARY}")
  endif()

  if(TARGET linkcast_python)
    linkcast_suite(marks SOURCES marks_test.cpp LIBRARIES stand_in_runs)
    add_dependencies(test_marks nvtx_hooks linkcast_python)
    target_compile_definitions(test_marks PRIVATE LINKCAST_NVTX_HOOKS="$<TARGET_FILE:nvtx_hooks>"
      LINKCAST_INTERPRETER="${LINKCAST_TEST_PYTHON}" LINKCAST_PYTHON_PATH="${PROJECT_BINARY_DIR}/python")
  endif()

  add_test(NAME capture_library
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/library_test.sh $<TARGET_FILE:linkcast_capture>)
endif()
