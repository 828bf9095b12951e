#include "sim/report/page/run_page.hpp"
#include "sim/report/link_use.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/units.hpp"
#include "sim/report/page/decision_sections.hpp"
#include "sim/report/page/limits_section.hpp"
#include "sim/report/page/link_sections.hpp"
#include "sim/report/page/recommendation_section.hpp"
#include "sim/report/page/timeline_view.hpp"
#include "sim/report/phases.hpp"

namespace linkcast::report {
namespace {

// With the rest of the page, this stays under the 5 MB that mail servers take without complaint.
constexpr std::size_t timeline_bytes = 3'500'000;

using HtmlRows = std::vector<std::vector<Html>>;

Html about_the_job(const traces::Trace& trace, const RunResults& results) {
  const program::Summary& summary = results.recorded.summary;
  const std::size_t traced = results.recorded.gpus.size();
  const std::size_t count = std::max(results.recorded_gpus, traced);
  const std::string model = trace.gpus.empty() ? "" : trace.gpus.front().name;
  std::string gpus = model.empty() ? "one GPU" : "one " + model;
  if (count > 1) gpus = model.empty() ? fmt::format("{} GPUs", count) : fmt::format("{} \u00d7 {}", count, model);
  if (count > traced) gpus += fmt::format(" ({} of them traced)", traced);
  const std::optional<ChangedVerdict>& changed = results.once_changed;
  const std::string verdict =
      changed ? fmt::format("As changed here ({}): {}", changed->changes, changed->verdict.sentence())
              : results.recorded.verdict.sentence();
  return html("<p><b>The job.</b> The {} took {} on {}, with {} up and {} down.{} {}{}</p>\n",
              {results.whole_run ? "steady phase" : "recording", format_duration(summary.span), gpus,
               format_bytes(summary.bytes.h2d), format_bytes(summary.bytes.d2h), tag(models::Origin::measured), verdict,
               simulated_tag()});
}

// All machines are timed with the recording's CPU. That decides the ranking if half of the run is host code.
Html doubt_about_cpu(const RunResults& results) {
  constexpr double gain_at_half = 0.25;
  if (results.gain_from_faster_cpu < gain_at_half || results.recommendation.options.size() == 1) return {};
  return html(
      "<p><b>The CPU sets the pace</b> on the machine above: one twice as fast would save {}. Every machine is "
      "timed "
      "with your CPU, so their own could change the choice.{}</p>\n",
      {format_share(results.gain_from_faster_cpu), simulated_tag()});
}

Html path_tables(const analysis::CriticalPath& path) {
  constexpr std::size_t most_ranges = 6;
  const Nanoseconds length = path.by_cause.total();
  const auto add_row = [&](HtmlRows& rows, const Html& name, const analysis::TimeByCause& time) {
    if (share_in(time.total(), length) < least_shown_share) return;
    std::vector<BarPart> parts;
    for (const analysis::PathCause cause : time.ranked())
      parts.push_back({share_in(time[cause], length), tone_of(cause)});
    rows.push_back({name, bar(parts), format_share(share_in(time.total(), length))});
  };
  HtmlRows causes{{"Cause", "", "Share"}};
  for (const analysis::PathCause cause : path.by_cause.ranked()) {
    analysis::TimeByCause alone;
    alone[cause] = path.by_cause[cause];
    add_row(causes, analysis::info_of(cause).label, alone);
  }
  HtmlRows ranges{{"Named range", "", "Share"}};
  analysis::TimeByCause others;
  for (const auto& [name, time] : path.by_range) {
    if (name.empty() || ranges.size() > most_ranges) {
      for (const analysis::PathCause cause : time.ranked()) others[cause] += time[cause];
    } else {
      add_row(ranges, shortened(name), time);
    }
  }
  if (ranges.size() > 1) add_row(ranges, html("<i>elsewhere</i>"), others);
  return subsection("The recorded run's critical path",
                    html("<p class=\"note\">The times are measured. What waited for what comes from a replay.</p>\n"
                         "<div class=\"pair\"><div>{}</div><div>{}</div></div>\n",
                         {table(causes, "tpn"), table(ranges, "tpn")}));
}

}  // namespace

RunTimelines::RunTimelines(const traces::Trace& trace, std::size_t predictions, std::size_t with_timeline)
    : trace_(trace), predictions_(predictions), with_timeline_(with_timeline) {}

void RunTimelines::add(const analysis::Analysis& analysis) {
  const Html label = analysis.change.value_or("Recorded");
  const Html origin = analysis.change ? simulated_tag() : tag(models::Origin::measured);
  const Html heading = html("{}: {}{} <small>{}</small>", {label, format_duration(analysis.run.length), origin,
                                                           analysis.change ? analysis.verdict.sentence() : ""});
  rows_ += timeline_run(trace_, analysis, heading, timeline_bytes / (predicted_runs() + 1));
  runs_.push_back({label + origin, analysis.run.length, analysis.time});
}

Html RunTimelines::timelines() const {
  Html drawn = timeline(rows_);
  if (with_timeline_ < predictions_) {
    drawn += html("<p class=\"note\">Predictions for a larger or cached data set have no timeline.</p>\n");
  }
  if (predicted_runs() < with_timeline_) {
    drawn += html("<p class=\"note\">Only the first {} of {} predictions are drawn and broken down.</p>\n",
                  {std::to_string(predicted_runs()), std::to_string(with_timeline_)});
  }
  return drawn;
}

Html RunTimelines::breakdown_table() const {
  const Duration longest = std::ranges::max(runs_, {}, &DrawnRun::length).length;
  const bool kernels_wait =
      std::ranges::any_of(runs_, [](const DrawnRun& run) { return run.time.kernel_waits.total() > Nanoseconds(0); });
  HtmlRows rows{{"Run", "", "Compute", "Hidden", "Exposed", "Idle"}};
  if (kernels_wait) rows.front().insert(rows.front().end() - 2, "Waiting");
  const bool has_nccl =
      std::ranges::any_of(runs_, [](const auto& run) { return run.time.exchange() > Nanoseconds(0); });
  if (has_nccl) rows.front().insert(rows.front().end() - 1, "Exchange");
  for (const auto& [name, length, time] : runs_) {
    auto& row = rows.emplace_back(std::vector<Html>{name, ""});
    std::vector<BarPart> parts;
    const auto add = [&, whole = length](Nanoseconds part, Tone tone, bool pale) {
      parts.push_back({share_in(part, longest), tone, pale});
      row.push_back(with_note(format_duration(part), format_share(share_in(part, whole))));
    };
    add(time.compute_without_collectives(), Tone::gpu, false);
    add(time.hidden_by_compute(), Tone::gpu, true);
    if (kernels_wait) add(time.kernel_waits.total(), Tone::upload, true);
    add(time.exposed_transfer, Tone::upload, false);
    if (has_nccl) add(time.exchange(), Tone::exchange, false);
    add(time.idle.total(), Tone::host, false);
    row[1] = bar(parts);
  }
  return html(
             R"(<p class="key"><span class="gpu">Compute alone</span> <span class="gpu pale">Transfer hidden behind compute</span>
{}<span class="upload">Exposed transfer</span> {}<span class="host">Idle</span></p>)",
             {kernels_wait ? html(R"(<span class="upload pale">Kernels waiting for host memory</span> )") : html(""),
              has_nccl ? html(R"(<span class="exchange">Exchange between GPUs, and waits in it</span> )") : html("")}) +
         table(rows, "tp" + std::string(rows.front().size() - 2, 'n'));
}

