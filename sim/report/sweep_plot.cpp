#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "models/base/units.hpp"
#include "sim/report/svg.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::report {
namespace {

static_assert(sweep::most_curves == Plot::colours);
constexpr std::size_t most_plot_rows = 64;
constexpr int grey = Plot::colours - 1;

// The points that differ in one factor only.
struct Series {
  std::string label;
  std::vector<Plot::Point> points;  // by x: that factor's number, or the position of its name
  std::vector<Plot::Span> ranges;   // of those that have one
};

// The factor for the x axis: the bandwidth if it varies, or else the one with the most values. Numbers beat names.
std::size_t choose_axis(const std::vector<sweep::Factor>& factors) {
  const auto fitness = [](const sweep::Factor& factor) {
    return std::tuple(factor.values.size() > 1, factor.sets_bandwidth(), !factor.numbers.empty(), factor.values.size());
  };
  return std::ranges::max_element(factors, {}, fitness) - factors.begin();
}

Plot::Span span_of(double x, const sweep::TimeRange& range) {
  return {x, Duration(range.low).count(), Duration(range.high).count()};
}

std::vector<Series> series_along(const sweep::Sweep& sweep, std::size_t axis) {
  std::map<std::vector<std::size_t>, Series> by_others;
  for (const sweep::SweepPoint& point : sweep.points) {
    if (!point.error.empty()) continue;
    std::vector<std::size_t> levels = sweep::levels_at(sweep.factors, point.index);
    const std::size_t level = std::exchange(levels[axis], 0);
    const std::vector<double>& numbers = sweep.factors[axis].numbers;
    const double x = numbers.empty() ? static_cast<double>(level) : numbers[level];
    Series& series = by_others[levels];
    series.points.push_back({x, Duration(point.time).count()});
    if (point.range) series.ranges.push_back(span_of(x, *point.range));
  }
  std::vector<Series> all;
  for (auto& [levels, series] : by_others) {
    for (std::size_t index = 0; index < levels.size(); ++index) {
      const sweep::Factor& factor = sweep.factors[index];
      if (index == axis) continue;
      series.label +=
          fmt::format("{}{}={}", series.label.empty() ? "" : ", ", factor.name, factor.values[levels[index]]);
    }
    std::ranges::sort(series.points, {}, &Plot::Point::x);
    std::ranges::sort(series.ranges, {}, &Plot::Span::x);
    all.push_back(std::move(series));
  }
  return all;
}

// Stands in for the series when there are more of them than colours.
Plot::Line median_of(const std::vector<Series>& all) {
  std::map<double, std::vector<double>> times;
  for (const Series& series : all) {
    for (const Plot::Point& point : series.points) times[point.x].push_back(point.y);
  }
  Plot::Line line{.label =
                      fmt::format("median, fastest and slowest of {} combinations of the other factors", all.size())};
  for (auto& [x, at_x] : times) {
    std::ranges::sort(at_x);
    line.points.push_back({x, (at_x[(at_x.size() - 1) / 2] + at_x[at_x.size() / 2]) / 2});
    line.band.push_back({x, at_x.front(), at_x.back()});
  }
  return line;
}

Plot::Scale scale_for(double least, double most) {
  return least > 0 && most >= 10 * least ? Plot::Scale::log : Plot::Scale::linear;
}

Plot::Axis time_axis(const std::vector<Series>& all) {
  std::vector<double> times;
  for (const Series& series : all) std::ranges::transform(series.points, std::back_inserter(times), &Plot::Point::y);
  const auto [least, most] = std::ranges::minmax(times);
  return {"Simulated time", scale_for(least, most), [](double time) { return format_duration(Duration(time)); }};
}

Plot::Axis axis_of(const sweep::Factor& factor) {
  if (factor.numbers.empty()) return {.label = factor.name == "to" ? "system" : factor.name, .names = factor.values};
  const auto [least, most] = std::ranges::minmax(factor.numbers);
  Plot::Axis axis{factor.name, scale_for(least, most)};
  if (factor.kind == sweep::Factor::Kind::share) axis.format = format_share;
  if (factor.kind == sweep::Factor::Kind::time)
    axis.format = [](double time) { return format_duration(Duration(time)); };
  if (factor.kind == sweep::Factor::Kind::bandwidth) axis.format = [](double rate) { return format_bandwidth({rate}); };
  return axis;
}

// Marks the knee, the target and the shipped systems. Marks outside the grid are left out, as they would stretch the
// axes.
void mark_needs(const sweep::LinkNeeds& needs, const sweep::Factor& bandwidth, int colour, bool with_systems,
                Plot& plot) {
  const double unit = bandwidth.kind == sweep::Factor::Kind::bandwidth ? 1 : needs.start.bandwidth.bytes_per_second;
  const auto mark = [&](Bandwidth rate, Nanoseconds time, Plot::Mark style) {
    const auto [least, most] = std::ranges::minmax(bandwidth.numbers);
    style.at = {rate.bytes_per_second / unit, Duration(time).count()};
    if (style.at.x >= least && style.at.x <= most) plot.marks.push_back(std::move(style));
  };
  for (const auto& [name, need] : {std::pair("knee", needs.knee_matters() ? needs.knee : std::nullopt),
                                   std::pair("enough", needs.near_best), std::pair("target", needs.target)}) {
    if (!need || !need->least) continue;
    const Bandwidth rate = need->least->bandwidth;
    mark(rate, need->least->time,
         {.label = fmt::format("{}: {}", name, format_bandwidth(rate)),
          .colour = colour,
          .error = span_of(rate.bytes_per_second / unit, need->range)});
  }
  if (!with_systems) return;
  for (const sweep::BandwidthCurve::OnSystem& system : needs.distinct_systems()) {
    const std::string origin = system.rate.origin == models::Origin::assumed ? " (assumed)" : "";
    mark(system.rate.value, system.time, {.label = system.name + origin, .colour = grey, .hollow = true});
  }
}

// For a factor whose values are names: lists them down the y axis, and draws marks in place of lines.
void turn_into_rows(Plot& plot) {
  std::swap(plot.x, plot.y);
  std::vector<Plot::Line> bars;
  const auto series = static_cast<double>(plot.lines.size());
  for (Plot::Line& line : plot.lines) {
    const double shift = 0.7 * ((line.colour + 0.5) / series - 0.5);  // so that the bars of one row stay apart
    for (const Plot::Point& point : std::exchange(line.points, {})) {
      plot.marks.push_back({.at = {point.y, point.x + shift}, .colour = line.colour});
    }
    for (const Plot::Span& span : std::exchange(line.band, {})) {
      bars.push_back({.points = {{span.low, span.x + shift}, {span.high, span.x + shift}}, .colour = line.colour});
    }
  }
  const int row_pixels = 16 + 6 * static_cast<int>(series);
  plot.lines.insert(plot.lines.end(), bars.begin(), bars.end());
  for (Plot::Rule& rule : plot.rules) rule.vertical = true;
  plot.height = 160 + row_pixels * static_cast<int>(std::min(plot.y.names.size(), most_plot_rows));
}

}  // namespace

