set(generated ${CMAKE_CURRENT_BINARY_DIR}/trace.pb.cc ${CMAKE_CURRENT_BINARY_DIR}/trace.pb.h)
add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc --cpp_out ${PROJECT_BINARY_DIR} -I ${PROJECT_SOURCE_DIR} traces/trace.proto
  DEPENDS trace.proto)
set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS -w)

add_library(linkcast_traces STATIC
  ${generated}
  call_kind.cpp
  importers/json_splitter.cpp
  importers/pytorch.cpp
  input_file.cpp
  lct_reader.cpp
  lct_writer.cpp
  load.cpp
  output_file.cpp
  trace_builder.cpp
  warnings.cpp)
target_include_directories(linkcast_traces SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(linkcast_traces
  PUBLIC fmt::fmt
  PRIVATE Boost::headers protobuf::libprotobuf-lite simdjson::simdjson PkgConfig::zstd ZLIB::ZLIB)
