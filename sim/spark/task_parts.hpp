#pragma once

#include <array>
#include <numeric>

#include "models/base/units.hpp"
#include "sim/spark/application.hpp"

namespace linkcast::spark {

// What a task held its slot for.
enum class Part : std::uint8_t {
  storage,  // off the CPU, in a task that read, wrote or spilled
  fetch,
  shuffle_write,
  host_link,
  gpu,
  gpu_wait,
  operators,  // on the CPU, in the JVM
  python,
  scheduling,  // starting the task, and its share of the slots that stood empty while tasks waited
  unknown,
};

struct TaskParts {
  std::array<Duration, static_cast<std::size_t>(Part::unknown) + 1> times{};
  double link_bytes = 0;  // that cross the host link if the task runs on a GPU
  double remote_bytes = 0;
  double local_bytes = 0;

  Duration total() const { return std::accumulate(times.begin(), times.end(), Duration()); }
  Duration& operator[](Part part) { return times[static_cast<std::size_t>(part)]; }
  Duration operator[](Part part) const { return times[static_cast<std::size_t>(part)]; }
};

// By stage and task. RAPIDS does not time the copies of files and shuffles, so those are worked out from `link`.
// With fewer `slots` than the application had, fewer of them stand empty.
std::vector<std::vector<TaskParts>> split_tasks(const Application& application, Bandwidth link, int slots);

}  // namespace linkcast::spark
