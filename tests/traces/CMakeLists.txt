linkcast_suite(traces
  SOURCES call_kind_test.cpp lct_test.cpp nsight_test.cpp output_file_test.cpp pytorch_test.cpp trace_builder_test.cpp
    xplane_test.cpp
  LIBRARIES linkcast_traces PkgConfig::zstd SQLite::SQLite3 ZLIB::ZLIB)
