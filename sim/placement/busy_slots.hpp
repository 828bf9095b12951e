#pragma once

#include <vector>

#include "models/base/time.hpp"

namespace linkcast::placement {

// The intervals in which a processor or a link is reserved, for list schedulers that insert work into gaps.
class BusySlots {
 public:
  // The earliest time from `ready` on at which a gap of `length` starts.
  Nanoseconds first_fit(Nanoseconds ready, Nanoseconds length) {
    return last_end_ <= ready ? ready : search(ready, length);
  }
  // `time` must lie in a gap.
  void reserve(Interval time);

 private:
  // Consecutive intervals. Keeping them in short runs makes an insertion cheap, and lets a search skip a whole run.
  struct Run {
    std::vector<Interval> busy;  // sorted, with adjacent ones merged
    Nanoseconds end{};           // of the last
    Nanoseconds widest_gap{};    // no gap between them is longer
  };

  Run* run_past(Nanoseconds time);
  Nanoseconds search(Nanoseconds ready, Nanoseconds length);

  std::vector<Run> runs_;
  Nanoseconds last_end_{};
};

}  // namespace linkcast::placement
