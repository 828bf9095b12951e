add_library(linkcast_traces STATIC output_file.cpp)
target_link_libraries(linkcast_traces PUBLIC fmt::fmt)
