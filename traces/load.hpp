#pragma once

#include <string>
#include <vector>

#include "traces/trace.hpp"

namespace linkcast {

// Reads the files, or the files in the folders, as the processes of one run. Formats are recognised by content.
// Throws TraceError.
Trace load_trace(const std::vector<std::string>& paths);

}  // namespace linkcast
