#include <fmt/format.h>

#include "models/base/units.hpp"
#include "sim/report/comparison.hpp"
#include "sim/report/comparison_tables.hpp"
#include "sim/report/page/html.hpp"

namespace linkcast::report {
namespace {

Html compared_table(const ComparisonTable& rows) {
  if (rows.empty()) return {};
  std::vector<std::vector<Html>> cells;
  for (const std::vector<std::string>& row : rows) cells.emplace_back(row.begin(), row.end());
  return table(cells, "t" + std::string(rows.front().size() - 1, 'n'));
}

Html paragraphs_of(const std::vector<std::string>& sentences, const char* style) {
  Html text;
  for (const std::string& sentence : sentences) text += html("<p class=\"{}\">{}</p>\n", {style, sentence});
  return text;
}

// A bar for each run, as long as its step or as the whole run.
Html time_bars(const compare::Comparison& comparison) {
  const auto time_of = [&](const compare::RunFigures& run) {
    return (compares_steps(comparison) ? run.steps->each : run.whole).measured.time;
  };
  const Duration longest = time_of(*std::ranges::max_element(comparison.runs, {}, time_of));
  std::vector<std::vector<Html>> rows{{"Run", "", compares_steps(comparison) ? "Per step" : "Whole run"}};
  for (const compare::RunFigures& run : comparison.runs) {
    const analysis::Breakdown& time = run.usage.time;
    const auto length = [&](Nanoseconds part) {
      return share_in(part, run.usage.length) * share_in(time_of(run), longest);
    };
    const Nanoseconds loader = time.idle[analysis::PathCause::loader];
    rows.push_back({run.name,
                    bar({{length(time.compute_without_collectives()), Tone::gpu},
                         {length(time.hidden_transfer), Tone::gpu, true},
                         {length(time.kernel_waits.total() + time.exposed_transfer), Tone::upload},
                         {length(time.collectives.total()), Tone::download},
                         {length(loader), Tone::loader},
                         {length(time.idle.total() - loader), Tone::host}}),
                    format_duration(time_of(run))});
  }
  return html(
             R"(<p class="key"><span class="gpu">Compute alone</span> <span class="gpu pale">Transfer hidden behind compute</span>
<span class="upload">Exposed transfer</span> <span class="download">Collectives</span>
<span class="loader">Waiting for the loader</span> <span class="host">Other idle time</span></p>)") +
         table(rows, "tpn");
}

Html step_figure(const compare::Comparison& comparison) {
  // A longer run is drawn as the means of neighbouring steps.
  constexpr std::size_t most_points = 1000;
  Plot plot{.x = {.label = "Step"},
            .y = {.label = "Time", .format = [](double time) { return format_duration(Duration(time)); }}};
  for (const compare::RunFigures& run : comparison.runs) {
    if (!run.steps || run.steps->times.size() < run.steps->skipped + 2) continue;
    Plot::Line line{.label = run.name, .colour = static_cast<int>(plot.lines.size())};
    const std::vector<Nanoseconds>& times = run.steps->times;
    const std::size_t stride = (times.size() + most_points - 1) / most_points;
    for (std::size_t step = run.steps->skipped; step + stride <= times.size(); step += stride) {
      Duration sum{};
      for (const Nanoseconds time : std::span(times).subspan(step, stride)) sum += time;
      line.points.push_back({static_cast<double>(step + 1), sum.count() / static_cast<double>(stride)});
    }
    plot.lines.push_back(std::move(line));
  }
  return plot.lines.empty() ? Html() : full_figure(std::move(plot));
}

}  // namespace

std::string comparison_page(const compare::Comparison& comparison) {
  constexpr std::size_t rows_in_each = 10;
  constexpr std::size_t longest_name = 200;
  Html page = html("<h1>{}</h1>\n", {comparison_headline(comparison)});
  page += paragraphs_of(gate_sentences(comparison), comparison.passed() ? "lead" : "caution");
  page += compared_table(time_table(comparison)) + paragraphs_of(comparison_notes(comparison), "note");
  page += section("Where the time goes", time_bars(comparison) + compared_table(usage_table(comparison)) +
                                             paragraphs_of(usage_legend(comparison), "note"));
  page += section("Step by step, after warm-up", step_figure(comparison));
  if (!comparison.what_ifs.empty()) {
    page += section("What each run would gain",
                    compared_table(gain_table(comparison)) +
                        html("<figure>{}</figure>", {Html::trusted(to_svg(comparison_plot(comparison)))}));
  }
  for (std::size_t index = 0; index < comparison.changes.size(); ++index) {
    const compare::Change& change = comparison.changes[index];
    Html tables;
    for (const ComparisonTable& rows : change_tables(change, rows_in_each, longest_name))
      tables += compared_table(rows);
    if (const std::optional<std::string> remark = remark_on_gpu_work(change)) tables += html("<p>{}</p>\n", {*remark});
    page += section(
        fmt::format("What changed in {}, measured per {}", comparison.runs[index + 1].name, to_string(change.per)),
        tables);
  }
  Html runs;
  for (const compare::RunFigures& run : comparison.runs) {
    const std::string& gpu = run.recording.gpu_name;
    Html about =
        html("<p>{} Recorded by {}{}.</p>\n", {run.usage.verdict, run.profiler, gpu.empty() ? "" : " on " + gpu});
    for (const auto& [name, count] : run.warnings) {
      if (traces::is_caution(name))
        about += paragraphs_of({as_sentence(traces::explain_warning(name, run.warning_details))}, "caution");
    }
    runs += subsection(run.name, about);
  }
  page += section("The runs", runs);
  return to_page(fmt::format("{} runs compared", comparison.runs.size()), page);
}

}  // namespace linkcast::report
