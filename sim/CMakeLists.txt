add_library(linkcast_graph STATIC
  graph/build.cpp
  graph/helpers.cpp
  graph/host_waits.cpp
  graph/lags.cpp
  graph/launch_queue.cpp
  graph/meetings.cpp
  graph/occupancy.cpp
  graph/process_traces.cpp
  graph/program.cpp
  graph/rank_graphs.cpp
  graph/loader_orders.cpp
  graph/loader_workers.cpp
  graph/recorded_loader.cpp
  graph/streams.cpp
  graph/thread_pools.cpp
  graph/wait_inference.cpp
  graph/window.cpp
  graph/work_graph.cpp)
target_link_libraries(linkcast_graph PUBLIC linkcast_traces PRIVATE Boost::headers)

add_library(linkcast_engine STATIC engine/engine.cpp engine/max_min.cpp engine/sharing.cpp)
target_link_libraries(linkcast_engine PUBLIC linkcast_graph PRIVATE Boost::headers)

add_library(linkcast_analysis STATIC
  analysis/advice.cpp
  analysis/analysis.cpp
  analysis/bandwidth_curve.cpp
  analysis/breakdown.cpp
  analysis/candidates.cpp
  analysis/chunk_loops.cpp
  analysis/collective_cost.cpp
  analysis/collective_model.cpp
  analysis/collective_routes.cpp
  analysis/collective_sweeps.cpp
  analysis/copy_model.cpp
  analysis/cost.cpp
  analysis/cost_run.cpp
  analysis/counters.cpp
  analysis/critical_path.cpp
  analysis/data_findings.cpp
  analysis/data_model.cpp
  analysis/data_stalls.cpp
  analysis/dials.cpp
  analysis/fabric.cpp
  analysis/figure_range.cpp
  analysis/gpu_cache.cpp
  analysis/host_use.cpp
  analysis/kernel_model.cpp
  analysis/knobs.cpp
  analysis/loader_findings.cpp
  analysis/loader_gate.cpp
  analysis/loader_plan.cpp
  analysis/machine_findings.cpp
  analysis/named_ranges.cpp
  analysis/nccl_model.cpp
  analysis/own_work.cpp
  analysis/predict.cpp
  analysis/rank_findings.cpp
  analysis/recording_system.cpp
  analysis/replayer.cpp
  analysis/rewrites.cpp
  analysis/rings.cpp
  analysis/routes.cpp
  analysis/scenarios.cpp
  analysis/seating.cpp
  analysis/sensitivity.cpp
  analysis/simulated_run.cpp
  analysis/sites.cpp
  analysis/summary.cpp
  analysis/sweep.cpp
  analysis/sweep_grid.cpp
  analysis/sweep_merge.cpp
  analysis/uncertainty.cpp
  analysis/what_if.cpp)
target_link_libraries(linkcast_analysis PUBLIC linkcast_engine linkcast_models PRIVATE Boost::headers Eigen3::Eigen Threads::Threads ZLIB::ZLIB)

add_library(linkcast_report STATIC
  report/advice_json.cpp
  report/advice_text.cpp
  report/analysis_json.cpp
  report/analysis_text.cpp
  report/json.cpp
  report/page/bandwidth_section.cpp
  report/page/decision_sections.cpp
  report/page/doubts.cpp
  report/page/html.cpp
  report/page/link_sections.cpp
  report/page/run_page.cpp
  report/page/system_page.cpp
  report/page/timeline_view.cpp
  report/page/validation_page.cpp
  report/svg.cpp
  report/sweep_json.cpp
  report/sweep_plot.cpp
  report/sweep_text.cpp
  report/systems_json.cpp
  report/systems_text.cpp
  report/terminal.cpp
  report/text.cpp)
target_link_libraries(linkcast_report PUBLIC linkcast_analysis nlohmann_json::nlohmann_json)

# The page's files are compiled in, so that the program needs none beside it.
set(page_assets "constexpr std::string_view linkcast_version = \"${PROJECT_VERSION}\";\n")
foreach(asset IN ITEMS page.html page.css timeline.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/${asset})
  file(READ report/page/${asset} text)
  string(MAKE_C_IDENTIFIER ${asset} name)
  string(APPEND page_assets "constexpr std::string_view ${name} = R\"asset(${text})asset\";\n")
endforeach()
file(CONFIGURE OUTPUT page_assets.inc CONTENT "@page_assets@" @ONLY)
target_include_directories(linkcast_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(linkcast_report PRIVATE Threads::Threads)

linkcast_protobuf(generated report/perfetto.proto)
add_library(linkcast_timeline STATIC ${generated} report/perfetto_writer.cpp report/timeline.cpp)
target_include_directories(linkcast_timeline SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(linkcast_timeline PUBLIC linkcast_analysis PRIVATE protobuf::libprotobuf-lite)

# What the helper programs' command lines need too.
add_library(linkcast_cli_support STATIC cli/completion.cpp cli/installed_files.cpp)
target_link_libraries(linkcast_cli_support PRIVATE linkcast_models fmt::fmt)

add_library(linkcast_commands STATIC
  cli/commands.cpp
  cli/convert_command.cpp
  cli/import_command.cpp
  cli/report_command.cpp
  cli/sweep_command.cpp
  cli/system_commands.cpp)
target_link_libraries(linkcast_commands PUBLIC linkcast_report PRIVATE linkcast_system_import linkcast_timeline)

# Needs neither METIS nor Graphviz, so that the executor does not.
add_library(linkcast_tasks STATIC
  placement/baselines.cpp
  placement/execution.cpp
  placement/list_scheduler.cpp
  placement/place.cpp
  placement/platform.cpp
  placement/refinement.cpp
  placement/slot_swaps.cpp
  placement/task_graph.cpp
  placement/task_times.cpp
  placement/workflows.cpp)
target_link_libraries(linkcast_tasks PUBLIC linkcast_analysis)

add_library(linkcast_placement STATIC
  placement/bisection.cpp
  placement/dot.cpp
  placement/graph_analysis.cpp
  placement/graph_file.cpp
  placement/graph_setup.cpp
  placement/graph_sweep.cpp
  placement/joined_nodes.cpp)
target_include_directories(linkcast_placement SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
target_link_libraries(linkcast_placement PUBLIC linkcast_tasks PRIVATE Boost::headers ${METIS_LIBRARY} PkgConfig::cgraph)

add_library(linkcast_graph_commands STATIC
  cli/graph_commands.cpp report/page/graph_page.cpp report/placed_graph_json.cpp report/placed_graph_text.cpp)
target_link_libraries(linkcast_graph_commands PUBLIC linkcast_commands linkcast_placement)

add_executable(linkcast cli/main.cpp)
target_compile_definitions(linkcast PRIVATE LINKCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(linkcast PRIVATE linkcast_cli_support linkcast_graph_commands CLI11::CLI11)

linkcast_command_line(cli/main.cpp)

add_library(linkcast_library SHARED library/linkcast.cpp)
# Its structs may grow from one minor version to the next, so each has its own file name.
set_target_properties(linkcast_library PROPERTIES
  OUTPUT_NAME linkcast EXPORT_NAME linkcast
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(linkcast_library INTERFACE cxx_std_17)
target_include_directories(linkcast_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/library>)
target_link_libraries(linkcast_library PRIVATE linkcast_commands)
target_link_options(linkcast_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
set_target_properties(linkcast_library PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
