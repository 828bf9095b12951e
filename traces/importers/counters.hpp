#pragma once

#include <string>
#include <string_view>

#include "traces/trace.hpp"

namespace linkcast::traces {

// Gives the trace's kernels the accesses to host memory that Nsight Compute counted in another run of the program.
// `csv` is the output of `ncu --csv`, with or without `--page raw`; docs/reference/capture.md names the metrics.
// Errors are InputError, reading "file:line: cause; remedy".
void add_counters(std::string_view csv, const std::string& file_name, Trace& trace);
void load_counters(const std::string& path, Trace& trace);

}  // namespace linkcast::traces
