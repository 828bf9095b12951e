#pragma once

#include <algorithm>
#include <vector>

#include "models/base/time.hpp"

namespace linkcast::inline base {

// The union of a set of intervals, such as all the times at which a link is busy.
class BusyTime {
 public:
  BusyTime() = default;
  // In any order.
  explicit BusyTime(std::vector<Interval> times) {
    std::ranges::sort(times, {}, &Interval::start);
    for (const Interval time : times) add(time);
  }

  // Intervals must be added in order of start.
  void add(Interval time) {
    if (!stretches_.empty() && time.start <= stretches_.back().end) {
      stretches_.back().end = std::max(stretches_.back().end, time.end);
    } else {
      stretches_.push_back(time);
    }
  }

  Nanoseconds during(Interval time) const {
    Nanoseconds total{};
    auto stretch = std::ranges::partition_point(stretches_, [&](Interval s) { return s.end <= time.start; });
    for (; stretch != stretches_.end() && stretch->start < time.end; ++stretch) {
      total += std::min(stretch->end, time.end) - std::max(stretch->start, time.start);
    }
    return total;
  }

 private:
  std::vector<Interval> stretches_;
};

}  // namespace linkcast::inline base
