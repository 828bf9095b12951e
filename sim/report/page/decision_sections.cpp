#include "sim/report/page/decision_sections.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/units.hpp"
#include "sim/choice/pricing.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/text.hpp"

namespace linkcast::report {
namespace {

std::string times_as_fast(const predict::Prediction& prediction) {
  return fmt::format("{:.2f}\u00d7", prediction.speedup());
}

std::string time_and_range(const predict::Prediction& prediction) {
  return fmt::format("{}, 90% range {}", format_duration(prediction.predicted), format_range(prediction));
}

bool is_uncertain(const predict::Prediction& prediction) {
  return !times_as_fast(prediction).starts_with("1.00") && prediction.speedup_low <= 1 && 1 <= prediction.speedup_high;
}

std::string speed_in_words(const predict::Prediction& prediction) {
  const std::string speedup = times_as_fast(prediction);
  return is_uncertain(prediction) ? "Perhaps " + speedup : speedup + " as fast";
}

struct Outcome {
  Html name;
  const predict::Prediction& prediction;
};

// The outcomes, of which there is at least one, under their baseline. `are_listed_below` is about their assumptions.
Html outcome_table(const char* heading, const Html& baseline_name, const std::vector<Outcome>& outcomes,
                   bool are_listed_below) {
  const Nanoseconds baseline = outcomes.front().prediction.baseline;
  Nanoseconds longest = baseline;
  for (const Outcome& outcome : outcomes) longest = std::max(longest, outcome.prediction.high);
  const auto share = [&](Nanoseconds time) { return share_in(time, longest); };
  std::vector<std::vector<Html>> rows{
      {heading, "", "Time" + simulated_tag(), "90% range", "Speed-up"},
      {baseline_name, bar({{share(baseline), Tone::host, true}}), format_duration(baseline)}};
  for (const auto& [name, prediction] : outcomes) {
    const std::vector<std::string> assumptions = merged_assumptions({&prediction, 1});
    constexpr std::size_t longest_in_a_row = 100;
    const std::string all = fmt::format(" {}", fmt::join(assumptions, "; "));
    const Html assumed = tag(models::Origin::assumed) + (all.size() <= longest_in_a_row || !are_listed_below
                                                             ? Html(all)
                                                             : html(" <a href=\"#assumed\">See the list</a>"));
    rows.push_back(
        {with_note(name, assumptions.empty() ? Html() : assumed),
         bar({{share(prediction.predicted), Tone::gpu, true}}, share(prediction.low), share(prediction.high)),
         html("<b>{}</b>", {format_duration(prediction.predicted)}), format_range(prediction),
         with_note(html("<b>{}</b>", {times_as_fast(prediction)}),
                   format_speedup_range(prediction) + (is_uncertain(prediction) ? ", uncertain" : ""))});
  }
  return table(rows, "tpnnn");
}

Html machine_cell(std::string_view name, const predict::Prediction& prediction) {
  const std::optional<models::System>& to = prediction.what_if.to;
  const std::string link = to && !to->host_link.name.empty() ? to->host_link.name + ", " : "";
  return with_note(name, link + format_bandwidth(prediction.upload_rate) + tag(prediction.upload_rate_basis));
}

Html change_cell(const advise::Suggestion& suggestion) {
  constexpr std::size_t most_places = 3;
  Html cell = html("<b>{}</b>", {suggestion.title});
  const std::vector<advise::ProgramPlace>& places = suggestion.places;
  const std::size_t shown = std::min(places.size(), most_places);
  for (const advise::ProgramPlace& place : std::span(places).first(shown))
    cell = with_note(cell, shortened(describe(place)));
  if (shown < places.size()) cell = with_note(cell, fmt::format("and {} more", places.size() - shown));
  if (suggestion.caveat.empty()) return cell;
  return with_note(cell, html(suggestion.assumes_independence ? "<b>Check:</b> {}" : "{}", {suggestion.caveat}));
}

bool needs_new_link(const advise::Suggestion& suggestion) { return suggestion.remedy == advise::Remedy::faster_link; }

}  // namespace

Html prediction_table(const predict::Prediction& unchanged, const predict::Prediction& ceiling,
                      std::span<const predict::Prediction> predictions) {
  std::vector<Outcome> outcomes;
  const bool has_gpus = any_changes_gpu(predictions);
  for (const predict::Prediction& one : predictions) {
    Html cell = machine_cell(one.change, one);
    if (has_gpus) cell = with_note(cell, html("<b>With {}</b>", {whose_gpu(one)}));
    if (one.gpu != one.recorded_gpu && !one.fits_gpu.value_or(false)) {
      cell = with_note(
          cell, one.fits_gpu ? "The job would not fit in its memory" : "It has less memory, so the job may not fit");
    }
    if (one.price &&
        !choice::is_followed_by_own_gpu(predictions, static_cast<std::size_t>(&one - predictions.data()))) {
      cell = with_note(cell, fmt::format("{} a run, at {}", format_run_price(one), one.price->basis));
    }
    outcomes.push_back({cell, one});
  }
  Html notes = has_gpus ? "With your GPU, another machine brings only its links and copy rates. With another GPU, each "
                          "kernel is re-timed too. Host code keeps its recorded speed."
                        : "Another machine brings only its links and copy rates. Kernels and host code keep their "
                          "recorded speed unless a row says otherwise, so this is no comparison of GPUs.";
  notes +=
      " A range is a 90% interval, fitted to reruns of other programs. A speed-up has its own below it, and is "
      "uncertain if that includes 1.";
  // Otherwise the table would seem to contradict the verdict above it.
  const auto beats_ceiling = [&](const predict::Prediction& one) {
    return one.what_if.to && one.gpu == one.recorded_gpu && one.predicted < ceiling.predicted &&
           times_as_fast(one) != times_as_fast(ceiling);
  };
  if (std::ranges::any_of(predictions, beats_ceiling)) {
    notes += html(
        " <b>A row beats the infinitely fast link</b> because it changes more than bandwidth, as another machine's "
        "latency and rate of pageable copies do.");
  }
  return outcome_table("Machine and upload rate", machine_cell("Recording machine, no profiler", unchanged), outcomes,
                       true) +
         html("<p class=\"note\">{}</p>\n", {notes});
}

Html advice_section(const advise::Advice& advice) {
  const std::string noise = format_share(share_in(advice.noise, advice.ceiling.baseline));
  Html untried;
  for (const std::string& sentence : advice.untried) untried += html("<p>{}</p>\n", {sentence});
  if (advice.suggestions.empty()) {
    return html("<p>No change saves more than the {} by which runs differ ({} tried).{}</p>\n{}",
                {noise, std::to_string(advice.tried), simulated_tag(), untried});
  }
  std::vector<Outcome> outcomes;
  for (const advise::Suggestion& one : advice.suggestions) outcomes.push_back({change_cell(one), one.prediction});
  Html notes = fmt::format("Gains within the {} by which runs differ are left out.", noise);
  if (std::ranges::any_of(advice.suggestions, &advise::Suggestion::assumes_independence)) {
    notes += " A trace does not show data dependencies; each \"Check\" names one that the gain rests on.";
  }
  if (std::ranges::any_of(advice.suggestions, needs_new_link)) {
    notes += " A faster link here keeps the recording machine's host.";
  }
  return html("<p>Each change is made on its own, so the gains do not add up.</p>\n{}<p class=\"note\">{}</p>\n{}",
              {outcome_table("Change", "None", outcomes, false), notes, untried});
}

Html ceiling_finding(const predict::Prediction& ceiling, std::string_view other_changes, bool has_several_links) {
  return finding(fmt::format("{} {}", other_changes.empty() ? "With" : capitalised(other_changes) + ", with",
                             has_several_links ? "all links infinitely fast" : "an infinitely fast link"),
                 speed_in_words(ceiling), time_and_range(ceiling));
}

Html advice_finding(const advise::Advice& advice) {
  constexpr const char* question = "Without a new link";
  const auto best = std::ranges::find_if_not(advice.suggestions, needs_new_link);
  if (best == advice.suggestions.end()) {
    if (!advice.untried.empty())
      return finding(question, "No gain found",
                     html("<a href=\"#advice\">Other changes may help: see what was not tried</a>"));
    return finding(question, "No gain found", "Among the changes that linkcast can try");
  }
  return finding(
      question, speed_in_words(best->prediction),
      html("<a href=\"#advice\">{}</a>{}", {best->title, best->assumes_independence ? ", if the data allow" : ""}));
}

}  // namespace linkcast::report
