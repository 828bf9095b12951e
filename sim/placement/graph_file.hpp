#pragma once

#include <span>

#include "sim/placement/task_graph.hpp"

namespace linkcast::placement {

// The newest version of the task graph format (docs/reference/files.md). All older versions still load.
inline constexpr int task_graph_format = 1;

// Parses DOT or YAML, chosen by the file's extension or else by its content. Throws InputError.
TaskGraph parse_task_graph(std::string_view bytes, const std::string& file_name);
// Reads such a file, or a recorded workflow, which it also replays.
TaskGraph load_task_graph(const std::string& path);
// Whether the path is a WfCommons instance, or a file or the folder of a COMPSs run.
bool names_recorded_workflow(const std::string& path);
bool names_dot_file(const std::string& path);

// Writes DOT that parse_task_graph() can read, and that Graphviz draws with each task's processor.
std::string to_dot(const TaskGraph& graph, std::span<const std::string> processor_of_task);

}  // namespace linkcast::placement
