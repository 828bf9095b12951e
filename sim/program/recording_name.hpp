#pragma once

#include <string>

#include "traces/trace.hpp"

namespace linkcast::program {

// What a result is about, so that a saved one can be told from others.
struct RecordingName {
  std::string path;      // the file or folder as it was given; the first of several
  std::string gpu_name;  // as the driver reports it; empty if the trace does not say
};

// The name of the GPU that ran the first op. A trace lists every GPU of the machine, and the first may be one that only
// drives the display.
inline std::string_view name_of_used_gpu(const traces::Trace& trace) {
  const std::uint32_t used = trace.ops.empty() ? 0 : trace.streams[trace.ops.front().stream].device;
  for (const traces::Gpu& gpu : trace.gpus) {
    if (gpu.limits.device == used) return gpu.name;
  }
  return trace.gpus.empty() ? std::string_view() : trace.gpus.front().name;
}

}  // namespace linkcast::program
