#include "sim/library/bandwidth_study.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/parallel.hpp"
#include "sim/library/pages.hpp"
#include "sim/library/systems.hpp"
#include "sim/report/page/limits_section.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::library {
namespace {

// On each reference system that is not among the `predictions` already.
std::vector<predict::Prediction> predict_references(const predict::Predictor& predictor, what_if::WhatIf what_if,
                                                    std::span<const predict::Prediction> predictions) {
  std::vector<predict::Prediction> references;
  for (const char* name : reference_systems) {
    what_if.to = open_system(name);
    if (std::ranges::count(predictions, describe(what_if), &predict::Prediction::change) > 0) continue;
    try {
      references.push_back(predictor.without_range(what_if));
    } catch (const UnanswerableError&) {
      continue;  // the system cannot run this job, as when it has too few GPUs
    }
  }
  return references;
}

// Points in equal ratios, from a little below the slowest of `rates` to a little above the fastest.
// All are of the link's lanes together.
std::vector<sweep::BandwidthCurve::Point> sample_curve(const sweep::BandwidthCurve& curve,
                                                       const std::vector<Bandwidth>& rates, std::size_t threads) {
  constexpr int steps = 24;
  constexpr double margin = 1.25;
  constexpr double giga = 1e9;  // the plot's axis is in GB/s
  const auto [slowest, fastest] = std::ranges::minmax(rates, {}, &Bandwidth::bytes_per_second);
  const double least = slowest.bytes_per_second / giga / margin;
  const double most = fastest.bytes_per_second / giga * margin;
  const sweep::MachineLink& link = curve.link();
  std::vector<sweep::BandwidthCurve::Point> points(steps + 1);
  parallel_for(points.size(), threads, {}, [&](std::size_t step) {
    const Bandwidth bandwidth{giga * least * std::pow(most / least, static_cast<double>(step) / steps)};
    points[step] = {bandwidth, curve.at({bandwidth.bytes_per_second / link.lanes}).time};
  });
  points.push_back({link.total(curve.start().bandwidth), curve.start().time});
  std::ranges::sort(points, {}, [](const auto& point) { return point.bandwidth.bytes_per_second; });
  return points;
}

}  // namespace

report::BandwidthStudy study_bandwidth(const predict::Predictor& predictor, const what_if::WhatIf& shared,
                                       std::span<const predict::Prediction> predictions,
                                       const std::optional<Nanoseconds>& target, bool is_only_link) {
  const sweep::BandwidthCurve curve(predictor, shared);
  const sweep::MachineLink& link = curve.link();
  what_if::WhatIf as_it_is = shared;
  as_it_is.link = models::host_link_key;
  report::BandwidthStudy study{.link = link,
                               .is_only_link = is_only_link,
                               .own_link = predictor.without_range(as_it_is),
                               .own_rate = link.total(curve.start().bandwidth),
                               .floor = curve.floor(),
                               .limit = curve.limit(),
                               .faster_link_helps = curve.start().time > sweep::near_floor(curve.floor()),
                               .target = target};
  // For GPUs that exchange data, another system differs in more than this link.
  if (is_only_link) study.references = predict_references(predictor, shared, predictions);
  if (const auto least = study.faster_link_helps ? curve.knee() : curve.least_near_floor()) {
    study.enough = link.total(least->bandwidth);
  }
  if (const auto least = target ? curve.least_for(*target) : std::nullopt)
    study.for_target = link.total(least->bandwidth);

  std::vector<Bandwidth> rates{study.own_rate};
  for (const std::span<const predict::Prediction> marked : {std::span(std::as_const(study.references)), predictions}) {
    for (const predict::Prediction& prediction : marked) {
      if (const auto rate = report::rate_to_plot(study, prediction)) rates.push_back(rate->first);
    }
  }
  if (study.enough) rates.push_back(*study.enough);
  study.curve = sample_curve(curve, rates, predictor.replayer().replays_that_fit());
  return study;
}

std::vector<what_if::WhatIf> links_between_gpus(const predict::Predictor& predictor, const what_if::WhatIf& shared,
                                                std::span<const what_if::WhatIf> candidates) {
  std::vector<what_if::WhatIf> studied;
  const auto add_links_of = [&](what_if::WhatIf machine) {
    for (const sweep::MachineLink& link : sweep::links_between_gpus(predictor, machine)) {
      machine.link = link.key;
      studied.push_back(machine);
    }
  };
  add_links_of(shared);
  for (const what_if::WhatIf& what_if : candidates) {
    if (studied.empty() && what_if.ranks.moves_ranks() && sweep::keeps_its_links(what_if)) add_links_of(what_if);
  }
  return studied;
}

}  // namespace linkcast::library
