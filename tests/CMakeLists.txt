find_package(doctest REQUIRED)

add_library(doctest_main OBJECT doctest_main.cpp)
target_link_libraries(doctest_main PUBLIC doctest::doctest)
target_compile_definitions(doctest_main PUBLIC LINKCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One doctest program per stage: linkcast_suite(NAME SOURCES files... LIBRARIES targets...)
function(linkcast_suite name)
  cmake_parse_arguments(suite "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} ${suite_SOURCES})
  target_link_libraries(test_${name} PRIVATE doctest_main ${suite_LIBRARIES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # Optimising doctest's macros takes far longer than running them.
  target_compile_options(test_${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

add_subdirectory(traces)
add_subdirectory(models)
add_subdirectory(sim)
add_subdirectory(calibrate)
add_subdirectory(cli)
add_subdirectory(gpu/programs)
add_subdirectory(benchmarks)
