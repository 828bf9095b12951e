#pragma once

#include <map>
#include <vector>

#include "sim/engine/machine.hpp"
#include "sim/graph/build.hpp"
#include "sim/replay/recording.hpp"

namespace linkcast::replay {

// One copy that replaces several, in a rewritten program.
struct MergedCopy {
  std::uint64_t bytes = 0;
  Nanoseconds time{};  // alone, on the recording machine
};

// The task of each op on the recording machine, with the time that it lost to contention removed.
struct RecordedWork {
  RecordedWork(const Recording& recording, const graph::BuiltGraph& built);

  // A copy's time when alone, capped if it is an outlier.
  Nanoseconds usual_time(Index copy) const {
    const auto outlier = outliers.find(copy);
    return outlier == outliers.end() ? tasks[copy].alone : outlier->second;
  }

  engine::Machine machine;
  std::vector<engine::Task> tasks;        // by op
  std::map<Index, Nanoseconds> outliers;  // by op: the capped time of a copy far slower than others of its size
  std::map<Index, MergedCopy> merged;     // by op
  std::vector<Index> exchange_of;         // by op: the exchange whose data it moves; empty without NCCL
  bool has_peer_copies = false;
};

}  // namespace linkcast::replay
