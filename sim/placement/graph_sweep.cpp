#include "sim/placement/graph_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "models/base/errors.hpp"
#include "models/base/progress.hpp"
#include "models/base/text.hpp"
#include "sim/placement/graph_analysis.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::placement {
namespace {

const GraphSetting& setting_to_vary(std::string_view name) {
  std::vector<std::string_view> keys;
  for (const GraphSetting& setting : graph_settings()) {
    if (keys.emplace_back(setting.key) == name) return setting;
  }
  throw InputError(
      fmt::format("--vary: {} is nothing that can vary for a task graph; {}", quote(name), suggest(name, keys)));
}

// The points that differ from one point in a single setting, and have the same tasks: the next higher and the next
// lower number, or any other name.
class Neighbourhood {
 public:
  explicit Neighbourhood(const std::vector<sweep::Factor>& factors) : factors_(factors) {
    for (const sweep::Factor& factor : factors) {
      std::vector<std::size_t> levels(factor.values.size());
      std::iota(levels.begin(), levels.end(), 0);
      auto& near = near_levels_.emplace_back(levels.size());
      if (factor.name == "size" || factor.name == "block" || factor.name == "block_scale") continue;
      if (factor.numbers.empty()) {
        std::ranges::fill(near, levels);
        continue;
      }
      std::ranges::sort(levels, {}, [&](std::size_t level) { return factor.numbers[level]; });
      for (std::size_t at = 1; at < levels.size(); ++at) {
        near[levels[at]].push_back(levels[at - 1]);
        near[levels[at - 1]].push_back(levels[at]);
      }
    }
  }

  std::vector<std::size_t> of(std::size_t point) const {
    const std::vector<std::size_t> levels = sweep::levels_at(factors_, point);
    std::vector<std::size_t> points;
    std::size_t stride = 1;
    for (std::size_t at = factors_.size(); at-- > 0; stride *= factors_[at].values.size()) {
      for (const std::size_t level : near_levels_[at][levels[at]]) {
        if (level != levels[at]) points.push_back(point - levels[at] * stride + level * stride);
      }
    }
    return points;
  }

 private:
  const std::vector<sweep::Factor>& factors_;
  std::vector<std::vector<std::vector<std::size_t>>> near_levels_;  // by factor and level
};

GraphSetup setup_at(GraphSetup setup, const std::vector<sweep::Factor>& factors, std::size_t point) {
  const std::vector<std::size_t> levels = sweep::levels_at(factors, point);
  for (std::size_t at = 0; at < factors.size(); ++at) {
    setting_to_vary(factors[at].name).set(setup, factors[at].values[levels[at]]);
  }
  return setup;
}

// What a sweep keeps of a placed point.
struct PlacedPoint {
  PlacedPoint() = default;
  explicit PlacedPoint(const PlacedGraph& placed)
      : schedule(std::make_shared<const PortableSchedule>(placed.portable())),
        time(placed.placement.best.time),
        bytes(placed.placement.best.bytes),
        processors(placed.platform.processors().size()),
        assumptions(assumed_figures(placed)),
        source(placed.graph.source) {}

  std::shared_ptr<const PortableSchedule> schedule;  // null if the point failed
  Nanoseconds time{};
  std::uint64_t bytes = 0;
  std::size_t processors = 0;
  std::set<std::string> assumptions;
  std::string source;
  bool is_new = true;  // its neighbours have not tried this schedule yet
};

// Passes schedules between neighbours until no point gains. A round reads only the results of the one before, so the
// outcome does not depend on the threads.
void share_schedules(const GraphSource& source, const GraphSetup& fixed, const std::vector<sweep::Factor>& factors,
                     std::size_t threads, std::vector<PlacedPoint>& points) {
  const Neighbourhood neighbourhood(factors);
  const auto is_offered = [](const PlacedPoint& point) { return point.schedule && point.is_new; };
  while (std::ranges::any_of(points, is_offered)) {
    const std::vector<PlacedPoint> before = points;
    parallel_for(points.size(), threads, {}, [&](std::size_t index) {
      points[index].is_new = false;
      std::vector<std::size_t> offers = neighbourhood.of(index);
      std::erase_if(offers, [&](std::size_t other) { return !is_offered(before[other]); });
      if (!before[index].schedule || offers.empty()) return;
      PlacedGraph placed(source, setup_at(fixed, factors, index), &before[index].schedule->schedule);
      try {
        for (const std::size_t other : offers) placed.adopt_if_faster(*before[other].schedule);
      } catch (const UnanswerableError&) {
        // The neighbour's schedule would take decades here.
      }
      if (placed.placement.best.time < before[index].time) points[index] = PlacedPoint(placed);
    });
  }
}

}  // namespace

std::vector<sweep::Factor> parse_graph_factors(const std::vector<std::string>& options,
                                               const std::map<std::string_view, std::string>& fixed) {
  if (options.empty()) throw InputError("nothing varies; add --vary, such as --vary gpus=1,2,4,8");
  std::vector<sweep::Factor> factors;
  for (const std::string& option : options) {
    const GraphSetting& setting = setting_to_vary(sweep::factor_name_in(option));
    if (fixed.contains(setting.key) || std::ranges::count(factors, setting.key, &sweep::Factor::name) > 0) {
      throw InputError(fmt::format("--vary {}: another option sets that too; keep one of them", setting.key));
    }
    factors.push_back(sweep::expand_factor(option, [&](const std::string& value) {
      GraphSetup trial;
      setting.set(trial, value);
      return setting.is_count;
    }));
  }
  return factors;
}

GraphSweep sweep_graph(const GraphSource& source, const GraphSetup& fixed, const std::vector<sweep::Factor>& factors,
                       const sweep::SweepSettings& settings) {
  std::vector<PlacedPoint> placed(sweep::count_points(factors));
  GraphSweep sweep{{.fixed = describe(what_if::WhatIf{}),
                    .factors = factors,
                    .points = std::vector<sweep::SweepPoint>(placed.size())}};
  ProgressStage stage("sweeping", placed.size());
  parallel_for(placed.size(), settings.threads, settings.progress, [&](std::size_t index) {
    sweep::SweepPoint& point = sweep.grid.points[index] = {index};
    try {
      placed[index] = PlacedPoint(PlacedGraph(source, setup_at(fixed, factors, index)));
    } catch (const UnanswerableError& error) {
      point.error = error.what();
    } catch (const InputError& error) {
      point.error = error.what();  // the values of two factors do not go together
    }
    stage.advance();
  });
  share_schedules(source, fixed, factors, settings.threads, placed);

  sweep.recording = source.recording();
  std::set<std::string> sources;
  for (std::size_t index = 0; PlacedPoint & point : placed) {
    sweep.grid.points[index++].time = point.time;
    sweep.bytes.push_back(point.bytes);
    sweep.gpus.push_back(point.schedule ? point.schedule->gpus : 0);
    sweep.cores.push_back(point.processors - sweep.gpus.back());
    sweep.grid.assumptions.merge(point.assumptions);
    if (point.schedule) sources.insert(point.source);
  }
  if (sources.empty()) throw InputError(sweep.grid.points.front().error);
  // Unless the GPU varies, the sources differ only in what is assumed, and the assumed one sorts first.
  const auto changes_gpu = [](const sweep::Factor& factor) {
    return factor.name == "kernel_speed" || factor.name == "gpu" || factor.name == "system";
  };
  if (sources.size() == 1 || std::ranges::none_of(factors, changes_gpu)) {
    sweep.source = *sources.begin();
  }
  return sweep;
}

}  // namespace linkcast::placement
