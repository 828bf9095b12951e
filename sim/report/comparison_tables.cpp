#include "sim/report/comparison_tables.hpp"

#include <fmt/format.h>

#include <set>

#include "models/base/units.hpp"
#include "sim/predict/noise.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::report {
namespace {

using compare::Change;
using compare::Comparison;
using compare::RunFigures;

// A smaller change, as a share of the first run's time, gets no row.
constexpr double least_listed_change = 0.005;
// A convention: the GPU's own work is not to blame for a change of which it makes up less than this share.
constexpr double least_gpu_part = 0.25;

// Columns in which no run has a value are left out.
ComparisonTable without_empty_columns(const ComparisonTable& rows) {
  ComparisonTable kept(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return row[column].empty(); })) continue;
    for (std::size_t row = 0; row < rows.size(); ++row)
      kept[row].push_back(rows[row][column].empty() ? "-" : rows[row][column]);
  }
  return kept;
}

std::string share_or_nothing(std::optional<double> share) { return share ? format_share(*share) : ""; }

std::string rate_in_cell(double per_second) {
  return per_second >= 1000 ? fmt::format("{:.0f}", per_second) : fmt::format("{:.4g}", per_second);
}

std::string slowdown_range(const Change& change) {
  if (!change.has_noise) return "";
  return fmt::format("{} to {}", signed_percent(change.slowdown.low), signed_percent(change.slowdown.high));
}

std::string per_unit(compare::Per per) { return fmt::format("per {}", to_string(per)); }

std::string signed_duration(Duration time) { return (time < Duration(0) ? "-" : "+") + format_duration(abs(time)); }

std::string count_change(const compare::Difference& difference) {
  const auto rounded_count = [](double count) {
    return fmt::format("{:.{}g}", count, count < 10 ? 2 : count < 1000 ? 3 : 9);
  };
  const auto shown = [&](double count) { return rounded_count(count < 1000 ? count : std::round(count)); };
  const std::string before = shown(difference.before.count);
  const std::string after = shown(difference.after.count);
  return before == after ? before : before + " to " + after;
}

// Template arguments tell kernels apart, but a return type and PyTorch's namespaces only take up room.
std::string short_kernel_name(std::string name, std::size_t longest) {
  if (name.starts_with("void ")) name.erase(0, std::string_view("void ").size());
  for (const std::string_view clutter : {"at::native::", "(anonymous namespace)::"}) {
    for (std::size_t at = name.find(clutter); at < longest; at = name.find(clutter, at)) name.erase(at, clutter.size());
  }
  return name;
}

std::string cut_to(std::string name, std::size_t longest) {
  if (name.size() <= longest) return name;
  while (longest > 0 && (static_cast<unsigned char>(name[longest]) & 0xC0U) == 0x80U) --longest;  // within a character
  return name.substr(0, longest) + "...";
}

std::string describe_change(const RunFigures& first, const RunFigures& later, const Change& change) {
  const std::string times = fmt::format("{} against {}", format_duration(change.after), format_duration(change.before));
  const double largest_change = std::max(-change.slowdown.low, change.slowdown.high);
  if (change.trend == compare::Trend::same && largest_change > predict::widest_run_to_run_spread) {
    return fmt::format("{} cannot be told from {}, because their steps vary so much: {} {}", later.name, first.name,
                       times, per_unit(change.per));
  }
  if (change.trend == compare::Trend::same) {
    return fmt::format("{} takes the same time {} as {}{}: {}", later.name, per_unit(change.per), first.name,
                       change.has_noise ? ", within the noise" : "", times);
  }
  return fmt::format("{} takes {} {} time {} than {}: {}", later.name, format_share(std::abs(change.slowdown.value)),
                     change.trend == compare::Trend::slower ? "more" : "less", per_unit(change.per), first.name, times);
}

}  // namespace

bool compares_steps(const Comparison& comparison) {
  return std::ranges::none_of(comparison.changes, [](const Change& change) { return change.per == compare::Per::run; });
}