std::string run_page(std::string_view name, const traces::Trace& trace, const program::Window& window,
                     const RunResults& results, const RunTimelines& timelines) {
  const std::vector<predict::Prediction>& predictions = results.predictions;
  traces::Warnings cautions = warnings_of(predictions);
  std::erase_if(cautions, [](const auto& warning) { return !traces::is_caution(warning.first); });
  Html page = recommendation_section(results.recommendation,
                                     about_the_job(trace, results) + doubt_about_cpu(results) + caution(cautions));

  Html evidence;
  if (results.whole_run) {
    evidence += html("<p>This page is of the steady phase. {} Whole run: {}</p>\n",
                     {describe_phases(results.whole_run->phases), results.whole_run->verdict.sentence()});
  }
  Html findings = ceiling_finding(results.ceiling, results.shared_changes, results.exchanges);
  Html curves;
  for (const BandwidthStudy& study : results.bandwidth) {
    findings += bandwidth_finding(study);
    curves += bandwidth_section(study, predictions);
  }
  page += html(
      "<section class=\"evidence\">\n<h2>The evidence</h2>\n{}<div class=\"findings\">\n{}{}</div>\n{}</section>\n",
      {evidence, findings, advice_finding(results.advice),
       prediction_table(results.unchanged, results.ceiling, predictions)});
  page += section("How much bandwidth is enough", curves);
  const Html advice_is_of =
      results.shared_changes.empty()
          ? Html()
          : html("<p>This is for the program as it was recorded, without the page's change ({}).</p>\n",
                 {results.shared_changes});
  page += section("What to change first", advice_is_of + advice_section(results.advice), "advice");
  page += section("Timeline", timelines.timelines());
  page += section("Where the time goes", timelines.breakdown_table() + path_tables(results.recorded.path));
  page += section(
      "Measured use of the links",
      link_use_section(results.recorded.measured_links, results.recorded.host_kernels, results.recorded.run.length));
  page += section("The links and the program's copies", copy_size_section(trace, window, predictions));
  page += section("What the predictions rest on", limits_section(predictions));
  return to_page(name, page);
}

}  // namespace linkcast::report
