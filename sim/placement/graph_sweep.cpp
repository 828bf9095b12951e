#include "sim/placement/graph_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "models/text.hpp"
#include "sim/analysis/knobs.hpp"
#include "sim/placement/graph_analysis.hpp"

namespace linkcast {
namespace {

const GraphSetting& setting_to_vary(std::string_view name) {
  std::vector<std::string_view> keys;
  for (const GraphSetting& setting : graph_settings()) {
    if (keys.emplace_back(setting.key) == name) return setting;
  }
  throw std::runtime_error(
      fmt::format("--vary: {} is nothing that can vary for a task graph; {}", quote(name), suggest(name, keys)));
}

}  // namespace

std::vector<Factor> parse_graph_factors(const std::vector<std::string>& options,
                                        const std::map<std::string_view, std::string>& fixed) {
  if (options.empty()) throw std::runtime_error("nothing varies; add --vary, such as --vary gpus=1,2,4,8");
  std::vector<Factor> factors;
  for (const std::string& option : options) {
    const GraphSetting& setting = setting_to_vary(factor_name_in(option));
    if (fixed.contains(setting.key) || std::ranges::count(factors, setting.key, &Factor::name) > 0) {
      throw std::runtime_error(fmt::format("--vary {}: another option sets that too; keep one of them", setting.key));
    }
    factors.push_back(expand_factor(option, [&](const std::string& value) {
      GraphSetup trial;
      setting.set(trial, value);
      return setting.is_count;
    }));
  }
  return factors;
}

GraphSweep sweep_graph(const GraphSource& source, const GraphSetup& fixed, const std::vector<Factor>& factors,
                       const SweepSettings& settings) {
  const std::size_t points = count_points(factors);
  GraphSweep sweep{{.fixed = describe(WhatIf{}), .factors = factors, .points = std::vector<SweepPoint>(points)},
                   std::vector<std::uint64_t>(points)};
  std::set<std::string> sources;
  std::mutex noting;
  for_each_index(points, settings, [&](std::size_t index) {
    SweepPoint& point = sweep.grid.points[index] = {index};
    try {
      GraphSetup setup = fixed;
      const std::vector<std::size_t> levels = levels_at(factors, index);
      for (std::size_t at = 0; at < factors.size(); ++at) {
        setting_to_vary(factors[at].name).set(setup, factors[at].values[levels[at]]);
      }
      const PlacedGraph placed(source, std::move(setup));
      point.time = placed.placement.best.time;
      sweep.bytes[index] = placed.placement.best.bytes;
      const std::lock_guard lock(noting);
      sweep.grid.assumptions.merge(assumed_figures(placed));
      sources.insert(placed.graph.source);
    } catch (const std::runtime_error& error) {
      point.error = error.what();
    }
  });
  if (sources.empty()) throw std::runtime_error(sweep.grid.points.front().error);
  // Otherwise they differ only in what is assumed, and that sorts first.
  if (sources.size() == 1 || std::ranges::count(factors, "kernel_speed", &Factor::name) == 0)
    sweep.source = *sources.begin();
  return sweep;
}

}  // namespace linkcast
