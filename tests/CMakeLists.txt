find_package(doctest REQUIRED)
include(support/python_tests.cmake)

add_library(doctest_main OBJECT doctest_main.cpp)
target_link_libraries(doctest_main PUBLIC doctest::doctest)
target_compile_definitions(doctest_main PUBLIC LINKCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# A doctest program of SOURCES and of every .cpp file in FOLDERS:
#   linkcast_suite(NAME [SOURCES files...] [FOLDERS folders...] LIBRARIES targets...)
function(linkcast_suite name)
  cmake_parse_arguments(suite "" "" "SOURCES;FOLDERS;LIBRARIES" ${ARGN})
  foreach(folder IN LISTS suite_FOLDERS)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(APPEND suite_SOURCES ${found})
  endforeach()
  add_executable(test_${name} ${suite_SOURCES})
  target_link_libraries(test_${name} PRIVATE doctest_main ${suite_LIBRARIES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # Optimising doctest's macros takes far longer than running them.
  target_compile_options(test_${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND test_${name})
  foreach(source IN LISTS suite_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    set_property(GLOBAL APPEND PROPERTY LINKCAST_REGISTERED ${source})
  endforeach()
endfunction()

add_subdirectory(traces)
add_subdirectory(models)
add_subdirectory(sim)
add_subdirectory(calibrate)
add_subdirectory(cli)
add_subdirectory(python)
add_subdirectory(accuracy)
add_subdirectory(install)
add_subdirectory(fuzz)

if(LINKCAST_QUICK)
  set(on_request EXCLUDE_FROM_ALL)
endif()
add_subdirectory(gpu/programs ${on_request})
add_subdirectory(benchmarks)  # always, since they break when the library changes

add_subdirectory(tooling)  # last, since it checks that the folders above leave out no test
