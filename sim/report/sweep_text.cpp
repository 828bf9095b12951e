#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "models/base/rounding.hpp"
#include "models/base/units.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/phases.hpp"
#include "sim/report/sweep.hpp"
#include "sim/report/terminal.hpp"
#include "sim/report/text.hpp"

namespace linkcast::report {
namespace {

using TableRow = std::vector<std::string>;

constexpr std::size_t most_table_rows = 64;
constexpr std::size_t most_systems_named = 5;
constexpr double visibly_slower = 1.01;             // speed-ups have two decimals
constexpr double least_interaction_shown = 0.0005;  // less is printed as 0%

std::string range_as_text(const sweep::TimeRange& range) {
  return format_range({.low = range.low, .high = range.high});
}

// Whether some point is visibly slower than one that differs only in having less bandwidth.
bool has_slower_faster_link(const sweep::Sweep& sweep) {
  const auto factor = std::ranges::find_if(sweep.factors, &sweep::Factor::sets_bandwidth);
  if (factor == sweep.factors.end() || factor->numbers.empty()) return false;
  std::map<std::vector<std::size_t>, std::map<double, Nanoseconds>> curves;  // by the other factors' levels
  for (const sweep::SweepPoint& point : sweep.points) {
    std::vector<std::size_t> levels = sweep::levels_at(sweep.factors, point.index);
    const double bandwidth = factor->numbers[std::exchange(levels[factor - sweep.factors.begin()], 0)];
    if (point.error.empty()) curves[levels][bandwidth] = point.time;
  }
  for (const auto& [levels, curve] : curves) {
    Nanoseconds best = curve.begin()->second;
    for (const auto& [bandwidth, time] : curve) {
      if (time > visibly_slower * Duration(best)) return true;
      best = std::min(best, time);
    }
  }
  return false;
}

bool caches_less(const sweep::Sweep& sweep) {
  return std::ranges::any_of(sweep.points, [](const auto& point) { return point.cached_share.has_value(); });
}

std::string explain_points(const sweep::Sweep& sweep) {
  std::string text = caches_less(sweep)
                         ? "Where less is cached than you asked for, no more fits in the GPU's memory. Each loop is "
                           "taken to have data of its own; for passes over one table, keep one, as with --steps 2..2.\n"
                         : "";
  if (std::ranges::any_of(sweep.points, [](const auto& point) { return point.same_data_baseline.has_value(); })) {
    text += "Each speed-up is against the recording machine with the same amount of data.\n";
  }
  for (const std::string& note : sweep.notes) text += printable(note) + "\n";
  if (has_slower_faster_link(sweep)) {
    text +=
        "A faster link is slower at some points: work is ready sooner, so kernels compete for the GPU or copies run in "
        "another order.\n";
  }
  return text;
}

// The columns about the machines as they are sold, if any point has them.
struct PriceColumns {
  explicit PriceColumns(const sweep::Sweep& sweep) : currency(sweep.currency.value_or("")) {
    for (const sweep::SweepPoint& point : sweep.points) {
      has_own_gpu |= point.own_gpu.has_value();
      has_run |= point.price.has_value();
      has_steps |= point.price && point.price->step;
    }
  }

  void add(TableRow cells, TableRow& row) const {
    const std::array shown{has_own_gpu, has_run, has_steps};
    for (std::size_t column = 0; column < shown.size(); ++column) {
      if (shown[column]) row.push_back(std::move(cells[column]));
    }
  }
  void add(const sweep::SweepPoint& point, TableRow& row) const {
    const std::optional<sweep::PointPrice>& price = point.price;
    add(TableRow{point.own_gpu ? fmt::format("{} on {}", format_duration(point.own_gpu->time), point.own_gpu->gpu) : "",
                 price ? choice::format_price(price->of_run(), currency) : "-",
                 price && price->step ? choice::format_price(price->of_1000_steps(), currency) : "-"},
        row);
  }