ComparisonTable time_table(const Comparison& comparison) {
  ComparisonTable rows{{"Run", "Whole run", "Steps", "Per step", "Steps/s", "Samples/s", "Change", "95% range"}};
  for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
    const RunFigures& run = comparison.runs[index];
    const Change* change = index > 0 ? &comparison.changes[index - 1] : nullptr;
    const std::optional<double> rate = run.steps_per_second();
    rows.push_back({run.name, compares_steps(comparison) ? "" : format_duration(run.whole.measured.time),
                    run.steps ? std::to_string(run.steps->times.size()) : "",
                    run.steps ? format_duration(run.steps->each.measured.time) : "", rate ? rate_in_cell(*rate) : "",
                    rate && run.batch_size ? rate_in_cell(*rate * *run.batch_size) : "",
                    change != nullptr ? signed_percent(change->slowdown.value) : "",
                    change != nullptr ? slowdown_range(*change) : ""});
  }
  return without_empty_columns(rows);
}

ComparisonTable usage_table(const Comparison& comparison) {
  ComparisonTable rows{
      {"Run", "GPU idle", "Overlap", "Uploads", "Link use", "Loader stall", "Transfer stall", "Bound by"}};
  for (const RunFigures& run : comparison.runs) {
    const compare::Usage& usage = run.usage;
    rows.push_back({run.name, format_share(usage.gpu_idle), share_or_nothing(usage.overlap),
                    usage.upload_rate.bytes_per_second > 0 ? format_bandwidth(usage.upload_rate) : "",
                    share_or_nothing(usage.link_use), share_or_nothing(usage.loader_stall()),
                    share_or_nothing(usage.transfer_stall()),
                    usage.bound_by == analysis::Bottleneck::gpu ? "GPU" : std::string(to_string(usage.bound_by))});
  }
  return without_empty_columns(rows);
}

std::vector<std::string> usage_legend(const Comparison& comparison) {
  std::vector<std::string> lines{
      "GPU idle: no kernel runs. Overlap: the share of the copies' time that kernels hide. Uploads: their mean rate.",
      "Link use: the busier direction's mean rate, over the peak that linkcast analyze shows for that run."};
  if (std::ranges::any_of(comparison.runs, [](const RunFigures& run) { return run.usage.stalls.has_value(); }))
    lines.emplace_back("Stalls (simulated): the time that an instant loader, and then instant copies, would save.");
  return lines;
}

ComparisonTable gain_table(const Comparison& comparison) {
  if (comparison.what_ifs.empty()) return {};
  ComparisonTable rows{{"Simulated speed-up"}};
  rows.front().insert(rows.front().end(), comparison.what_ifs.begin(), comparison.what_ifs.end());
  for (const RunFigures& run : comparison.runs) {
    std::vector<std::string>& row = rows.emplace_back(1, run.name);
    for (const compare::Gain& gain : run.gains) {
      std::string& cell = row.emplace_back("-");
      if (!gain.prediction) continue;
      const predict::Prediction shown = gain.prediction->on_same_data();
      cell = fmt::format("{:.2f}x", shown.speedup());
      if (shown.is_quick) continue;
      cell += fmt::format(" ({:.2f} to {:.2f})", shown.speedup_low, shown.speedup_high);
      rows.front().front() = "Simulated speed-up (90% range)";
    }
  }
  return rows;
}

