#pragma once

#include <set>

#include "models/base/parallel.hpp"
#include "sim/choice/price_list.hpp"
#include "sim/sweep/bandwidth_curve.hpp"
#include "sim/sweep/sweep_grid.hpp"

namespace linkcast::sweep {

// One part of a sweep that is split over several processes. Points are dealt round-robin, so that each shard gets both
// slow and quick ones.
struct Shard {
  std::size_t number = 1;  // from 1
  std::size_t count = 1;

  std::vector<std::size_t> points(std::size_t grid_size) const;
};

// The range of a predicted time: Prediction's `low` and `high`.
struct TimeRange {
  Nanoseconds low{};
  Nanoseconds high{};
};

// What a point costs on its machine as that is sold, which is with its own GPU.
struct PointPrice {
  double per_hour = 0;
  Nanoseconds time{};
  std::optional<Nanoseconds> step;
  double work = 1;   // choice::work_of()
  bool fits = true;  // false if the job is known not to fit in that GPU's memory

  double of_run() const { return predict::Price{per_hour}.of(time); }
  double of_1000_steps() const { return predict::Price{per_hour}.of_1000_steps(*step); }
};

// A point's run with the GPU that its machine is sold with.
struct OwnGpuRun {
  std::string gpu;
  Nanoseconds time{};
};

struct SweepPoint {
  std::size_t index = 0;  // in the grid
  Nanoseconds time{};
  Bandwidth upload_rate;
  std::string upload_origin;  // of that rate, as Prediction::upload_rate_basis
  std::optional<TimeRange> range;
  std::string error;                              // why this combination cannot be simulated; the rest is then unset
  std::optional<Nanoseconds> same_data_baseline;  // if the point has more data: the unchanged machine's time on it
  std::optional<PointPrice> price;
  std::optional<OwnGpuRun> own_gpu;    // if that is another GPU, and the sweep varies the machine or prices it
  std::optional<double> cached_share;  // as Prediction::cached_share
};

// How much bandwidth one what-if needs on one link. Bandwidths are those of one of its lanes.
struct LinkNeeds {
  struct Need {
    Nanoseconds goal{};
    std::optional<BandwidthCurve::Point> least;  // nothing if no bandwidth is enough
    TimeRange range;                             // of the time at that bandwidth
  };

  std::string change;  // the what-if in a few words
  BandwidthCurve::Point start;
  Nanoseconds floor{};
  std::optional<Need> knee;  // nothing if a faster link saves no time
  std::optional<Need> target;
  std::vector<BandwidthCurve::OnSystem> systems;
  std::optional<Need> near_best;  // replaces the knee unless knee_matters()
  MachineLink link;
  std::optional<BandwidthCurve::Limit> limit;
  // If GPUs exchange data: the same for each other link that the job uses, and the time if all were infinitely fast.
  std::vector<LinkNeeds> other_links;
  std::optional<Nanoseconds> floor_of_all_links;

  double possible_gain() const { return knee ? 1 - Duration(floor) / Duration(start.time) : 0; }
  bool knee_matters() const { return start.time > near_floor(floor); }

  // The systems that take no longer than `goal`, slowest link first. Of those with about the same link and time, only
  // the simplest is listed.
  std::vector<BandwidthCurve::OnSystem> distinct_systems(Nanoseconds goal = Nanoseconds::max()) const;
};

// The number of colours in a plot.
inline constexpr std::size_t most_curves = 8;

struct Sweep {
  std::string study;  // a checksum of the recording and the question, shared by all shards of one sweep
  Shard shard;
  Nanoseconds measured{};
  Nanoseconds replayed{};
  Nanoseconds baseline{};
  std::string source;
  bool source_stated = false;
  std::string fixed;  // what all points share, in a few words
  std::optional<Nanoseconds> target;
  std::optional<std::string> currency;  // set if prices were given; empty if they name none

  std::vector<Factor> factors;
  std::vector<SweepPoint> points;  // in order
  // If the bandwidth varies: one entry for each combination of the other factors, up to most_curves. Otherwise, or with
  // more combinations, one entry for the fixed what-if. Only the first shard computes them.
  std::vector<LinkNeeds> needs;
  std::set<std::string> assumptions;
  traces::Warnings warnings;
  traces::WarningDetails warning_details;
  std::set<std::string> notes;  // on the GPUs that run the kernels, and on links that GPUs share

  // Merges in warnings and assumptions. The order of the calls does not affect the result.
  void add_doubts(const traces::Warnings& more_warnings, const std::set<std::string>& more_assumptions);
  void add_details(const traces::WarningDetails& more);
  double speedup(Nanoseconds time) const {
    return predict::Prediction{.baseline = baseline, .predicted = time}.speedup();
  }
  double same_data_speedup(const SweepPoint& point) const {
    return predict::Prediction{.baseline = point.same_data_baseline.value_or(baseline), .predicted = point.time}
        .speedup();
  }
};

struct SweepSettings {
  std::optional<Nanoseconds> target;
  bool all_ranges = false;  // otherwise only the grid's first and last points get a range
  Shard shard;
  std::size_t threads = 1;
  ProgressCallback progress;
  const choice::PriceList* prices = nullptr;
};

// Predicts each point of the shard. The result does not depend on the number of threads.
Sweep sweep_grid(const predict::Predictor& predictor, const Grid& grid, const SweepSettings& settings);

}  // namespace linkcast::sweep
