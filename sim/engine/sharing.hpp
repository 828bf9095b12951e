#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sim/engine/machine.hpp"
#include "sim/engine/max_min.hpp"

namespace linkcast {

// Below this speed a task stands still: it is what rounding leaves of a full GPU.
inline constexpr double stalled_speed = 1e-9;

// Told of each stretch of time in which a kernel or transfer ran at a constant speed.
using ProgressObserver = std::function<void(Index node, Interval time, double speed)>;

// The kernels and transfers that are running, and how fast each goes, from 0 to 1 of its speed alone.
//
// Transfers share links max-min fairly. Kernels share as the GPU's block scheduler has them: by priority, then first
// come first served, each taking what the ones before it leave. So tasks fall into groups that cannot affect each
// other, all transfers and each GPU's kernels, and a start or an end changes speeds in its own group only.
class Sharing {
 public:
  struct Running {
    Task task;
    Index node = 0;
    double speed = 0;
    Nanoseconds since{};                    // at this speed
    double done_ns = 0;                     // by then, of its time alone
    Nanoseconds ends = Nanoseconds::max();  // if the speed stays

    double done_by(Nanoseconds time) const { return done_ns + speed * static_cast<double>((time - since).count()); }
  };
  struct Place {
    Index group = 0;
    Index position = 0;
  };
  struct End {
    Nanoseconds time = Nanoseconds::max();
    Place place;
  };

  explicit Sharing(const Machine& machine, ProgressObserver observe = {});

  void start(Index node, const Task& task, Nanoseconds now);
  Running stop(Place place, Nanoseconds now);
  Place find(Index node, const Task& task) const;

  // When the first task will have done all its work, unless another starts or stops before. Never, if none runs.
  End next_end() const { return earliest_[1]; }

 private:
  static constexpr Index transfers = 0;
  static Index group_of(const Task& task) { return task.kind == Task::Kind::transfer ? transfers : 1 + task.resource; }

  void reshare(Index group, Nanoseconds now);
  void set_speed(Running& running, double speed, Nanoseconds now) const;

  const Machine& machine_;
  ProgressObserver observe_;
  std::vector<std::vector<Running>> groups_;  // kernels in the order in which they are served
  std::vector<End> earliest_;  // a tournament: entry i is the earlier of 2i and 2i + 1, and the second half is by group
  std::vector<Flow> flows_;    // one for each transfer
  MaxMinSolver solver_;
};

}  // namespace linkcast
