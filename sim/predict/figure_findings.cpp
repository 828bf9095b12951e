#include "sim/predict/figure_findings.hpp"

#include <fmt/core.h>

#include <functional>
#include <map>

#include "models/base/text.hpp"
#include "models/figure_names.hpp"
#include "models/yaml/system_text.hpp"
#include "sim/program/summary.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::predict {
namespace {

// Copies that take under this share of the run are not worth varying.
constexpr double negligible = 0.0002;
// No real figure is zero, whatever its spread.
constexpr double least_factor = 0.1;
// A screen costs one replay, so with fewer figures it could save at most what it risks.
constexpr std::size_t fewest_screened = 3;

Bandwidth operator*(Bandwidth bandwidth, double factor) { return {bandwidth.bytes_per_second * factor}; }

// A new time is the recorded one times target / source. This says on which side of that ratio a figure is varied.
// Where one system is on both sides, the errors of its figures mostly cancel.
enum class RatioEnd : std::uint8_t {
  target,
  added_link,  // the target, on a link that the what-if adds to the machine
  source,
  both,
};

// Null if the system has no such figure.
template <class T>
using Pick = std::function<T*(models::System&)>;

template <class T>
T* if_present(std::optional<T>& value) {
  return value ? &*value : nullptr;
}

// A file's system has the file's name, and "the bandwidth of host" would mislead.
std::string system_in_words(const models::System& system) {
  return yaml::find_shipped_system(system.name) != nullptr ? system.name : "the system " + quote(system.name);
}

Variation of_figure(const std::string& figure, models::Origin origin, Variation variation) {
  variation.name = "link_figure";
  variation.cause = fmt::format("the {} {}", to_string(origin), figure);
  variation.remedy = origin == models::Origin::measured ? "calibrate again while the host is quiet"
                                                        : "run linkcast calibrate on such a machine";
  if (origin == models::Origin::assumed) variation.assumption = figure;
  return variation;
}

class FigureVarier {
 public:
  FigureVarier(const replay::Replayer& replayer, const Prediction& prediction, Variations& variations)
      : program_(replayer.recording().program),
        replayer_(replayer),
        what_if_(prediction.what_if),
        prediction_(prediction),
        variations_(variations) {}

  void vary_all() {
    list_figures();
    for (auto& [kind, parts] : screened_) add_screen(kind, std::move(parts));
  }

 private:
  // Figures that share a screen: the word for their kind, and their origin.
  using FigureKind = std::pair<std::string_view, models::Origin>;

  void list_figures() {
    const replay::Retiming change(replayer_.recording(), prediction_.target, what_if_);
    measure_traffic(change.target);
    for (const models::Direction direction : models::directions)
      vary_host_link(direction, change.target.collectives_cross_host_link());
    const auto is_set = [this](const what_if::Knob& knob) { return knob.is_set(what_if_); };
    if (std::ranges::none_of(what_if::knobs(), is_set)) return;

    for (const auto& [key, load] : change.target.link_loads()) {
      for (const models::Direction direction : models::directions) {
        if (key != models::host_link_key) vary_other_link(key, load, direction);
        vary_methods(key, direction, end_for(key));
      }
    }
    if (change.target.has_staged_route() || change.source.has_staged_route()) {
      variations_.push_back(of_figure(
          fmt::format("overlap of copies into and out of the host memory of {}", system_in_words(prediction_.target)),
          models::Origin::assumed,
          {.is_shared = !what_if_.to,
           .alternatives = {perturbed({.leg_overlap = -fabric::leg_overlap_doubt}),
                            perturbed({.leg_overlap = fabric::leg_overlap_doubt})}}));
    }
    if (!what_if_.to || replayer_.recording().host_use.kernels.empty()) return;
    for (const models::Direction direction : models::directions)
      vary_methods(std::string(models::host_link_key), direction, RatioEnd::source);
  }

  RatioEnd end_for(const std::string& key) const {
    const bool is_new =
        models::find_link(prediction_.source, key) == nullptr || (what_if_.ranks.nvlink && key == "nvlink");
    return is_new ? RatioEnd::added_link : what_if_.to ? RatioEnd::target : RatioEnd::both;
  }
  bool matters(Duration time) const {
    return time * what_if_.data.scale > negligible * Duration(prediction_.predicted);
  }

