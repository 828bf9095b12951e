#pragma once

#include <string_view>

#include "sim/placement/task_graph.hpp"

namespace linkcast::placement {

// Reads a workflow instance in WfCommons' JSON, of any version from 1.0 to 1.5. Each task runs on a core for its
// recorded time, and each file becomes a datum. Throws InputError.
TaskGraph parse_wfcommons(std::string_view json, const std::string& file_name);

}  // namespace linkcast::placement
