#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace linkcast {

// Fractions of a nanosecond matter in ratios of curves; the replay rounds once, to whole nanoseconds.
using Duration = std::chrono::duration<double, std::nano>;

struct Bandwidth {
  double bytes_per_second = 0;

  Duration time_for(double bytes) const { return Duration(1e9 * bytes / bytes_per_second); }
};

enum class Direction : std::uint8_t { h2d, d2h };
inline constexpr std::array directions{Direction::h2d, Direction::d2h};
std::string_view to_string(Direction direction);

template <class T>
struct PerDirection {
  T h2d{};
  T d2h{};

  T& operator[](Direction direction) { return direction == Direction::h2d ? h2d : d2h; }
  const T& operator[](Direction direction) const { return direction == Direction::h2d ? h2d : d2h; }
};

enum class Origin : std::uint8_t { measured, published, assumed };
std::string_view to_string(Origin origin);

// A number with its pedigree.
template <class T>
struct Figure {
  T value{};
  Origin origin = Origin::assumed;
  std::string source;
  double spread = 0;  // relative: the true value is expected within value * (1 +- spread)
};

// What one copy costs in a queue of copies: time(n) = (latency + n / bandwidth) * correction(n).
// The correction bends the line through the measurements, so editing the bandwidth still moves the whole curve.
struct Curve {
  struct Point {
    std::uint64_t bytes = 0;
    double correction = 1;  // linear in log(bytes) between points, constant beyond them
    double spread = 0;      // of the measurements at this size
  };

  Figure<Bandwidth> bandwidth;
  Figure<Duration> latency;
  std::vector<Point> points;  // by size; none for a straight line

  Duration time(std::uint64_t bytes) const;
};

// The link between a GPU and its host's memory.
struct HostLink {
  std::string name;
  PerDirection<Curve> pinned;
  PerDirection<Figure<double>> both_ways;  // share of its one-way rate that a direction keeps while the other is busy
};

struct Host {
  PerDirection<Curve> pageable;  // bound by the host's memcpy: a slower link can lengthen it, a faster one does little
  Figure<Duration> launch_latency;  // one kernel launch call, without a profiler
  Figure<Duration> sync_latency;    // what waiting for an empty kernel adds to its launch
};

struct System {
  std::string name;
  std::string description;
  std::string gpu;  // as the driver names it; empty for a link on its own
  HostLink host_link;
  Host host;
};

}  // namespace linkcast