  // Each figure costs two replays, and cannot move the result by more than its copies take.
  void measure_traffic(const replay::Routes& target) {
    for (const Index index : program_.by_end) {
      const traces::Op& op = program_.trace.ops[index];
      if (!op.crosses_host_link()) continue;
      const models::Direction direction = program::direction_of(op);
      const Duration recorded = op.time.length();
      on_link_[direction] +=
          std::max(recorded, target.host_route(replayer_.recording().job.gpu_of(op), direction).time(op.bytes));
      if (op.memory != traces::HostMemory::pageable && what_if_.method_for(direction) != models::Method::pageable)
        continue;
      staging_[direction] += std::max(recorded, prediction_.target.host.pageable[direction].time(op.bytes));
    }
  }

  bool carries(models::Direction direction) const {
    const program::HostUse& use = replayer_.recording().host_use;
    return matters(on_link_[direction] + staging_[direction]) || !use.kernels.empty() || !use.host_faults.empty();
  }

  void vary_host_link(models::Direction direction, bool has_collectives) {
    const auto traffic = [&](std::string_view qualifier) {
      return models::traffic_in_words(models::host_link_key, direction, qualifier);
    };
    const Pick<models::Curve> pinned = [=](models::System& system) { return &system.host_link.pinned[direction]; };
    const std::optional<models::Method> method = what_if_.method_for(direction);
    if (carries(direction) && (what_if_.to || method == models::Method::pinned || method == models::Method::pageable)) {
      vary_curve(traffic(""), pinned, RatioEnd::target);
      // The recording's own host stages recorded copies as fast as it did.
      const auto staging_rate = [=](const models::System& system) {
        return system.host.pageable[direction].bandwidth.value.bytes_per_second;
      };
      const bool is_new_rate =
          method == models::Method::pageable || staging_rate(prediction_.target) != staging_rate(prediction_.source);
      if ((is_new_rate && matters(staging_[direction])) ||
          (method == models::Method::pageable && !replayer_.recording().host_use.kernels.empty())) {
        vary<Bandwidth>(traffic("pageable") + " bandwidth", RatioEnd::target,
                        [=](models::System& system) { return &system.host.pageable[direction].bandwidth; });
      }
    } else if (carries(direction) && what_if_.latency_scale != 1) {
      vary<Duration>(traffic("") + " latency", RatioEnd::both,
                     [=](models::System& system) { return &pinned(system)->latency; });
    } else if (has_collectives && (what_if_.to || what_if_.needs_topology())) {
      vary<Bandwidth>(traffic("") + " bandwidth", end_for(std::string(models::host_link_key)),
                      [=](models::System& system) { return &pinned(system)->bandwidth; });
    }
    // This share differs between runs as well as between hosts, so it is varied even without --to.
    if (matters(std::min(on_link_.h2d, on_link_.d2h))) {
      vary<double>(traffic("two-way") + " bandwidth", RatioEnd::target,
                   [=](models::System& system) { return &system.host_link.both_ways[direction]; });
    }
  }

  void vary_other_link(const std::string& key, double load, models::Direction direction) {
    const bool has_peers = replayer_.recording().job.reaches_peers() && !prediction_.spares_exchanges;
    if (!carries(direction) && !has_peers) return;
    const auto traffic = [&](std::string_view qualifier) {
      return models::traffic_in_words(key, direction, qualifier);
    };
    const auto link = [key](models::System& system) -> models::Link& { return system.links.at(key); };
    vary<Duration>(traffic("") + " latency", end_for(key),
                   [=](models::System& s) { return &link(s).pinned[direction].latency; });
    // An infinitely fast link has no rate to doubt.
    if (what_if_.spares_links_behind && !has_peers) return;
    // A link that the job cannot fill at the low end of its spread holds nothing back.
    const models::Link& figures = prediction_.target.links.at(key);
    if (load > 1 - models::spread_of(figures.pinned[direction].bandwidth)) {
      vary<Bandwidth>(traffic("") + " bandwidth", end_for(key),
                      [=](models::System& s) { return &link(s).pinned[direction].bandwidth; });
    }
    if (load > 1 - models::spread_of(figures.both_ways[direction]) &&
        (has_peers || matters(std::min(on_link_.h2d, on_link_.d2h)))) {
      vary<double>(traffic("two-way") + " bandwidth", end_for(key),
                   [=](models::System& s) { return &link(s).both_ways[direction]; });
    }
  }

