#pragma once

#include <span>

#include "sim/report/page/html.hpp"
#include "sim/sweep/bandwidth_curve.hpp"

namespace linkcast::report {

// A run's time against the bandwidth of one link of a machine. Bandwidths are those of all its lanes together.
struct BandwidthStudy {
  sweep::MachineLink link;
  bool is_only_link = true;      // that the job uses
  predict::Prediction own_link;  // on that link as it is, without a range
  Bandwidth own_rate;
  Nanoseconds floor{};  // with an infinitely fast link
  std::optional<sweep::BandwidthCurve::Limit> limit;
  // If so, `enough` is the knee. If not, it is the slowest link that keeps nearly all of the speed.
  bool faster_link_helps = false;
  // Nothing if even the slowest link that can be simulated will do, or if `limit` lets none do.
  std::optional<Bandwidth> enough;
  std::vector<sweep::BandwidthCurve::Point> curve;  // slowest link first
  std::optional<Nanoseconds> target;
  std::optional<Bandwidth> for_target;          // the least that meets it; nothing if none does
  std::vector<predict::Prediction> references;  // on other systems, for scale; without ranges
};

// That of the study's link on the prediction's machine, and its basis. Nothing if the prediction does not belong on
// the study's plot.
std::optional<std::pair<Bandwidth, std::string_view>> rate_to_plot(const BandwidthStudy& study,
                                                                   const predict::Prediction& prediction);

// How much bandwidth is enough, for the top of the page.
Html bandwidth_finding(const BandwidthStudy& study);
// The curve, with the predictions and their ranges marked.
Html bandwidth_section(const BandwidthStudy& study, std::span<const predict::Prediction> predictions);

}  // namespace linkcast::report
