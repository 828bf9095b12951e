#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "models/base/time.hpp"

namespace linkcast::placement {

// What is known about the real run that a task graph was read from.
struct RecordedRun {
  std::string manager;     // such as Pegasus or COMPSs
  Nanoseconds makespan{};  // zero if the file has none
  std::size_t nodes = 1;
  std::size_t cores = 0;  // of each node; zero if the file does not say
  std::size_t gpus = 0;   // of all nodes
  // A simulated task takes one processor. If the real ones took several cores, a processor stands for that many.
  std::size_t cores_for_a_task = 1;

  // The time that the manager holds a processor for each task, besides the task's own: queueing, staging and start-up.
  Duration task_overhead{};
  bool is_overhead_measured = false;  // otherwise it is fitted to the makespan

  // The run simulated on the recorded number of processors, without and with that overhead. Zero if the file has no
  // makespan or no cores.
  Nanoseconds tasks_alone{};
  Nanoseconds replayed{};

  std::set<std::string> assumptions;
};

}  // namespace linkcast::placement
