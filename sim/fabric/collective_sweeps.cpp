#include "sim/fabric/collective_sweeps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "models/base/errors.hpp"
#include "sim/fabric/collective_model.hpp"

namespace linkcast::fabric {
namespace {

// The least spread of a fitted regime. Another machine of the same kind, or another NCCL release, differs by more than
// the fit's residuals may show.
constexpr double least_regime_spread = 0.1;
constexpr double greatest_regime_spread = 0.99;
// The least spread of figures that stand for other clusters than the measured ones. Published all-reduces on two nodes
// of InfiniBand differ by about this much at one size.
constexpr double least_cluster_spread = 0.2;

models::GroupShape shape_of(const models::System& system, const models::CollectiveSweep& sweep,
                            const ClusterOptions& options) {
  const std::size_t per_node = models::gpus_on_a_node(system, models::most_ranks);
  std::vector<std::size_t> gpus;
  for (const auto& [node, gpu] : sweep.ranks) {
    if (gpu >= per_node) {
      throw UnanswerableError(fmt::format("{}: it ran on gpu{}, and {} ends at gpu{}; give the system that it ran on",
                                          sweep.file, gpu, system.name, per_node - 1));
    }
    gpus.push_back(node * per_node + gpu);
  }
  const models::System node = cluster_node(system, std::ranges::max(gpus) + 1, options);
  const Fabric fabric(node, per_node);
  CollectiveModel model(fabric);
  return model.group(gpus).shape();
}

void add_samples(const models::System& system, std::span<const models::CollectiveSweep> sweeps,
                 const models::Regimes* node, std::vector<models::CollectiveSample>& samples) {
  for (const models::CollectiveSweep& sweep : sweeps) {
    const models::GroupShape shape = shape_of(system, sweep, {});
    for (const models::CollectiveSweep::Point& point : sweep.points) {
      samples.push_back({shape, sweep.operation, point, node});
    }
  }
}

double usual_miss(std::vector<double> misses) {
  std::ranges::sort(misses);
  return std::clamp(misses[misses.size() * 9 / 10], least_regime_spread, greatest_regime_spread);
}

// Fits the regimes, and stores in the system those that the samples use or change.
void fit_samples(models::System& system, const models::Regimes& prior,
                 std::span<const models::CollectiveSample> samples, bool narrows_spreads, const std::string& source) {
  const models::Regimes fitted = models::fit_regimes(prior, samples);
  std::array<std::vector<double>, models::regime_count> misses;
  for (const models::CollectiveSample& sample : samples) {
    const models::CollectiveTime time = sample.time_with(fitted);
    const double factor = std::max(sample.measured.time / time.time, time.time / sample.measured.time);
    misses[time.network_regime.value_or(time.regime)].push_back(factor - 1);
  }
  const models::System before = system;
  for (std::size_t kind = 0; kind < models::regime_count; ++kind) {
    const std::string key = models::regime_kinds()[kind].key();
    const models::Regime& regime = fitted.figures[kind];
    const models::Figure<models::Regime> earlier = models::regime_of(before, kind);
    if (!misses[kind].empty()) {
      const double spread = std::max(usual_miss(misses[kind]), narrows_spreads ? 0 : earlier.spread);
      system.collectives[key] = {regime, models::Origin::measured, source, spread};
    } else if (kind == models::in_switch_regime && !system.collectives.contains(key)) {
      continue;  // nothing showed that this switch can reduce
    } else if (regime != earlier.value) {
      system.collectives[key] = {regime, models::Origin::assumed,
                                 "Slowed so that it does not undercut the measured times", earlier.spread};
    } else if (regime != models::regime_of(system, kind).value) {
      system.collectives[key] = earlier;  // a tree's, which must not follow the ring's new figures
    }
  }
}

}  // namespace

std::size_t CheckedSweep::worst_point() const {
  std::size_t worst = 0;
  for (std::size_t point = 0; point < predicted.size(); ++point) {
    if (std::abs(error(point)) > std::abs(error(worst))) worst = point;
  }
  return worst;
}

double mean_error(std::span<const CheckedSweep> sweeps) {
  double sum = 0;
  double count = 0;
  for (const CheckedSweep& sweep : sweeps) {
    for (std::size_t point = 0; point < sweep.predicted.size(); ++point) sum += std::abs(sweep.error(point));
    count += static_cast<double>(sweep.predicted.size());
  }
  return sum / count;
}

std::vector<CheckedSweep> check_sweeps(const models::System& system, std::span<const models::CollectiveSweep> sweeps,
                                       const ClusterOptions& options) {
  models::System cluster = system;
  assume_network_regimes(cluster);
  const models::Regimes regimes(cluster);
  std::vector<CheckedSweep> checked;
  for (const models::CollectiveSweep& sweep : sweeps) {
    const models::GroupShape shape = shape_of(system, sweep, options);
    checked.push_back({sweep});
    for (const models::CollectiveSweep::Point& point : sweep.points) {
      checked.back().predicted.push_back(models::time_collective(regimes, shape, sweep.operation, point.bytes));
    }
  }
  return checked;
}

double fit_sweeps(models::System& system, std::span<const models::CollectiveSweep> sweeps, const std::string& source) {
  if (std::ranges::any_of(sweeps, [](const models::CollectiveSweep& sweep) { return sweep.nodes() > 1; })) {
    assume_network_regimes(system);
  }
  models::Regimes prior(system);
  prior.switch_reduces =
      prior.switch_reduces || std::ranges::any_of(sweeps, &models::CollectiveSweep::switch_may_reduce);
  std::vector<models::CollectiveSample> samples;
  add_samples(system, sweeps, nullptr, samples);

  // Only several sweeps that include large sizes may narrow a spread. Fewer say nothing of other operations, groups or
  // sizes.
  const bool is_broad = sweeps.size() > 1 && std::ranges::any_of(samples, [](const models::CollectiveSample& sample) {
                          return sample.measured.bytes >= models::least_collective_bytes;
                        });
  fit_samples(system, prior, samples, is_broad, source);
  return models::efficiency_shown(prior, samples, 0);
}

void fit_network(models::System& system, std::span<const ClusterSweeps> clusters, const std::string& source) {
  std::deque<models::Regimes> nodes;  // the samples point to these
  std::vector<models::CollectiveSample> samples;
  for (const auto& [node, sweeps] : clusters) add_samples(node, sweeps, &nodes.emplace_back(node), samples);
  std::erase_if(samples, [](const models::CollectiveSample& sample) { return sample.group.nodes == 1; });
  fit_samples(system, models::Regimes(system), samples, true, source);
  for (const models::RegimeKind& kind : models::regime_kinds()) {
    const auto row = system.collectives.find(kind.key());
    if (kind.is_network() && row != system.collectives.end()) {
      row->second.spread = std::max(row->second.spread, least_cluster_spread);
    }
  }
}

}  // namespace linkcast::fabric
