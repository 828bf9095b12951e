#pragma once

#include <array>
#include <vector>

#include "traces/trace.hpp"

namespace linkcast::engine {

// A queue of transfers, which are served in order, and the links that they cross.
struct CopyEngine {
  std::vector<std::uint32_t> route;  // indices into Machine::link_bytes_per_second
  double weight = 1;                 // its weight in the max-min sharing of a saturated link
  int at_once = 1;                   // how many transfers of the queue can run concurrently
  Index queue = none;                // the engine whose queue it shares, if both are one piece of hardware
  std::vector<double> loads;         // for each link of the route, bytes carried per byte moved; empty if all are 1
  Index next_part = none;            // for a collective: its engine on the next cluster node
};

// The hardware as the simulation sees it: bandwidth limits, copy engines and GPUs. fabric::Fabric builds one from a
// system.
struct Machine {
  std::vector<double> link_bytes_per_second;
  std::vector<CopyEngine> engines;
  Index gpus = 1;
  // By GPU, if any kernel uses host memory: the engine whose route its kernels' reads take. Writes take the next one.
  std::vector<Index> kernel_engines;
};

// The resource that a node of the work graph needs, and for how long.
struct Task {
  enum class Kind : std::uint8_t {
    delay,  // uses no shared resource; a host instant is a delay of zero
    kernel,
    transfer,
    collective,  // a transfer that does not queue. It has a part on each cluster node, and ends with the last
  };

  static constexpr double weight_unit = 0.125;

  Kind kind = Kind::delay;
  std::uint8_t weight = 8;             // on links, in weight_units; it multiplies its engine's
  std::int16_t priority = 0;           // of a kernel; lower goes first
  Index resource = 0;                  // the GPU or the copy engine
  Nanoseconds alone{};                 // its duration when nothing else runs
  double demand = 0;                   // what it uses when alone: a kernel's waves, or a transfer's bytes per second
  std::array<float, 2> host_demand{};  // the bytes per second that a kernel reads from host memory, and writes to it

  bool operator==(const Task&) const = default;

  bool is_on_links() const { return kind >= Kind::transfer; }
  bool uses_host() const { return kind == Kind::kernel && host_demand != std::array<float, 2>{}; }
  bool has_parts() const { return kind == Kind::collective || uses_host(); }
};

// Visits each cluster node's part of a collective. A kernel that uses host memory has a part on its GPU, and then one
// on the link for each direction. Such tasks end with their last part. Any other task is visited once.
template <class Visit>
void for_each_part(const Machine& machine, Task task, Visit visit) {
  do {
    visit(task);
  } while (task.kind == Task::Kind::collective && (task.resource = machine.engines[task.resource].next_part) != none);
  if (!task.uses_host()) return;
  for (Index direction = 0; direction < task.host_demand.size(); ++direction) {
    if (task.host_demand[direction] == 0) continue;
    visit(Task{.kind = Task::Kind::collective,
               .weight = task.weight,
               .resource = machine.kernel_engines[task.resource] + direction,
               .alone = task.alone,
               .demand = task.host_demand[direction]});
  }
}

}  // namespace linkcast::engine
