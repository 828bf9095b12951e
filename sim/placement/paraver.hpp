#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "models/base/time.hpp"

// What a Paraver trace of COMPSs says about its tasks. The event types are those of COMPSs 2 and 3.

namespace linkcast::placement {

struct TracedTask {
  Interval time;
  std::uint64_t node = 0;      // Paraver's "task": the master, or one worker
  std::uint64_t thread = 0;    // of that node
  std::uint64_t function = 0;  // a key of read_function_names()
  std::uint64_t cores = 1;
  std::uint64_t gpus = 0;
  std::uint64_t written_bytes = 0;  // of the objects that it serialized, where the trace has that
};

struct ParaverTrace {
  std::map<std::uint64_t, TracedTask> tasks;         // by ID; a task that was tried again has its last run
  std::map<std::uint32_t, std::uint64_t> transfers;  // their bytes, by tag
  bool is_cut_off = false;                           // its records end before the time in its header
};

// Reads a .prv file, which may be packed. Throws InputError.
ParaverTrace read_paraver(const std::string& path);
// The names of the tasks' functions in a .pcf file. There are none if the file is missing.
std::map<std::uint64_t, std::string> read_function_names(const std::string& path);

}  // namespace linkcast::placement
