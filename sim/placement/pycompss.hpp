#pragma once

#include "sim/placement/task_graph.hpp"

namespace linkcast::placement {

// What `runcompss --graph --tracing` writes.
struct CompssFiles {
  std::string graph;  // complete_graph.dot
  std::string trace;  // NAME.prv
  std::string names;  // NAME.pcf, which may be missing
};

// Whether the path is a .prv file, COMPSs' graph, or a folder that holds that graph.
bool names_compss_run(const std::string& path);
// Finds the other files of the run from such a path. Throws InputError.
CompssFiles find_compss_files(const std::string& path);

// Joins the graph's dependencies with the trace's times and sizes. Where the main program waits for tasks, what it does
// next becomes a task too. Throws InputError. Not thread-safe, like parse_dot().
TaskGraph read_compss_run(const CompssFiles& files);

}  // namespace linkcast::placement
