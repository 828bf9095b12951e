#include "sim/sweep/bandwidth_curve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/base/units.hpp"
#include "models/topology.hpp"
#include "models/yaml/catalog.hpp"

namespace linkcast::sweep {
namespace {

constexpr double least_scale = 1e-3;  // of the bandwidth_scale knob

// A curve that ends within this share of the run from its floor reaches any knee that matters.
constexpr double least_limited_share = (1 - knee_share) * (1 - knee_share);

// The search's strides. Together they span a factor of a thousand.
constexpr double stride_factor = std::numbers::sqrt2;
constexpr int most_strides = 20;

// The search runs over bandwidths of three significant digits, numbered in order: 100 B/s is step 0, 999 B/s step 899
// and 1 kB/s step 900.
constexpr int steps_per_decade = 900;

Bandwidth bandwidth_of_step(int step) {
  const auto [decade, rest] = std::div(step, steps_per_decade);
  return {(100 + rest) * std::pow(10.0, decade)};
}

int first_step_from(double bytes_per_second) {
  const double hundreds = std::max(1.0, bytes_per_second / 100);
  const double decade = std::floor(std::log10(hundreds));
  return static_cast<int>(decade * steps_per_decade + std::ceil(100 * hundreds / std::pow(10.0, decade)) - 100);
}

// Throws, and lists the links that exist, if the machine lacks the what-if's.
models::System unscaled_machine(const predict::Predictor& predictor, what_if::WhatIf what_if) {
  what_if.bandwidth_scale = 1;
  return predictor.replayer().under(what_if)->target_of(predictor.source().system, what_if);
}

std::optional<replay::RouteLimit> find_limit(const predict::Predictor& predictor, const models::System& machine,
                                             const what_if::WhatIf& what_if) {
  const std::shared_ptr<const replay::Replayer> replayer = predictor.replayer().with_ranks(what_if);
  const program::Job& job = replayer->recording().job;
  const bool only_downloads = job.copies.d2h && !job.copies.h2d;
  return replay::limit_behind_host_link(
      replay::Routes(machine, job, what_if),
      what_if.direction.value_or(only_downloads ? models::Direction::d2h : models::Direction::h2d));
}

}  // namespace

Nanoseconds near_floor(Nanoseconds floor) { return scaled(floor, 1 / knee_share); }

models::Figure<Bandwidth> link_rate(const predict::Predictor& predictor, const what_if::WhatIf& what_if) {
  const models::System& machine = what_if.to ? *what_if.to : predictor.source().system;
  const models::Link* link = models::find_link(machine, what_if.link);
  const models::Direction direction = what_if.direction.value_or(models::Direction::h2d);
  if (link != nullptr && !what_if.ranks.nvlink) return link->pinned[direction].bandwidth;
  // The what-if or the job may add the link.
  const models::System target = unscaled_machine(predictor, what_if);
  return models::find_link(target, what_if.link)->pinned[direction].bandwidth;
}

what_if::WhatIf at_bandwidth(const predict::Predictor& predictor, what_if::WhatIf what_if, Bandwidth bandwidth) {
  const double own = link_rate(predictor, what_if).value.bytes_per_second;
  what_if.bandwidth_scale = bandwidth.bytes_per_second / own;
  if (what_if.bandwidth_scale < least_scale || what_if.bandwidth_scale > what_if::endless_scale) {
    throw UnanswerableError(fmt::format("{} is too far from the link's own {}; give 0.001 to 1e9 times that",
                                        format_bandwidth(bandwidth), format_bandwidth({own})));
  }
  return what_if;
}

BandwidthCurve::BandwidthCurve(const predict::Predictor& predictor, what_if::WhatIf what_if)
    : predictor_(predictor),
      what_if_(std::move(what_if)),
      link_(*describe_link(unscaled_machine(predictor, what_if_), what_if_.link)),
      unscaled_(link_rate(predictor, what_if_).value),
      start_{{unscaled_.bytes_per_second * what_if_.bandwidth_scale}, predictor.time(what_if_)} {
  what_if::WhatIf endless = what_if_;
  endless.bandwidth_scale = what_if::endless_scale;
  floor_ = end_ = predictor.time(endless);
  if (link_.role != MachineLink::Role::host) return;
  std::optional<replay::RouteLimit> behind = find_limit(predictor, unscaled_machine(predictor, what_if_), what_if_);
  if (!behind) return;
  floor_ = predictor.time(what_if::with_endless_host_route(what_if_));
  if (end_ - floor_ > least_limited_share * Duration(start_.time)) limit_ = Limit{std::move(*behind), end_};
}

what_if::WhatIf BandwidthCurve::what_if_at(Bandwidth bandwidth) const {
  what_if::WhatIf what_if = what_if_;
  what_if.bandwidth_scale =
      std::clamp(bandwidth.bytes_per_second / unscaled_.bytes_per_second, least_scale, what_if::endless_scale);
  return what_if;
}

BandwidthCurve::Point BandwidthCurve::at(Bandwidth bandwidth) const {
  return {bandwidth, predictor_.time(what_if_at(bandwidth))};
}

// Time is not monotonic in bandwidth: a faster link can make kernels collide. So the search climbs from below, in
// strides smaller than a link generation, and bisects only the first stride that meets the goal.
std::optional<BandwidthCurve::Point> BandwidthCurve::least_for(Nanoseconds goal) const {
  const bool met_already = start_.time <= goal;
  const double own = start_.bandwidth.bytes_per_second;
  const double least_rate = met_already ? unscaled_.bytes_per_second * least_scale : own;
  const int last = first_step_from(met_already ? own : unscaled_.bytes_per_second * what_if::endless_scale);
  int misses = first_step_from(least_rate) - 1;
  int meets = last;
  std::optional<Point> least;
  if (met_already || end_ <= goal) least = met_already ? start_ : Point{bandwidth_of_step(last), end_};
  const auto try_step = [&](int step) {
    const Point point = at(bandwidth_of_step(step));
    if (point.time <= goal) least = point;
    (point.time <= goal ? meets : misses) = step;
  };
  for (int stride = 1; stride <= most_strides; ++stride) {
    const int step = first_step_from(least_rate * std::pow(stride_factor, stride));
    if (step >= meets) break;
    try_step(step);
  }
  while (least && meets - misses > 1) try_step(std::midpoint(misses, meets));
  return least;
}

Nanoseconds BandwidthCurve::knee_goal() const { return start_.time - scaled(start_.time - floor_, knee_share); }

std::optional<BandwidthCurve::Point> BandwidthCurve::knee() const {
  return floor_ < start_.time ? least_for(knee_goal()) : std::nullopt;
}

std::optional<BandwidthCurve::Point> BandwidthCurve::least_near_floor() const {
  return at({}).time <= near_floor(floor_) ? std::nullopt : least_for(near_floor(floor_));
}

what_if::WhatIf BandwidthCurve::on_system(const models::System& system) const {
  what_if::WhatIf what_if = what_if_;
  what_if.bandwidth_scale = 1;
  what_if.to = system;
  return what_if;
}

// NVLink's generations differ more in their lanes than in the rate of one, and so do networks.
models::Figure<Bandwidth> BandwidthCurve::rate_under(const what_if::WhatIf& what_if) const {
  models::Figure<Bandwidth> rate = link_rate(predictor_, what_if);
  if (link_.role == MachineLink::Role::host) return rate;
  const MachineLink other = *describe_link(unscaled_machine(predictor_, what_if), what_if.link);
  rate.value.bytes_per_second *= static_cast<double>(other.lanes) / link_.lanes;
  return rate;
}

std::vector<BandwidthCurve::OnSystem> BandwidthCurve::on_systems_of(const std::vector<OnSystem>& other_curve) const {
  std::vector<OnSystem> results;
  for (const OnSystem& timed : other_curve) {
    try {
      results.push_back({timed.name, rate_under(on_system(yaml::load_system(timed.name))), timed.time});
    } catch (const UnanswerableError&) {
      continue;  // it has no such link
    }
  }
  return results;
}

std::vector<BandwidthCurve::OnSystem> BandwidthCurve::on_shipped_systems() const {
  std::vector<OnSystem> results;
  for (const models::System& system : yaml::shipped_systems()) {
    // Such a system differs from a plain one in where its data is, and not in its link.
    if (!system.data_on.empty() && what_if_.data_on.empty()) continue;
    const what_if::WhatIf what_if = on_system(system);
    try {
      const Nanoseconds time = predictor_.time(what_if);
      results.push_back({system.name, rate_under(what_if), time});
    } catch (const UnanswerableError&) {
      continue;
    }
  }
  std::ranges::stable_sort(results, {}, [](const OnSystem& result) {
    return std::ranges::find(yaml::shipped_systems(), result.name, &models::System::name)->topology.size();
  });
  return results;
}

}  // namespace linkcast::sweep
