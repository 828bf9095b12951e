#pragma once

#include <algorithm>
#include <ctime>
#include <utility>

#include "traces/records.hpp"

namespace linkcast::capture {

// Measures the time that the calling thread spends off its CPU.
class OffCpuClock {
 public:
  // That time since the last lap. The CPU clock costs a system call, so laps too short to hold a wait are run together.
  Nanoseconds lap(Nanoseconds now) {
    constexpr Nanoseconds shortest_lap = std::chrono::microseconds(100);
    if (now - wall_ < shortest_lap) return {};
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    const Nanoseconds cpu = std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
    const Nanoseconds used = cpu - std::exchange(cpu_, cpu);
    const Nanoseconds since = std::exchange(wall_, now);
    return since == Nanoseconds(0) ? Nanoseconds(0) : std::max(Nanoseconds(0), now - since - used);
  }

 private:
  Nanoseconds wall_{};
  Nanoseconds cpu_{};
};

}  // namespace linkcast::capture
