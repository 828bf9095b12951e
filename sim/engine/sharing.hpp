#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "sim/engine/machine.hpp"
#include "sim/engine/max_min.hpp"

namespace linkcast::engine {

// A task below this speed is stalled. On a full GPU, rounding can leave it a tiny speed in place of zero.
inline constexpr double stalled_speed = 1e-9;

// Called for each interval in which a kernel or a transfer ran at a constant speed.
using ProgressObserver = std::function<void(Index node, Interval time, double speed)>;

// The kernels and transfers that are running, and the speed of each: from 0 (stalled) to 1 (as fast as when alone).
//
// Transfers share links max-min fairly. Kernels share a GPU as under its block scheduler: by priority, then first come
// first served, each taking the room that the earlier ones leave.
//
// Tasks are kept in groups that cannot affect each other: the kernels of one GPU, and the transfers of one island,
// which is a set of links that routes connect. A start or an end recomputes the speeds of its own group only.
class Sharing {
 public:
  struct Running {
    Task task;
    Index node = 0;
    Index turn = 0;      // counts the starts
    double left_ns = 0;  // the work that remains, as time at full speed
    double speed = 0;
  };
  struct Place {
    Index group = 0;
    Index position = 0;  // in running_with(); none for a kernel that is set aside
    Index node = none;
  };

  explicit Sharing(const Machine& machine, ProgressObserver observe = {});
  Sharing(const Sharing&) = delete;
  ~Sharing();

  void start(Index node, const Task& task, Nanoseconds now);
  Running stop(Place place, Nanoseconds now);
  Place find(Index node, const Task& task) const;

  // The running tasks of `task`'s group. Among many kernels, those whose speed the latest start or stop left as it was
  // may be set aside, and are then missing.
  std::span<const Running> running_with(const Task& task) const { return groups_[group_of(task)].running; }

  // When the next task ends if the speeds stay as they are. Nanoseconds::max() if none runs.
  Nanoseconds next_end() const { return ends_[earliest_[1]]; }
  Place next_to_end() const { return {earliest_[1], groups_[earliest_[1]].first_to_end}; }

 private:
  class Crowd;

  struct Group {
    std::vector<Running> running;  // kernels in scheduling order, or transfers in the order of their flows
    Nanoseconds since{};           // when the speeds last changed
    Index first_to_end = 0;
    std::unique_ptr<Crowd> crowd;  // of a GPU, while it has kernels set aside
  };

  // The machine's links split into islands, and renumbered within each.
  struct Islands {
    explicit Islands(const Machine& machine);

    std::vector<std::vector<double>> capacities;     // by island
    std::vector<Index> of_engine;                    // by engine: its island
    std::vector<std::vector<std::uint32_t>> routes;  // by engine
  };

  // Groups are numbered with the islands first, and then the GPUs.
  Index group_of(const Task& task) const {
    return task.is_on_links() ? islands_.of_engine[task.resource] : first_gpu_ + task.resource;
  }

  void advance(Group& group, Nanoseconds now) const;
  void set_aside(Group& group) const;
  void reshare(Index index);
  void set_end(Index group, Nanoseconds time);

  const Machine& machine_;
  ProgressObserver observe_;
  Islands islands_;
  Index first_gpu_;
  Index starts_ = 0;
  std::vector<FairRates> rates_;  // by island
  std::vector<Group> groups_;
  std::vector<Nanoseconds> ends_;  // by group
  std::vector<Index> earliest_;    // a tournament tree of groups: entry i is whichever of 2i and 2i + 1 ends first
};

}  // namespace linkcast::engine
