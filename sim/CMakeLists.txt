add_library(linkcast_graph STATIC
  graph/build.cpp
  graph/host_waits.cpp
  graph/lags.cpp
  graph/launch_queue.cpp
  graph/occupancy.cpp
  graph/program.cpp
  graph/streams.cpp
  graph/wait_inference.cpp
  graph/window.cpp
  graph/work_graph.cpp)
target_link_libraries(linkcast_graph PUBLIC linkcast_traces PRIVATE Boost::headers)

add_library(linkcast_engine STATIC engine/engine.cpp engine/machine.cpp engine/max_min.cpp)
target_link_libraries(linkcast_engine PUBLIC linkcast_graph)

add_library(linkcast_analysis STATIC
  analysis/own_work.cpp
  analysis/predict.cpp
  analysis/recording_system.cpp
  analysis/replayer.cpp
  analysis/simulated_run.cpp
  analysis/summary.cpp
  analysis/uncertainty.cpp
  analysis/what_if.cpp)
target_link_libraries(linkcast_analysis PUBLIC linkcast_engine linkcast_models)

add_library(linkcast_report STATIC report/json.cpp report/terminal.cpp report/text.cpp)
target_link_libraries(linkcast_report PUBLIC linkcast_analysis nlohmann_json::nlohmann_json)

add_library(linkcast_commands STATIC cli/commands.cpp)
target_link_libraries(linkcast_commands PUBLIC linkcast_report)

add_executable(linkcast cli/main.cpp)
target_compile_definitions(linkcast PRIVATE LINKCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(linkcast PRIVATE linkcast_commands CLI11::CLI11)

linkcast_command_line(cli/main.cpp)
