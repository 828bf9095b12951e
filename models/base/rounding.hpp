#pragma once

#include <algorithm>
#include <chrono>

#include "models/base/time.hpp"

namespace linkcast::inline base {

// Simulated times saturate here, at 73 years, so that adding a few of them cannot overflow.
inline constexpr Nanoseconds longest_time{std::int64_t{1} << 61};

// Rounds to the nearest nanosecond. It runs for every edge of every replay, where std::llround took a fifth of the
// time.
[[gnu::always_inline]] inline Nanoseconds rounded(std::chrono::duration<double, std::nano> time) {
  constexpr auto limit = static_cast<double>(longest_time.count());
  const double bounded = std::max(-limit, std::min(limit, time.count()));
  return Nanoseconds(static_cast<std::int64_t>(bounded + (bounded < 0 ? -0.5 : 0.5)));
}

// Saturating addition.
inline Nanoseconds later(Nanoseconds time, Nanoseconds by) {
  return std::clamp(time + by, -longest_time, longest_time);
}

[[gnu::always_inline]] inline Nanoseconds scaled(Nanoseconds time, double factor) {
  return factor == 1 ? time : rounded(time * factor);
}

}  // namespace linkcast::inline base
