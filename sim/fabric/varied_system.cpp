#include "sim/fabric/varied_system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/base/units.hpp"
#include "models/figure_names.hpp"

namespace linkcast::fabric {
namespace {

// Each makes a figure worse by `share`. A negative share improves it.
void worsen(models::Figure<Bandwidth>& rate, double share) { rate.value.bytes_per_second *= 1 - share; }
void worsen(models::Figure<Duration>& time, double share) { time.value *= 1 + share; }
void worsen(models::Figure<double>& kept, double share) { kept.value = std::min(1.0, kept.value * (1 - share)); }

std::string format_value(Bandwidth rate) { return format_bandwidth(rate); }
std::string format_value(Duration time) { return format_duration(time); }
std::string format_value(double share) { return format_share(share); }

}  // namespace

VariedSystem::VariedSystem(models::System system, const CostQuery& query, const std::set<std::string>& links)
    : system_(std::move(system)) {
  for (const models::Direction direction : models::directions) {
    if (query.method == models::Method::pageable) {
      add_curve("", "pageable", direction, system_.host.pageable[direction]);
    }
    for (const std::string& key : links) add_link(key, *models::find_link(system_, key), direction, query);
  }
}

void VariedSystem::shift_all(double sign) {
  for (const Parameter& parameter : parameters_) {
    std::visit([sign](auto* figure) { worsen(*figure, sign * models::spread_of(*figure)); }, parameter.figure);
  }
  // Shift each point only by the part of its spread that the shifts of bandwidth and latency do not already cover.
  for (models::Curve* curve : curves_) {
    for (models::Curve::Point& point : curve->points) {
      const double latency_share = curve->latency.value / curve->time(point.bytes) * point.correction;
      const double covered =
          std::lerp(models::spread_of(curve->bandwidth), models::spread_of(curve->latency), latency_share);
      point.correction *= 1 + sign * std::max(0.0, point.spread - covered);
    }
  }
}

std::vector<UsedFigure> VariedSystem::find_used(const std::function<double()>& growth) {
  std::vector<UsedFigure> used;
  for (const Parameter& parameter : parameters_) {
    const auto try_out = [&](auto* figure) {
      const auto kept = *figure;
      worsen(*figure, trial_worsening);
      const double effect = growth();
      *figure = kept;
      return UsedFigure{parameter.link,
                        parameter.name,
                        {format_value(kept.value), kept.origin, kept.source, kept.spread},
                        effect,
                        parameter.label};
    };
    used.push_back(std::visit(try_out, parameter.figure));
  }
  std::ranges::stable_sort(used, std::greater(), &UsedFigure::effect);
  const auto is_idle = [](const UsedFigure& figure) { return figure.effect < least_effect; };
  used.erase(std::find_if(used.begin() + 1, used.end(), is_idle), used.end());
  return used;
}

void VariedSystem::add_link(const std::string& key, models::Link& link, models::Direction direction,
                            const CostQuery& query) {
  if (std::optional<models::Curve>& access = link.random_access[direction]; access && query.access_size) {
    add_curve(key, "random_access", direction, *access);
  }
  if (link.load_latency && query.access_size && direction == models::Direction::h2d) {
    parameters_.push_back({key, "load_latency",
                           models::traffic_in_words(key, direction) + " latency of one dependent read",
                           &*link.load_latency});
  }
  if (const auto own = link.methods.find(query.method); own != link.methods.end()) {
    if (std::optional<models::Curve>& curve = own->second[direction]) {
      add_curve(key, to_string(query.method), direction, *curve);
    }
  }
  add_curve(key, "pinned", direction, link.pinned[direction]);
  parameters_.push_back({key, fmt::format("both_ways {}", to_string(direction)),
                         models::traffic_in_words(key, direction, "two-way") + " bandwidth",
                         &link.both_ways[direction]});
}

void VariedSystem::add_curve(const std::string& key, std::string_view name, models::Direction direction,
                             models::Curve& curve) {
  // A link's "pinned" curve is that of a plain copy, also on a link without pinned memory, such as NVLink.
  const std::string traffic =
      models::traffic_in_words(key.empty() ? models::host_link_key : key, direction, name == "pinned" ? "" : name);
  parameters_.push_back({key, fmt::format("{} {} bandwidth", name, to_string(direction)), bandwidth_label(key, traffic),
                         &curve.bandwidth});
  parameters_.push_back(
      {key, fmt::format("{} {} latency", name, to_string(direction)), traffic + " latency", &curve.latency});
  curves_.push_back(&curve);
}

std::string VariedSystem::bandwidth_label(const std::string& key, const std::string& traffic) const {
  int lanes = 1;
  for (const models::Connection& connection : system_.topology) {
    if (connection.link == key) lanes = std::max(lanes, connection.lanes);
  }
  return lanes == 1 ? traffic + " bandwidth" : fmt::format("{} bandwidth, each of {} lanes", traffic, lanes);
}

models::Origin weakest_origin(std::span<const UsedFigure> figures, std::span<const std::string> assumptions) {
  models::Origin origin = assumptions.empty() ? models::Origin::measured : models::Origin::assumed;
  for (const UsedFigure& used : figures) origin = std::max(origin, used.figure.origin);
  return origin;
}

}  // namespace linkcast::fabric