  std::string currency;
  bool has_own_gpu = false;
  bool has_run = false;
  bool has_steps = false;
};

// As in "to=gh200, pinned=on".
std::string name_point(const sweep::Sweep& sweep, const sweep::SweepPoint& point) {
  TableRow settings;
  for (const std::size_t level : sweep::levels_at(sweep.factors, point.index)) {
    const sweep::Factor& factor = sweep.factors[settings.size()];
    settings.push_back(factor.name + "=" + factor.values[level]);
  }
  return fmt::to_string(fmt::join(settings, ", "));
}

std::string name_cheapest_point(const sweep::Sweep& sweep) {
  if (!sweep.currency) return {};
  const auto price_of_work = [](const sweep::SweepPoint& point) { return point.price->of_run() / point.price->work; };
  const sweep::SweepPoint* cheapest = nullptr;
  bool differ_in_work = false;
  for (const sweep::SweepPoint& point : sweep.points) {
    if (!point.price || !point.price->fits || point.price->time > sweep.target.value_or(Nanoseconds::max())) continue;
    differ_in_work |= cheapest != nullptr && cheapest->price->work != point.price->work;
    if (cheapest == nullptr || price_of_work(point) < price_of_work(*cheapest)) cheapest = &point;
  }
  const PriceColumns prices(sweep);
  if (!prices.has_run) return "No point has a price. Name machines of the list with --vary to=FIRST,SECOND.\n";
  std::string text = prices.has_own_gpu ? "A machine's price is for the run with its own GPU.\n" : "";
  if (differ_in_work) text += "More ranks or data do more in a run, so the cheapest is that for equal work.\n";
  if (cheapest == nullptr) {
    return text + (sweep.target ? "No point with a price meets the target.\n"
                                : "The job would not fit on any machine with a price.\n");
  }
  return text +
         printable(fmt::format("The cheapest run{}: {}, for {}.", sweep.target ? " that meets the target" : "",
                               name_point(sweep, *cheapest),
                               choice::format_price(cheapest->price->of_run(), prices.currency))) +
         "\n";
}

std::string points_as_table(const sweep::Sweep& sweep) {
  std::vector<const sweep::SweepPoint*> shown;
  for (const sweep::SweepPoint& point : sweep.points) shown.push_back(&point);
  std::string heading = fmt::format("Simulated at {} point{}", shown.size(), shown.size() == 1 ? "" : "s");
  if (sweep.fixed != describe(what_if::WhatIf{})) heading += printable(", on " + sweep.fixed);
  if (shown.size() > most_table_rows) {
    std::erase_if(shown, [](const sweep::SweepPoint* point) { return !point->error.empty(); });
    const auto [fastest, slowest] = std::ranges::minmax(shown, {}, &sweep::SweepPoint::time);
    shown = {fastest, slowest};
    heading += ". These are the fastest and the slowest; -o NAME.csv writes all";
  }

  std::vector<TableRow> rows(1);
  std::string alignment;
  for (const sweep::Factor& factor : sweep.factors) {
    rows.front().push_back(factor.name);
    alignment += factor.numbers.empty() ? 'l' : 'r';
  }
  const bool shows_cache = caches_less(sweep);
  if (shows_cache) {
    rows.front().emplace_back("Cached");
    alignment += 'r';
  }
  rows.front().insert(rows.front().end(), {"Upload rate", "Time", "90% range", "Speed-up"});
  const PriceColumns prices(sweep);
  prices.add(TableRow{"With its own GPU", "Price/run", "Price/1000 steps"}, rows.front());
  for (const sweep::SweepPoint* point : shown) {
    TableRow& row = rows.emplace_back();
    for (const std::size_t level : sweep::levels_at(sweep.factors, point->index)) {
      row.push_back(sweep.factors[row.size()].values[level]);
    }
    if (shows_cache)
      row.push_back(point->cached_share ? format_share(*point->cached_share) : point->error.empty() ? "as asked" : "-");
    if (!point->error.empty()) {
      row.insert(row.end(), {"-", "-", "", "-"});
      continue;
    }
    row.insert(row.end(), {format_bandwidth(point->upload_rate) + " " + point->upload_origin,
                           format_duration(point->time), point->range ? range_as_text(*point->range) : "",
                           fmt::format("{:.2f}x", sweep.same_data_speedup(*point))});
    prices.add(*point, row);
  }
  return fmt::format("\n{}.\n{}{}", heading, format_table(rows, alignment + "lrrrrrr"), explain_points(sweep));
}

std::string count_points_on_target(const sweep::Sweep& sweep) {
  if (!sweep.target) return {};
  const auto meets = [&](const sweep::SweepPoint& point) { return point.error.empty() && point.time <= *sweep.target; };
  const auto meets_as_sold = [&](const sweep::SweepPoint& point) {
    return point.own_gpu ? point.own_gpu->time <= *sweep.target : meets(point);
  };
  const std::string as_sold = PriceColumns(sweep).has_own_gpu
                                  ? fmt::format(" with your GPU, and at {} with each machine's own",
                                                std::ranges::count_if(sweep.points, meets_as_sold))
                                  : "";
  return fmt::format("The target of {} is met at {} of the points{}.\n", format_duration(*sweep.target),
                     std::ranges::count_if(sweep.points, meets), as_sold);
}

std::string name_systems_within(const sweep::LinkNeeds& needs, Nanoseconds goal) {
  TableRow names;
  for (const sweep::BandwidthCurve::OnSystem& system : needs.distinct_systems(goal)) {
    names.push_back(system.name + (system.rate.origin == models::Origin::assumed ? " (assumed)" : ""));
  }
  if (names.empty()) return "no shipped system reaches it";
  const std::size_t shown = std::min(names.size(), most_systems_named);
  return fmt::format("reached by {}{}", fmt::join(std::span(names).first(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

std::string explain_limit(const std::optional<sweep::BandwidthCurve::Limit>& limit) {
  if (!limit) return {};
  return printable(fmt::format("A faster host link alone stops helping near {}, at {}, because {}. More gain "
                               "needs that link faster too; to vary it, add --link {}.",
                               format_bandwidth(limit->by.share), format_duration(limit->time), limit->by.cause,
                               limit->by.link)) +
         "\n";
}

// `is_only_link` says that the job uses no other link that could be faster.
std::string needs_as_table(const sweep::LinkNeeds& needs, bool is_only_link) {
  const sweep::MachineLink& link = needs.link;
  const auto rate_of = [&](Bandwidth each) {
    if (link.lanes == 1) return format_bandwidth(each);
    return fmt::format("{} x {} = {}", link.lanes, format_bandwidth(each), format_bandwidth(link.total(each)));
  };
  const auto row_of = [&](const std::string& name, const sweep::LinkNeeds::Need& need) -> TableRow {
    const std::string systems = name_systems_within(needs, need.goal);
    if (!need.least)
      return {name, needs.limit && needs.floor <= need.goal ? "not by this link alone" : "none is enough", "", "",
              systems};
    return {name, rate_of(need.least->bandwidth), format_duration(need.least->time), range_as_text(need.range),
            systems};
  };
  const std::string gain = "saves " + format_share(needs.possible_gain()) +
                           (needs.knee_matters() ? "" : ", so more bandwidth hardly matters");
  const bool is_host_link = link.role == sweep::MachineLink::Role::host;
  std::vector<TableRow> rows{{"", "Bandwidth", "Time", "90% range"},
                             {"Its present link", rate_of(needs.start.bandwidth), format_duration(needs.start.time)},
                             {is_host_link && is_only_link ? "The best possible" : "The best by this link", "infinite",
                              format_duration(needs.floor), "", gain}};
  if (needs.knee_matters())
    rows.push_back(row_of(fmt::format("Knee: {} of that saving", format_share(sweep::knee_share)), *needs.knee));
  if (needs.near_best)
    rows.push_back(
        row_of(fmt::format("Enough: {} of the best speed", format_share(sweep::knee_share)), *needs.near_best));
  if (needs.target) rows.push_back(row_of("Target: " + format_duration(needs.target->goal), *needs.target));
  const Nanoseconds visibly_faster = scaled(needs.floor, 1 / visibly_slower);
  const std::string beaten = !is_only_link || !is_host_link || needs.distinct_systems(visibly_faster).empty()
                                 ? ""
                                 : fmt::format(
                                       "Bandwidth is not all that counts: a shorter time is {}, through lower latency, "
                                       "faster copies from pageable memory, or other links between GPUs.\n",
                                       name_systems_within(needs, visibly_faster));
  const bool goes_without_saying = is_only_link && is_host_link;
  const bool has_owner =
      link.role == sweep::MachineLink::Role::nvlink || link.role == sweep::MachineLink::Role::network;
  return fmt::format("\nHow much bandwidth {} needs, on {}{}:\n{}{}",
                     printable(goes_without_saying ? "the run" : link.name()), printable(needs.change),
                     has_owner ? fmt::format(", for each {}", link.owner()) : "", format_table(rows, "lrrrl"),
                     explain_limit(needs.limit) + beaten);
}

std::string needs_of_all_links(const sweep::LinkNeeds& needs) {
  std::string text = needs_as_table(needs, needs.other_links.empty());
  for (const sweep::LinkNeeds& other : needs.other_links) text += needs_as_table(other, false);
  if (const std::optional<Nanoseconds> floor = needs.floor_of_all_links) {
    const Nanoseconds saved = std::max(needs.start.time - *floor, Nanoseconds(0));
    text += fmt::format(
        "\nWith all links infinitely fast: {}, which saves {}. One link alone can save far less, since the next on the "
        "route "
        "is then the limit.\n",
        format_duration(*floor), format_share(Duration(saved) / std::max(needs.start.time, Nanoseconds(1))));
  }
  if (!needs.other_links.empty() && needs.link.role == sweep::MachineLink::Role::host) {
    text += printable(fmt::format("To vary another link than the host's, add --link {}.",
                                  needs.other_links.front().link.key)) +
            "\n";
  }
  return text;
}

std::string describe_sweep_assumptions(const sweep::Sweep& sweep) {
  const predict::Prediction all{.target = {.name = sweep.source},
                                .assumptions = {sweep.assumptions.begin(), sweep.assumptions.end()}};
  std::string text = describe_doubts({&all, 1});
  if (std::ranges::any_of(sweep.points,
                          [](const sweep::SweepPoint& point) { return point.error.empty() && !point.range; })) {
    text += "For a range at every point, and all the assumed figures that they rest on, add --all-ranges.\n";
  }
  return text.empty() ? text : "\n" + text;
}

// A single curve is that of the sweep's fixed what-if.
std::string name_factors_left_out(const sweep::Sweep& sweep) {
  std::vector<std::string> names;
  for (const sweep::Factor& factor : sweep.factors) {
    if (!factor.sets_bandwidth() && factor.values.size() > 1) names.push_back(factor.name);
  }
  if (sweep.needs.size() != 1 || names.empty()) return {};
  return fmt::format(
      "The bandwidths above leave out what you vary ({}). For a curve at each value, vary the bandwidth too.\n",
      listed(names));
}

std::string sweep_tables(const sweep::Sweep& sweep, const sweep::Sensitivity& ranking) {
  std::string text = points_as_table(sweep) + describe_failed_points(sweep) + count_points_on_target(sweep) +
                     name_cheapest_point(sweep);
  for (const sweep::LinkNeeds& needs : sweep.needs) text += needs_of_all_links(needs);
  text += name_factors_left_out(sweep);
  if (sweep.needs.empty()) {
    text += printable(fmt::format("There is no knee or target to find, since {} cannot be simulated by itself; "
                                  "add --vary bandwidth.",
                                  quote(sweep.fixed))) +
            "\n";
  }
  text.erase(0, text.find_first_not_of('\n'));
  return text + ranking_as_table(sweep, ranking);
}

std::string csv_prices(const sweep::Sweep& sweep, const sweep::SweepPoint& point) {
  const std::optional<sweep::PointPrice>& price = point.price;
  if (!price) return sweep.currency ? ",,,," : "";
  return fmt::format(",{:.6g},{},{},{}", price->of_run(),
                     price->step ? fmt::format("{:.6g}", price->of_1000_steps()) : "", price->time.count(),
                     point.own_gpu ? csv_text(point.own_gpu->gpu) : "");
}

std::string sweep_basis(const sweep::Sweep& sweep) {
  return describe_recording({.measured = sweep.measured,
                             .replayed = sweep.replayed,
                             .baseline = sweep.baseline,
                             .source = {.name = sweep.source},
                             .source_stated = sweep.source_stated}) +
         describe_sweep_assumptions(sweep);
}

}  // namespace

std::string describe_failed_points(const sweep::Sweep& sweep) {
  const auto failed = [](const sweep::SweepPoint& point) { return !point.error.empty(); };
  const auto first = std::ranges::find_if(sweep.points, failed);
  if (first == sweep.points.end()) return {};
  return fmt::format("{} of the points cannot be simulated. The first is {}: {}.\n",
                     std::ranges::count_if(sweep.points, failed), printable(name_point(sweep, *first)),
                     printable(first->error));
}

std::string ranking_as_table(const sweep::Sweep& sweep, const sweep::Sensitivity& ranking) {
  if (sweep.factors.size() < 2) return {};
  if (ranking.terms.empty()) return "\nNo factor changes the time.\n";
  std::vector<TableRow> rows{{"What matters in this grid", "Share of variance", "Rank correlation"}};
  for (const sweep::Sensitivity::Term& term : ranking.terms) {
    if (term.factors.size() > 1 && term.share < least_interaction_shown) continue;
    rows.push_back({fmt::format("{}", fmt::join(term.factors, " with ")), format_share(term.share),
                    term.spearman ? fmt::format("{:+.2f}", *term.spearman) : ""});
  }
  rows.push_back({"Not explained", format_share(std::max(0.0, 1 - ranking.explained))});
  return "\n" + format_table(rows, "lrr") +
         "Share of variance: how much of the differences in time a factor explains. \"A with B\" takes both together.\n"
         "Rank correlation: towards -1 the time falls with larger or later values of the factor, and towards +1 it "
         "rises.\n";
}

// A spreadsheet takes even a quoted field for a formula, a number or a date, unless an apostrophe comes first.
std::string csv_text(std::string_view text) {
  const std::string shown = printable(text);
  std::string field = shown.find_first_of("=+-@ 0123456789") == 0 ? "\"'" : "\"";
  for (const char letter : shown) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

std::string csv_factor_names(const sweep::Sweep& sweep) {
  std::string text;
  for (const sweep::Factor& factor : sweep.factors) text += csv_text(factor.column()) + ",";
  return text;
}

std::string csv_factor_values(const sweep::Sweep& sweep, const sweep::SweepPoint& point) {
  std::string text;
  const std::vector<std::size_t> levels = sweep::levels_at(sweep.factors, point.index);
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const sweep::Factor& factor = sweep.factors[index];
    text += factor.numbers.empty() ? csv_text(factor.values[levels[index]]) + ","
                                   : fmt::format("{:.15g},", factor.numbers[levels[index]]);
  }
  return text;
}

std::string to_text(const program::ByPhase<RankedSweep>& sweeps) {
  const auto& [whole, ranking] = sweeps.whole;
  if (!sweeps.steady) return sweep_tables(*whole, *ranking) + "\n" + sweep_basis(*whole);
  const RankedSweep& steady = sweeps.steady->answer;
  sweep::Sweep basis = *whole;
  basis.add_doubts({}, steady.sweep->assumptions);
  return fmt::format("Steady phase\n{}\nWhole run\n{}\n{}\n{}", sweep_tables(*steady.sweep, *steady.ranking),
                     sweep_tables(*whole, *ranking), describe_phases(sweeps.steady->phases), sweep_basis(basis));
}

std::string to_csv(const sweep::Sweep& sweep) {
  std::string text = csv_factor_names(sweep);
  text += R"("predicted_ns","predicted_low_ns","predicted_high_ns","speedup",)"
          R"("upload_bytes_per_second","upload_origin","error")";
  text += sweep.currency ? R"(,"price_per_run","price_per_1000_steps","priced_ns","priced_gpu")" : "";
  const bool shows_cache = caches_less(sweep);
  text += shows_cache ? ",\"cached_share\"\n" : "\n";
  for (const sweep::SweepPoint& point : sweep.points) {
    text += csv_factor_values(sweep, point);
    std::string optional_fields = csv_prices(sweep, point);
    if (shows_cache) optional_fields += point.cached_share ? fmt::format(",{:.6g}", *point.cached_share) : ",";
    if (!point.error.empty()) {
      text += fmt::format(",,,,,,{}{}\n", csv_text(point.error), optional_fields);
      continue;
    }
    const std::string range =
        point.range ? fmt::format("{},{}", point.range->low.count(), point.range->high.count()) : ",";
    text += fmt::format("{},{},{:.6g},{:.0f},{},{}\n", point.time.count(), range, sweep.speedup(point.time),
                        point.upload_rate.bytes_per_second, csv_text(point.upload_origin), optional_fields);
  }
  return text;
}

}  // namespace linkcast::report