std::string to_svg(const sweep::Sweep& sweep) {
  const std::size_t axis = choose_axis(sweep.factors);
  const sweep::Factor& factor = sweep.factors[axis];
  const std::vector<Series> all = series_along(sweep, axis);
  Plot plot{.title = "Run time against " + axis_of(factor).label +
                     (sweep.fixed == describe(what_if::WhatIf{}) ? "" : ", from " + sweep.fixed),
            .x = axis_of(factor),
            .y = time_axis(all),
            .standalone = true};
  const auto is_of_first_link = [&](const sweep::LinkNeeds& one) {
    return one.link.key == sweep.needs.front().link.key;
  };
  if (factor.sets_bandwidth() && !sweep.needs.empty() && std::ranges::all_of(sweep.needs, is_of_first_link)) {
    const sweep::LinkNeeds& needs = sweep.needs.front();
    if (needs.link.role != sweep::MachineLink::Role::host || !needs.other_links.empty()) {
      const bool is_per_lane = needs.link.lanes > 1 && factor.kind == sweep::Factor::Kind::bandwidth;
      plot.x.label += fmt::format(" of {}{}", is_per_lane ? "each link of " : "", needs.link.name());
    }
  }
  if (const Duration baseline = sweep.baseline; baseline > Duration(0)) {
    plot.rules.push_back({.at = baseline.count(), .label = "baseline: " + format_duration(baseline)});
  }
  if (sweep.target) {
    const Duration goal = *sweep.target;
    plot.rules.push_back({.at = goal.count(), .label = "target: " + format_duration(goal)});
  }

  const bool each_has_needs =
      sweep.points.size() <= sweep::most_curves * factor.values.size() && sweep.needs.size() == all.size();
  const bool all_have_ranges =
      std::ranges::all_of(all, [](const Series& series) { return series.ranges.size() == series.points.size(); });
  if (all.size() > sweep::most_curves) plot.lines.push_back(median_of(all));
  for (int index = 0; all.size() <= sweep::most_curves && index < std::ssize(all); ++index) {
    const Series& series = all[index];
    plot.lines.push_back({.label = series.label, .points = series.points, .colour = index});
    if (all_have_ranges) plot.lines.back().band = series.ranges;
    if (factor.sets_bandwidth() && each_has_needs) mark_needs(sweep.needs[index], factor, index, all.size() == 1, plot);
    if (series.points.size() == 1 && !factor.numbers.empty()) {
      plot.marks.push_back({.at = series.points[0], .colour = index});
    }
  }
  if (factor.numbers.empty()) turn_into_rows(plot);
  return to_svg(plot);
}

}  // namespace linkcast::report
