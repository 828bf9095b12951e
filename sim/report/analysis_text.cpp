#include <fmt/format.h>

#include "models/base/units.hpp"
#include "sim/report/analysis.hpp"
#include "sim/report/link_use.hpp"
#include "sim/report/phases.hpp"
#include "sim/report/terminal.hpp"
#include "sim/report/text.hpp"

namespace linkcast::report {
namespace {

using Parts = std::vector<analysis::Breakdown::Part>;
using Cells = std::vector<std::vector<std::string>>;

// Tables are cut to these lengths. The JSON has every row.
constexpr std::size_t most_rows = 5;
// The shares of a run from which a time gets a row or a sentence, and from which a GPU is named as the late one. They
// are conventions, and change no figure.
constexpr double least_share_shown = 0.01;
constexpr double least_lateness_named = 0.1;

std::string percent_of(Nanoseconds part, Nanoseconds whole) {
  return format_share(whole.count() > 0 ? Duration(part) / Duration(whole) : 0);
}

// Beyond the first `always`, the parts are longest first. The small ones share a row, so that the table adds up.
std::string table_of_times(std::string title, const Parts& parts, std::size_t always, const std::string& rest,
                           Nanoseconds whole) {
  Cells rows{{std::move(title), format_duration(whole), percent_of(whole, whole)}};
  Nanoseconds left = whole;
  const auto add = [&](const std::string& label, Nanoseconds time) {
    rows.push_back({"  " + label, format_duration(time), percent_of(time, whole)});
    left -= time;
  };
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const bool stands_out = index < always + most_rows && parts[index].time >= least_share_shown * whole;
    if (index >= always && !stands_out && index + 1 < parts.size()) break;
    add(parts[index].label, parts[index].time);
  }
  if (left > Nanoseconds(0)) add(rest, left);
  return format_table(rows, "lrr");
}

// The GPU that the others wait for shows idle time in place of waits.
std::string name_late_gpu(const analysis::Analysis& analysis) {
  const auto waits = [](const analysis::Analysis::OfGpu& gpu) {
    return gpu.time.collectives[analysis::PathCause::peer_wait];
  };
  const auto [least, most] = std::ranges::minmax_element(analysis.gpus, {}, waits);
  if (waits(*most) - waits(*least) < least_lateness_named * analysis.run.length) return {};
  return fmt::format(
      "The others wait most for GPU {}, which itself waits least. A GPU is idle while its host is late.\n",
      least->device);
}

std::string describe_time(const analysis::Analysis& analysis) {
  const analysis::Breakdown& time = analysis.time;
  const Parts parts = time.parts();
  std::string text =
      table_of_times(analysis.gpus.size() > 1 ? "Time, the GPUs taken as one" : "Time", parts,
                     parts.size() - time.idle.ranked().size(), "Idle: other causes", analysis.run.length);
  if (time.transfer() > Nanoseconds(0)) {
    text +=
        fmt::format("{} hides {} of the transfer time.\n",
                    time.hidden_by_exchange > Nanoseconds(0) ? "Other work" : "Compute", format_share(time.overlap()));
  }
  if (time.exposed_transfer > least_share_shown * analysis.run.length)
    text += "A transfer is exposed while the GPU does nothing but copy.\n";
  if (analysis.gpus.size() > 1)
    text += "Taken as one, the GPUs compute while any of them does, and wait only when none does.\n";
  if (time.idle[analysis::PathCause::backlog] > least_share_shown * analysis.run.length)
    text += "Work queued before the trace has no record, so the GPU only seems idle while it runs.\n";
  if (time.exchange() > Nanoseconds(0))
    text += "A transfer is a copy between host and GPU. An exchange is a collective or a send between GPUs.\n";
  if (analysis.gpus.size() == 1) return text;
  text += "Taken as one, the GPUs compute while any of them does. Each by itself:\n";
  Cells rows{{"GPU", "Compute alone", "Hiding a transfer", "Exposed transfer", "Idle"}};
  const bool kernels_wait = std::ranges::any_of(analysis.gpus, [](const analysis::Analysis::OfGpu& gpu) {
    return gpu.time.kernel_waits.total() > Nanoseconds(0);
  });
  if (kernels_wait) rows.front().emplace_back("Kernels waiting");
  const bool has_ranks = analysis.summary.ranks.exchanges > 0 || time.exchange() > Nanoseconds(0);
  if (has_ranks) rows.front().insert(rows.front().end(), {"Exchange", "Waiting for ranks"});
  for (const auto& [device, own] : analysis.gpus) {
    rows.push_back({std::to_string(device)});
    for (const Nanoseconds part :
         {own.compute_without_collectives(), own.hidden_transfer, own.exposed_transfer, own.idle.total()}) {
      rows.back().push_back(percent_of(part, analysis.run.length));
    }
    if (kernels_wait) rows.back().push_back(percent_of(own.kernel_waits.total(), analysis.run.length));
    for (const analysis::PathCause cause : {analysis::PathCause::peer, analysis::PathCause::peer_wait}) {
      if (has_ranks) rows.back().push_back(percent_of(own.collectives[cause], analysis.run.length));
    }
  }
  return text + "\n" + format_table(rows, "l" + std::string(rows.front().size() - 1, 'r')) + name_late_gpu(analysis);
}

std::string describe_path(const analysis::Analysis& analysis) {
  const analysis::CriticalPath& path = analysis.path;
  const Nanoseconds whole = analysis.run.length;
  Parts causes;
  for (const analysis::PathCause cause : path.by_cause.ranked()) {
    causes.push_back({std::string(analysis::info_of(cause).label), path.by_cause[cause]});
  }
  std::string text =
      table_of_times("Critical path", causes, 0, "Other causes", whole) +
      "The critical path is the chain of work and waits that sets the run's length. Other work runs beside it.\n";
  for (const auto& [time, what] :
       {std::pair(path.behind_copies, "a copy engine"), std::pair(path.behind_kernels, "room on the GPU")}) {
    if (time > least_share_shown * whole)
      text += fmt::format("For {} of it, work that was ready waited for {}.\n", percent_of(time, whole), what);
  }
  for (const auto& [function, time] : path.allocations) {
    if (time > least_share_shown * whole)
      text += fmt::format("For {} of it, the host was in {}.\n", percent_of(time, whole), printable(function));
  }
  if (std::ranges::all_of(path.by_range, [](const auto& range) { return range.name.empty(); })) return text;
  Parts ranges;
  for (const auto& [name, time] : path.by_range) {
    const std::string_view label = analysis::info_of(time.ranked().front()).label;
    ranges.push_back({fmt::format("{} ({})", name.empty() ? "Outside all ranges" : quote(name),
                                  to_lower(label.substr(0, 1)) + std::string(label.substr(1))),
                      time.total()});
  }
  return text + "\n" + table_of_times("Critical path by named range (main cause)", ranges, 0, "Other ranges", whole);
}

std::string describe_stalls(const analysis::DataStalls& stalls) {
  Parts parts{{"Saved if the loader took no time", stalls.loader}};
  if (stalls.fetch) {
    parts = {{"Saved if reading the data took no time", *stalls.fetch},
             {"More, if the whole loader took no time", stalls.loader - *stalls.fetch}};
  }
  parts.push_back({"More, if copies and staging took none", stalls.transfer});
  return table_of_times("Data stalls, simulated", parts, parts.size(), "Time left", stalls.run) +
         "An instant loader can save less than the GPU waits for it, since other work is then the limit.\n";
}

std::string rate_or_dash(Bandwidth rate) { return rate.bytes_per_second > 0 ? format_bandwidth(rate) : "-"; }

std::string describe_links(const analysis::Analysis& analysis) {
  Cells rows{{"Link", "Copied", "Busy", "Rate when busy", "Use of peak", "Peak"}};
  constexpr std::size_t most_links = 8;
  std::vector<analysis::LinkLoad> links = analysis.links;
  if (links.size() > most_links) {
    std::ranges::stable_sort(links, std::greater(), &analysis::LinkLoad::busy);
    links.resize(most_links);
    rows.front().front() = fmt::format("Busiest {} of {} links", most_links, analysis.links.size());
  }
  for (const analysis::LinkLoad& link : links) {
    const std::optional<double> use = link.use_over(analysis.run.length);
    rows.push_back({link.from + " to " + link.to, format_bytes(link.bytes), percent_of(link.busy, analysis.run.length),
                    rate_or_dash(link.rate_over(link.busy)), use ? format_share(*use) : "-",
                    link.peak ? format_bandwidth(link.peak->value) + " " + std::string(link.peak_origin) : "unknown"});
  }
  const bool beats_peak = std::ranges::any_of(links, [](const analysis::LinkLoad& link) {
    return link.peak && link.peak_origin != "fitted" &&
           link.rate_over(link.busy).bytes_per_second > (1 + link.peak->spread) * link.peak->value.bytes_per_second;
  });
  const bool is_fitted = std::ranges::count(links, "fitted", &analysis::LinkLoad::peak_origin) > 0;
  return format_table(rows, "lrrrrl") +
         "Use of peak is the bytes copied, over what the link could carry in the whole run.\n"
         "The peak is the rate of large pinned copies" +
         (is_fitted ? "; a fitted one is estimated from this trace.\n" : ".\n") +
         (beats_peak ? "These copies beat the peak, so the link is faster than the system file says. It may have been "
                       "calibrated on a busy host, or on another one.\n"
                     : "");
}

std::string describe_copies(std::vector<analysis::CopyClass> classes) {
  std::ranges::stable_sort(classes, std::greater(), &analysis::CopyClass::time);
  Cells rows{{"Copies", "Mean size", "Count", "Copied", "Time"}};
  const auto add = [&](std::string label, const analysis::CopyClass& like) {
    rows.push_back({std::move(label), format_bytes(like.bytes / like.copies), std::to_string(like.copies),
                    format_bytes(like.bytes), format_duration(like.time)});
  };
  analysis::CopyClass rest;
  for (const analysis::CopyClass& like : classes) {
    if (rows.size() <= most_rows || classes.size() == most_rows + 1) {
      add(fmt::format("{}, {}", like.direction == models::Direction::h2d ? "Uploads" : "Downloads",
                      like.memory == traces::HostMemory::unknown ? "memory unknown" : to_string(like.memory)),
          like);
    } else {
      rest = {.copies = rest.copies + like.copies, .bytes = rest.bytes + like.bytes, .time = rest.time + like.time};
    }
  }
  if (rest.copies > 0) add("Others", rest);
  return format_table(rows, "lrrrr");
}

// A mean would be off wherever the loop's first or last step is cut differently.
std::string describe_bytes_of_steps(const analysis::Steps& steps) {
  const auto same_bytes = [](const analysis::Steps::One& one, const analysis::Steps::One& other) {
    return one.bytes.h2d == other.bytes.h2d && one.bytes.d2h == other.bytes.d2h;
  };
  const analysis::Steps::One& middle = steps.each[steps.each.size() / 2];
  const auto others = std::ranges::count_if(steps.each, [&](const auto& step) { return !same_bytes(step, middle); });
  const int at_ends =
      (same_bytes(steps.each.front(), middle) ? 0 : 1) + (same_bytes(steps.each.back(), middle) ? 0 : 1);
  if (others > at_ends || 2 * others >= std::ssize(steps.each)) {
    return fmt::format("On average, each uploads {} and downloads {}.",
                       format_bytes(steps.mean_bytes(models::Direction::h2d)),
                       format_bytes(steps.mean_bytes(models::Direction::d2h)));
  }
  const char* except = others == 0                              ? ""
                       : others == 2                            ? " but the first and the last"
                       : same_bytes(steps.each.front(), middle) ? " but the last"
                                                                : " but the first";
  return fmt::format("Each{} uploads {} and downloads {}.", except, format_bytes(middle.bytes.h2d),
                     format_bytes(middle.bytes.d2h));
}

std::string describe_steps(const analysis::Steps& steps) {
  const std::size_t count = steps.each.size();
  const std::string found_by =
      steps.name == program::unnamed_loop ? "found from launches that repeat" : "one for each " + quote(steps.name);
  return printable(fmt::format("{} step{}, {}: median {}, on average {:.4g} a second. {}", count, count == 1 ? "" : "s",
                               found_by, format_duration(steps.median_time()), steps.per_second(),
                               describe_bytes_of_steps(steps))) +
         "\n";
}

// All that follows the verdict.
std::string describe_analysis(const analysis::Analysis& analysis,
                              const std::optional<predict::Prediction>& prediction) {
  const program::Summary& summary = analysis.summary;
  std::string text;
  if (prediction) {
    text += printable(fmt::format("Everything here is simulated, on {}: {} (90% range {}), speed-up {:.2f}x.",
                                  prediction->change, format_duration(prediction->predicted), format_range(*prediction),
                                  prediction->speedup())) +
            "\n" + describe_notes({&*prediction, 1}) + describe_doubts({&*prediction, 1});
  } else {
    text +=
        "The verdict is simulated, without the profiler's cost. The times below are measured, and include that cost.\n";
  }
  text += fmt::format("Kernels: {}, copies: {}, memsets: {}, CUDA calls: {}.\n", summary.kernels, summary.copies,
                      summary.memsets, summary.calls);
  const std::optional<int> simulated_ranks = prediction ? prediction->what_if.ranks.ranks : std::nullopt;
  if (const program::RankSummary& ranks = summary.ranks; ranks.exchanges > 0 && simulated_ranks) {
    text += fmt::format("Ranks: {}, simulated from the traces of {}. Collectives, sends and receives: {}.\n",
                        *simulated_ranks, ranks.recorded, ranks.exchanges);
  } else if (ranks.exchanges > 0) {
    text += fmt::format(
        "Ranks with a trace: {} of {}. Collectives, sends and receives: {}, of which {} were found on every rank that "
        "takes part.\n",
        ranks.recorded, ranks.world_size, ranks.exchanges, ranks.matched);
  }
  std::vector<std::string> sections{text, describe_time(analysis)};
  if (!analysis.steps.each.empty()) sections.back() += describe_steps(analysis.steps);
  if (analysis.stalls) sections.push_back(describe_stalls(*analysis.stalls));
  if (!analysis.links.empty()) sections.push_back(describe_links(analysis));
  for (std::string table : {to_text(analysis.measured_links), to_text(analysis.host_kernels)}) {
    if (!table.empty()) sections.push_back(std::move(table));
  }
  if (!analysis.copies.empty()) sections.push_back(describe_copies(analysis.copies));
  sections.push_back(describe_path(analysis));
  return fmt::to_string(fmt::join(sections, "\n"));
}

}  // namespace

std::string to_text(const program::ByPhase<analysis::AnalyzedRun>& run) {
  const std::string whole = run.whole.analysis.verdict.sentence() + "\n";
  if (!run.steady) return whole + describe_analysis(run.whole.analysis, run.whole.prediction);
  const analysis::AnalyzedRun& steady = run.steady->answer;
  return fmt::format(
      "Steady phase: {}\n"
      "Whole run: {}{}\n"
      "The tables are of the steady phase; for the whole run, add --window 0.. to the command.\n\n"
      "{}",
      steady.analysis.verdict.sentence(), whole, describe_phases(run.steady->phases),
      describe_analysis(steady.analysis, steady.prediction));
}

}  // namespace linkcast::report
