#include "sim/report/page/bandwidth_section.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/units.hpp"
#include "sim/predict/data_findings.hpp"
#include "sim/report/text.hpp"

namespace linkcast::report {
namespace {

constexpr double giga = 1e9;

Plot::Point plotted(Bandwidth bandwidth, Duration time) { return {bandwidth.bytes_per_second / giga, time.count()}; }

bool is_of_host_link(const BandwidthStudy& study) { return study.link.role == sweep::MachineLink::Role::host; }

std::string machine_of(const BandwidthStudy& study) {
  return study.own_link.what_if.to ? study.own_link.what_if.to->name : "recording machine";
}

std::string per_owner(const BandwidthStudy& study) {
  return is_of_host_link(study) ? "" : fmt::format(" for each {}", study.link.owner());
}

// Other rows may have other GPUs, and so meet a target with less.
std::string subject_of(const BandwidthStudy& study) {
  const predict::Prediction& run = study.own_link;
  const std::string changes = predict::changes_as_simulated(run);
  const std::string machine = run.what_if.to    ? run.change
                              : changes.empty() ? "the recording machine"
                                                : fmt::format("the recording machine ({})", changes);
  return run.gpu == nullptr || run.what_if.gpu != nullptr ? machine : machine + ", with " + whose_gpu(run);
}

Html what_target_needs(const BandwidthStudy& study) {
  if (!study.target) return {};
  return study.for_target ? html(" The target needs <b>{}</b>.", {format_bandwidth(*study.for_target)})
                          : Html(" No bandwidth of this link alone meets the target.");
}

std::string what_enough_gives(const BandwidthStudy& study) {
  return fmt::format("{} of the {}", format_share(sweep::knee_share), study.faster_link_helps ? "gain" : "speed");
}

bool none_is_enough(const BandwidthStudy& study) { return study.faster_link_helps && !study.enough && study.limit; }

Html what_is_enough(const BandwidthStudy& study) {
  Html text;
  if (!none_is_enough(study)) {
    text = html(" <b>{}</b> gives {}.",
                {study.enough ? format_bandwidth(*study.enough) : "Almost any link", what_enough_gives(study)});
  }
  if (!study.limit) return text;
  return text +
         html(" A faster host link alone stops helping near <b>{}</b>, at {}, because {}.",
              {format_bandwidth(study.limit->by.share), format_duration(study.limit->time), study.limit->by.cause});
}

}  // namespace

std::optional<std::pair<Bandwidth, std::string_view>> rate_to_plot(const BandwidthStudy& study,
                                                                   const predict::Prediction& prediction) {
  const what_if::WhatIf& what_if = prediction.what_if;
  if (prediction.gpu != study.own_link.gpu || what_if.ranks.ranks != study.own_link.what_if.ranks.ranks) {
    return std::nullopt;
  }
  if (is_of_host_link(study)) return std::pair(prediction.upload_rate, prediction.upload_rate_basis);
  const std::optional<sweep::MachineLink> link = sweep::describe_link(prediction.target, study.link.key);
  if (!link || link->role != study.link.role) return std::nullopt;
  const models::Figure<Bandwidth>& rate = models::find_link(prediction.target, link->key)->pinned.h2d.bandwidth;
  const bool is_scaled = what_if.link == link->key && what_if.bandwidth_scale != 1;
  return std::pair(link->total(rate.value), is_scaled ? std::string_view("scaled") : to_string(rate.origin));
}

Html bandwidth_finding(const BandwidthStudy& study) {
  const std::string where = is_of_host_link(study) ? "between host and GPU" : "on " + study.link.name();
  if (none_is_enough(study)) {
    return finding("Enough bandwidth " + where, "Over " + format_bandwidth(study.limit->by.share),
                   "A faster host link alone cannot give that, because " + study.limit->by.cause);
  }
  return finding("Enough bandwidth " + where, study.enough ? format_bandwidth(*study.enough) : "Almost any",
                 fmt::format("Gives {} of an infinitely fast link; {} has {}{}", what_enough_gives(study),
                             study.own_link.what_if.to ? machine_of(study) : "the recording machine",
                             format_bandwidth(study.own_rate), per_owner(study)));
}

Html bandwidth_section(const BandwidthStudy& study, std::span<const predict::Prediction> predictions) {
  std::vector<Plot::Point> points;
  for (const auto& [bandwidth, time] : study.curve) points.push_back(plotted(bandwidth, time));
  Plot plot{
      .x = {is_of_host_link(study) ? "Upload bandwidth, GB/s"
                                   : fmt::format("Bandwidth of {}{}, GB/s", study.link.name(), per_owner(study)),
            Plot::Scale::log},
      .y = {"Run time, simulated", Plot::Scale::linear, [](double time) { return format_duration(Duration(time)); }},
      .lines = {{.points = points}}};
  const auto add_mark = [&](const predict::Prediction& prediction, int colour) -> Plot::Mark* {
    const auto rate = rate_to_plot(study, prediction);
    if (!rate) return nullptr;
    return &plot.marks.emplace_back(Plot::Mark{.at = plotted(rate->first, prediction.predicted),
                                               .label = prediction.change,
                                               .colour = colour,
                                               .hollow = rate->second != to_string(models::Origin::measured)});
  };
  // The predictions come first, so that their labels win where there is little room.
  for (const predict::Prediction& prediction : predictions) {
    if (Plot::Mark* mark = add_mark(prediction, 1)) {
      mark->error = {mark->at.x, Duration(prediction.low).count(), Duration(prediction.high).count()};
    }
  }
  for (const predict::Prediction& reference : study.references) add_mark(reference, Plot::ink);
  const double own_rate = plotted(study.own_rate, {}).x;
  if (Plot::Mark* own = add_mark(study.own_link, 0)) {
    own->at.x = own_rate;
    own->label.clear();
  }
  plot.rules.push_back({true, own_rate, machine_of(study)});
  if (study.enough) plot.rules.push_back({true, plotted(*study.enough, {}).x, what_enough_gives(study)});
  if (study.target) plot.rules.push_back({false, Duration(*study.target).count(), "target"});

  const Nanoseconds saved = std::max(study.own_link.predicted - study.floor, Nanoseconds(0));
  const Html body =
      html("<p>This is for {}. {} would save {} of the run, and leave {}.{}{}{}{}</p>\n",
           {subject_of(study),
            study.is_only_link ? "An infinitely fast link"
            : study.limit      ? "Infinite bandwidth on this link and those behind it"
                               : "Infinite bandwidth on this link alone",
            format_share(share_in(saved, study.own_link.predicted)), format_duration(study.floor),
            what_is_enough(study), what_target_needs(study),
            study.is_only_link || study.faster_link_helps ? "" : " Several faster links together may save more.",
            simulated_tag()}) +
      full_figure(std::move(plot)) +
      html(
          "<p class=\"note\">The line scales this link, and keeps the latency and all else. Other "
          "systems bring their own, so they can lie off it. A filled mark has a measured bandwidth, and a hollow "
          "one a published, assumed or scaled one. Vertical bars are the predictions' ranges.</p>\n");
  return study.is_only_link ? body : subsection(capitalised(study.link.name()), body);
}

}  // namespace linkcast::report
