#include "sim/report/page/limits_section.hpp"

#include <algorithm>
#include <set>

#include "models/base/units.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::report {
namespace {

Html control_table(const predict::Prediction& prediction) {
  const std::string machine = prediction.source_stated
                                  ? "on " + prediction.source.name
                                  : "on a machine like " + prediction.source.name + ", guessed from the trace";
  const double error = share_in(prediction.replayed - prediction.measured, prediction.measured);
  const Html inferred =
      prediction.inferred_edge_share < least_shown_share
          ? Html()
          : html("<p class=\"note\">{} of the dependencies between operations are inferred, not recorded.</p>\n",
                 {format_share(prediction.inferred_edge_share)});
  return table({{"Run", "Time"},
                {with_note("Recorded" + tag(models::Origin::measured), "with the profiler running; " + machine),
                 format_duration(prediction.measured)},
                {with_note("Replayed as it was" + simulated_tag(),
                           "off by " + signed_percent(error) + "; this is a control, and no evidence of accuracy"),
                 format_duration(prediction.replayed)},
                {with_note("Baseline" + simulated_tag(), "without the profiler; speed-ups are counted from this"),
                 format_duration(prediction.baseline)}},
               "tn") +
         inferred;
}

// One prediction gets all its causes, and several get their widest.
Html range_table(std::span<const predict::Prediction> predictions) {
  const bool several = predictions.size() > 1;
  std::vector<std::vector<Html>> rows{{"Cause", "Below", "Above"}};
  for (const predict::Prediction& prediction : predictions) {
    for (const predict::Uncertainty& uncertainty : prediction.uncertainties) {
      if (share_in(std::max(uncertainty.below, uncertainty.above), prediction.predicted) < least_shown_share) continue;
      const Html cause = several ? html("<b>{}</b>: {}", {prediction.change, uncertainty.cause})
                                 : Html(capitalised(uncertainty.cause));
      rows.push_back({with_note(cause, "To narrow it, " + uncertainty.remedy + "."),
                      format_share(share_in(uncertainty.below, prediction.predicted)),
                      format_share(share_in(uncertainty.above, prediction.predicted))});
      if (several) break;
    }
  }
  return subsection(several ? "The widest part of each range" : "What makes up the range", table(rows, "tnn"));
}

std::set<std::string> assumptions_of(std::span<const predict::Prediction> predictions) {
  std::set<std::string> assumptions;
  for (const predict::Prediction& one : predictions) assumptions.insert(one.assumptions.begin(), one.assumptions.end());
  return assumptions;
}

Html assumption_list(std::span<const predict::Prediction> predictions) {
  Html items;
  for (const std::string& assumption : merged_assumptions(predictions)) {
    items += html("<li>{}{}</li>\n", {assumption, tag(models::Origin::assumed)});
  }
  return items.empty()
             ? items
             : subsection("Assumed figures that move the result", html("<ul id=\"assumed\">{}</ul>\n", {items}));
}

Html note_list(std::span<const predict::Prediction> predictions) {
  Html items;
  for (const std::string& note : distinct_notes(predictions)) items += html("<li>{}</li>\n", {note});
  return items.empty() ? items : subsection("Notes", html("<ul>{}</ul>\n", {items}));
}

}  // namespace

traces::Warnings warnings_of(std::span<const predict::Prediction> predictions) {
  traces::Warnings warnings;
  for (const predict::Prediction& prediction : predictions) {
    warnings.insert(prediction.warnings.begin(), prediction.warnings.end());
  }
  // Each prediction counts only its own assumed figures, so count those of all together.
  if (const auto assumed = warnings.find(std::string(traces::warning::assumed_figures)); assumed != warnings.end()) {
    assumed->second = assumptions_of(predictions).size();
  }
  return warnings;
}

Html limits_section(std::span<const predict::Prediction> predictions) {
  return warning_list(warnings_of(predictions), predict::warning_details_of(predictions)) + note_list(predictions) +
         assumption_list(predictions) + range_table(predictions) +
         subsection("The recording and its replay", control_table(predictions.front()));
}

}  // namespace linkcast::report
