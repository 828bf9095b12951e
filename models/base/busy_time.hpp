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
    return sum_from(std::ranges::partition_point(stretches_, [&](Interval s) { return s.end <= time.start; }), time);
  }
  // The same without a search, for times that are asked for in order of start. `passed` is 0 at first.
  Nanoseconds during(Interval time, std::ptrdiff_t& passed) const {
    while (passed < std::ssize(stretches_) && stretches_[passed].end <= time.start) ++passed;
    return sum_from(stretches_.begin() + passed, time);
  }

 private:
  Nanoseconds sum_from(std::vector<Interval>::const_iterator stretch, Interval time) const {
    Nanoseconds total{};
    for (; stretch != stretches_.end() && stretch->start < time.end; ++stretch) {
      total += std::min(stretch->end, time.end) - std::max(stretch->start, time.start);
    }
    return total;
  }

  std::vector<Interval> stretches_;
};

}  // namespace linkcast::inline base