  void vary_methods(const std::string& key, models::Direction direction, RatioEnd end) {
    const bool by_kernels = !replayer_.recording().host_use.kernels.empty();
    for (const models::Method method : models::methods) {
      const bool is_wanted = end != RatioEnd::source && method == what_if_.method_for(direction) && carries(direction);
      if (!is_wanted && !(by_kernels && (method == models::Method::zero_copy || method == models::Method::migration)))
        continue;
      const Pick<models::Curve> curve = [=](models::System& system) {
        auto& known = models::find_link(system, key)->methods;
        return known.contains(method) ? if_present(known[method][direction]) : nullptr;
      };
      vary_curve(models::traffic_in_words(key, direction, to_string(method)), curve, end);
    }
    if (!by_kernels) return;
    vary_curve(
        models::traffic_in_words(key, direction, "random-access"),
        [=](models::System& s) { return if_present(models::find_link(s, key)->random_access[direction]); }, end);
    if (direction != models::Direction::h2d) return;
    vary<Duration>(models::traffic_in_words(key, direction) + " latency for one dependent read", end,
                   [=](models::System& s) { return if_present(models::find_link(s, key)->load_latency); });
  }

  void vary_curve(const std::string& what, const Pick<models::Curve>& curve, RatioEnd end) {
    vary<Bandwidth>(what + " bandwidth", end,
                    [=](models::System& s) { return curve(s) ? &curve(s)->bandwidth : nullptr; });
    vary<Duration>(what + " latency", end, [=](models::System& s) { return curve(s) ? &curve(s)->latency : nullptr; });
  }

  template <class T>
  void vary(const std::string& what, RatioEnd end, const Pick<models::Figure<T>>& pick) {
    const bool at_target = end == RatioEnd::target || end == RatioEnd::added_link;
    models::System system = at_target ? prediction_.target : prediction_.source;
    const models::Figure<T>* figure = pick(system);
    if (figure == nullptr || models::spread_of(*figure) == 0) return;
    constexpr bool is_latency = std::is_same_v<T, Duration>;
    if constexpr (is_latency) {
      if (figure->value == Duration(0)) return;
    }
    const auto times = [&](double factor) {
      const auto change = [pick, factor](models::System& varied) {
        if (models::Figure<T>* own = pick(varied)) own->value = own->value * factor;
      };
      return at_target ? Alternative{.change_target = change} : Alternative{.change_source = change};
    };
    const double less = std::max(least_factor, 1 - models::spread_of(*figure));
    const double more = 1 + models::spread_of(*figure);
    Variation variation{.is_shared = !what_if_.to && end != RatioEnd::added_link,
                        .alternatives = {times(is_latency ? more : less), times(is_latency ? less : more)}};
    // Time goes with a latency, and with the inverse of a rate. At the source's end a worse figure can shorten the run.
    if (at_target) {
      variation.opposite_ratio = is_latency ? (1 - less) / (more - 1) : (1 - 1 / more) / (1 / less - 1);
    }
    const bool can_screen = at_target && !variation.is_shared;
    Variations& list = can_screen ? screened_[{is_latency ? "latencies" : "rates", figure->origin}] : variations_;
    list.push_back(
        of_figure(fmt::format("{} of {}", what, system_in_words(system)), figure->origin, std::move(variation)));
  }

  // A large machine has dozens of figures, and most of them hardly matter to a given job.
  void add_screen(const FigureKind& kind, Variations parts) {
    if (parts.size() < fewest_screened) {
      std::ranges::move(parts, std::back_inserter(variations_));
      return;
    }
    const auto all = [parts](std::size_t side) {
      return Alternative{.change_target = [=](models::System& system) {
        for (const Variation& part : parts) part.alternatives[side].change_target(system);
      }};
    };
    variations_.push_back(
        of_figure(fmt::format("link {} of {}", kind.first, system_in_words(prediction_.target)), kind.second,
                  {.alternatives = {all(0), all(1)}, .opposite_ratio = 1, .parts = std::move(parts)}));
  }

  const program::Program& program_;
  const replay::Replayer& replayer_;
  const what_if::WhatIf& what_if_;
  const Prediction& prediction_;
  Variations& variations_;
  std::map<FigureKind, Variations> screened_;
  models::PerDirection<Duration> on_link_;
  models::PerDirection<Duration> staging_;
};

}  // namespace

void vary_figures(const replay::Replayer& replayer, const Prediction& prediction, Variations& variations) {
  FigureVarier(replayer, prediction, variations).vary_all();
}

}  // namespace linkcast::predict
