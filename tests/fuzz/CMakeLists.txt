add_library(fuzz_readers STATIC containers.cpp readers.cpp)
target_link_libraries(fuzz_readers PRIVATE linkcast_library PkgConfig::zstd SQLite::SQLite3 ZLIB::ZLIB)

# Only the fuzz preset has libFuzzer to link with. Elsewhere the file is still compiled, and so linted.
if(LINKCAST_FUZZ)
  add_executable(fuzzer fuzzer.cpp)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT fuzzer.cpp)
  target_compile_options(fuzzer PRIVATE -O0)
  target_compile_options(fuzz_readers PRIVATE -O0)
endif()
target_link_libraries(fuzzer PRIVATE fuzz_readers protobuf::libprotobuf-lite)

linkcast_suite(fuzz SOURCES findings_test.cpp LIBRARIES fuzz_readers)
target_compile_definitions(test_fuzz PRIVATE LINKCAST_FUZZ_SEEDS="${CMAKE_CURRENT_BINARY_DIR}/seeds")
add_test(NAME fuzz_seeds COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(fuzz_seeds PROPERTIES FIXTURES_SETUP seeds)
set_tests_properties(fuzz PROPERTIES FIXTURES_REQUIRED seeds)