std::vector<ComparisonTable> change_tables(const Change& change, std::size_t most_rows, std::size_t longest_name) {
  std::vector<ComparisonTable> tables;
  const auto add = [&](const char* title, const std::vector<compare::Difference>& list, bool counts, auto name_of) {
    ComparisonTable rows{{title, "Before", "After", "Change", counts ? "Count" : ""}};
    compare::Difference rest;
    std::size_t left = 0;
    const auto stands_out = [&](const compare::Difference& one) {
      return abs(one.change()) >= least_listed_change * change.before && one.change() != Duration(0);
    };
    const auto add_row = [&](std::string name, const compare::Difference& one) {
      rows.push_back({std::move(name), format_duration(one.before.time), format_duration(one.after.time),
                      signed_duration(one.change()), counts ? count_change(one) : ""});
    };
    for (const compare::Difference& one : list) {
      if (rows.size() <= most_rows && stands_out(one)) {
        const char* remark = !one.is_same_work            ? ""
                             : one.change() > Duration(0) ? " (mostly less hidden, not slower)"
                                                          : " (mostly better hidden, not faster)";
        add_row(cut_to(name_of(one.name), longest_name) + remark, one);
        continue;
      }
      ++left;
      rest.before += one.before;
      rest.after += one.after;
    }
    // Many small changes can add up, as when every kernel is a little slower.
    if (stands_out(rest)) add_row(fmt::format("{} {}, together", left, rows.size() == 1 ? "small ones" : "more"), rest);
    if (rows.size() > 1) tables.push_back(std::move(rows));
  };
  const auto as_it_is = [](const std::string& name) { return name; };
  add("Critical path", change.causes, false, as_it_is);
  if (std::ranges::any_of(change.ranges, [](const compare::Difference& range) { return !range.name.empty(); })) {
    add("Critical path by named range", change.ranges, false,
        [](const std::string& name) { return name.empty() ? "Outside all ranges" : quote(name); });
  }
  add("Kernels", change.kernels, true, [&](const std::string& name) { return short_kernel_name(name, longest_name); });
  add("Copies", change.copies, true, as_it_is);
  add("Each GPU's own work", change.gpus, false, as_it_is);
  return tables;
}

std::optional<std::string> remark_on_gpu_work(const Change& change) {
  const compare::Difference& busy = change.gpu_busy;
  const Duration in_all = change.after - change.before;
  if (change.without_profiler || abs(in_all) < least_listed_change * change.before) return std::nullopt;
  if (abs(busy.change()) >= least_gpu_part * abs(in_all)) return std::nullopt;
  return fmt::format("The GPU's own work hardly changed ({} to {}). It waits {} {}.", format_duration(busy.before.time),
                     format_duration(busy.after.time), format_duration(abs(in_all - busy.change())),
                     in_all > busy.change() ? "longer" : "less");
}

std::string comparison_headline(const Comparison& comparison) {
  const std::vector<Change>& changes = comparison.changes;
  if (changes.size() == 1) return describe_change(comparison.runs[0], comparison.runs[1], changes[0]) + ".";
  const auto best = std::ranges::min_element(changes, {}, [](const Change& change) { return change.slowdown.value; });
  if (best->trend != compare::Trend::faster)
    return fmt::format("No run is clearly faster than the first, {}.", comparison.runs.front().name);
  const RunFigures& fastest = comparison.runs[best - changes.begin() + 1];
  return fmt::format("Fastest: {}.", describe_change(comparison.runs.front(), fastest, *best));
}

std::vector<std::string> gate_sentences(const Comparison& comparison) {
  std::vector<std::string> sentences;
  if (!comparison.max_slowdown) return sentences;
  const std::string limit = fmt::format("{:g}%", 100 * *comparison.max_slowdown);
  for (std::size_t index = 0; index < comparison.changes.size(); ++index) {
    const Change& change = comparison.changes[index];
    const std::string& name = comparison.runs[index + 1].name;
    if (change.gate == compare::Gate::failed) {
      sentences.push_back(
          fmt::format("FAILED: {} is {} slower, and the limit is {}.{}", name, format_share(change.slowdown.value),
                      limit, change.shown_by_gpu ? " The runs are noisy, but the GPU's work clearly grew." : ""));
    } else if (change.gate == compare::Gate::unclear && change.slowdown.high <= *comparison.max_slowdown) {
      sentences.push_back(
          comparison.runs[index + 1].warnings.contains(traces::warning::cut_short)
              ? fmt::format("Passed, but only in the steps that were recorded: {} is cut short.", name)
              : fmt::format(
                    "Passed per step, but {} spends {} more on start-up, on one-off steps and outside its steps. "
                    "To count that, add --per run.",
                    name, format_duration(change.lost_elsewhere)));
    } else if (change.gate == compare::Gate::unclear) {
      sentences.push_back(
          fmt::format("Passed, but noisy: {} could be up to {} slower, and the limit is {}. Record both again, with "
                      "more steps or on a quieter host.",
                      name, format_share(change.slowdown.high), limit));
    }
  }
  if (sentences.empty())
    sentences.push_back(fmt::format("Passed: no run is more than {} slower than the first.", limit));
  return sentences;
}

