#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "models/base/units.hpp"
#include "sim/report/advice.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/phases.hpp"
#include "sim/report/terminal.hpp"
#include "sim/report/text.hpp"

namespace linkcast::report {
namespace {

constexpr std::size_t most_places_shown = 3;

std::string share_of_run(Nanoseconds time, const predict::Prediction& prediction) {
  return format_share(Duration(time) / Duration(std::max(prediction.baseline, Nanoseconds(1))));
}

std::string describe_outcome(const predict::Prediction& prediction) {
  return fmt::format("{} (90% range {}), speed-up {:.2f}x ({}), saves {}", format_duration(prediction.predicted),
                     format_range(prediction), prediction.speedup(), format_speedup_range(prediction),
                     share_of_run(std::max(prediction.baseline - prediction.predicted, Nanoseconds(0)), prediction));
}

// An assumption is a clause that starts with "that", or the name of a figure.
std::string after_assumes(const std::string& assumption) {
  if (assumption.starts_with("that ")) return assumption;
  return fmt::format("a value for {}{}, which is not measured", assumption.starts_with("the ") ? "" : "the ",
                     assumption);
}

std::string describe_suggestion(std::size_t rank, const advise::Suggestion& suggestion) {
  std::string text = fmt::format("\n{}. {}\n", rank, printable(suggestion.title));
  const auto add = [&](std::string_view label, std::string_view line) {
    text += fmt::format("   {:8}{}\n", label, printable(line));
  };
  add("Time", describe_outcome(suggestion.prediction));
  const std::size_t shown = std::min(suggestion.places.size(), most_places_shown);
  for (std::size_t index = 0; index < shown; ++index)
    add(index == 0 ? "Where" : "", describe(suggestion.places[index]));
  if (shown < suggestion.places.size()) add("", fmt::format("and {} more", suggestion.places.size() - shown));
  if (!suggestion.caveat.empty()) add(suggestion.assumes_independence ? "Check" : "Note", suggestion.caveat);
  for (std::string_view label = "Assumes"; const std::string& one : merged_assumptions({&suggestion.prediction, 1})) {
    add(std::exchange(label, ""), after_assumes(one));
  }
  return text;
}

std::string describe_advice(const advise::Advice& advice) {
  const predict::Prediction& ceiling = advice.ceiling;
  std::string text = fmt::format(
      "With an infinitely fast link: {}\n"
      "Baseline: {} without the profiler's cost\n",
      describe_outcome(ceiling), format_duration(ceiling.baseline));
  for (std::size_t index = 0; index < advice.suggestions.size(); ++index) {
    text += describe_suggestion(index + 1, advice.suggestions[index]);
  }
  for (const std::string& sentence : advice.untried) text += "\n" + sentence + "\n";

  const std::string noise = share_of_run(advice.noise, ceiling);
  if (advice.suggestions.empty()) {
    return text + fmt::format(
                      "\n"
                      "No change saves more than the run-to-run noise of {} ({} tried).\n"
                      "All times are simulated.\n",
                      noise, advice.tried);
  }
  text += fmt::format(
      "\n"
      "All times are simulated, each change on its own, so gains do not add up.\n"
      "Changes tried: {}, shown: {}. Gains within the run-to-run noise of {} are left out.\n",
      advice.tried, advice.suggestions.size(), noise);
  if (std::ranges::any_of(advice.suggestions, &advise::Suggestion::assumes_independence)) {
    text += "A trace does not show which buffers depend on which, so confirm each \"Check\" in your code.\n";
  }
  return text;
}

// The whole run's ceiling, and its best change.
std::string summarize_advice(const advise::Advice& advice) {
  std::string text = fmt::format("With an infinitely fast link: {}\n", describe_outcome(advice.ceiling));
  if (!advice.suggestions.empty()) text += describe_suggestion(1, advice.suggestions.front());
  for (const std::string& sentence : advice.untried) text += sentence + "\n";
  return text;
}

}  // namespace

std::string to_text(const program::ByPhase<advise::Advice>& advice) {
  const std::string machine = describe_source(advice.whole.ceiling);
  if (!advice.steady) return describe_advice(advice.whole) + machine;
  return fmt::format("Steady phase\n{}\nWhole run; for all of its advice, add --window 0.. to the command\n{}\n{}\n{}",
                     describe_advice(advice.steady->answer), summarize_advice(advice.whole),
                     describe_phases(advice.steady->phases), machine);
}

}  // namespace linkcast::report