std::vector<std::string> comparison_notes(const Comparison& comparison) {
  std::vector<std::string> notes = comparison.notes;
  std::set<std::string> assumed;
  std::vector<std::string_view> steady;
  for (const RunFigures& run : comparison.runs) {
    if (run.is_steady_phase) steady.push_back(run.name);
    for (std::size_t index = 0; index < run.gains.size(); ++index) {
      if (const std::optional<predict::Prediction>& prediction = run.gains[index].prediction) {
        assumed.insert(prediction->assumptions.begin(), prediction->assumptions.end());
      } else {
        notes.push_back(fmt::format("No speed-up for {} with {}: {}.", run.name, comparison.what_ifs[index],
                                    run.gains[index].error));
      }
    }
  }
  if (!steady.empty())
    notes.push_back(fmt::format("Start-up is left out of the shares and speed-ups of {}.", fmt::join(steady, " and ")));
  if (!assumed.empty())
    notes.push_back(fmt::format("The speed-ups rest on figures that are assumed: {}.", fmt::join(assumed, ", ")));
  return notes;
}

Plot comparison_plot(const Comparison& comparison) {
  const bool by_step = compares_steps(comparison);
  const bool by_sample = by_step && std::ranges::any_of(comparison.changes, [](const Change& change) {
                           return change.per == compare::Per::sample;
                         });
  Plot plot{.x = {.label = by_sample ? "Time per sample"
                           : by_step ? "Time per step"
                                     : "Time of the whole run",
                  .format = [](double time) { return format_duration(Duration(time)); }}};
  plot.lines.push_back({.label = "Measured", .colour = Plot::ink});
  for (const std::string& what_if : comparison.what_ifs)
    plot.lines.push_back({.label = "Simulated: " + what_if, .colour = static_cast<int>(plot.lines.size()) - 1});
  for (const RunFigures& run : comparison.runs) {
    const auto row = static_cast<double>(plot.y.names.size());
    plot.y.names.push_back(cut_to(run.name, 48));
    const Duration time = (by_step ? run.steps->each : run.whole).measured.time / (by_sample ? *run.batch_size : 1);
    plot.lines.push_back({.points = {{0, row}, {time.count(), row}}, .colour = Plot::ink});
    plot.marks.push_back({.at = {time.count(), row}, .label = format_duration(time), .colour = Plot::ink});
    for (std::size_t index = 0; index < run.gains.size(); ++index) {
      if (!run.gains[index].prediction) continue;
      // Each what-if has a lane below the run's, since they often take nearly the same time.
      const double lane = row + 0.45 * static_cast<double>(index + 1) / static_cast<double>(run.gains.size());
      const double speedup = run.gains[index].prediction->on_same_data().speedup();
      const int colour = static_cast<int>(index);
      plot.lines.push_back({.points = {{0, lane}, {time.count() / speedup, lane}}, .colour = colour});
      plot.marks.push_back({{time.count() / speedup, lane}, fmt::format("{:.2f}x", speedup), colour, true});
    }
  }
  constexpr int margins = 100;
  plot.height = margins + static_cast<int>(comparison.runs.size() * (36 + 22 * comparison.what_ifs.size()));
  return plot;
}

}  // namespace linkcast::report
