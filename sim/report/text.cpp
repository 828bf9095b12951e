#include "sim/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "models/base/units.hpp"
#include "sim/choice/pricing.hpp"
#include "sim/predict/gpu_findings.hpp"
#include "sim/replay/replayer.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/phases.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::report {
namespace {

// A longer list gets a line for each item.
constexpr std::size_t longest_list_in_a_line = 100;

std::string prediction_rows(const char* heading, std::span<const predict::Prediction> predictions) {
  using predict::Prediction;
  std::vector<Prediction> shown;
  for (std::size_t index = 0; index < predictions.size(); ++index) {
    shown.push_back(predictions[index].on_same_data());
    if (choice::is_followed_by_own_gpu(predictions, index)) shown.back().price.reset();
  }
  std::vector<std::vector<std::string>> rows(shown.size() + 1);
  std::string alignment;
  const auto add_column = [&](const char* title, char side, const std::function<std::string(const Prediction&)>& cell) {
    rows.front().emplace_back(title);
    alignment += side;
    for (std::size_t index = 0; index < shown.size(); ++index) rows[index + 1].push_back(cell(shown[index]));
  };
  const bool has_steps = std::ranges::any_of(shown, [](const Prediction& one) { return one.step.has_value(); });
  const bool has_prices = std::ranges::any_of(shown, [](const Prediction& one) { return one.price.has_value(); });
  const bool has_ranges = !shown.front().is_quick;

  add_column(heading, 'l', &Prediction::change);
  if (!has_prices) {
    add_column("Upload rate", 'l', [](const Prediction& one) {
      return fmt::format("{} {}", format_bandwidth(one.upload_rate), one.upload_rate_basis);
    });
  }
  add_column("Time", 'r', [](const Prediction& one) { return format_duration(one.predicted); });
  if (has_ranges) add_column("90% range", 'r', format_range);
  add_column("Speed-up", 'r', [](const Prediction& one) { return fmt::format("{:.2f}x", one.speedup()); });
  if (has_ranges) add_column("90% range", 'r', format_speedup_range);
  if (has_steps) add_column("Steps/s", 'r', format_step_rate);
  if (has_prices) add_column("Price/run", 'r', format_run_price);
  if (has_prices && has_steps) add_column("Price/1000 steps", 'r', format_price_of_1000_steps);
  if (any_changes_gpu(shown)) add_column("With", 'l', whose_gpu);
  return format_table(rows, alignment);
}

std::string titled_list(std::string_view title, const std::vector<std::string>& items) {
  if (items.empty()) return {};
  const std::string line = printable(fmt::format("{}: {}.", title, fmt::join(items, "; ")));
  if (items.size() == 1 || line.size() <= longest_list_in_a_line) return line + "\n";
  std::string text = fmt::format("{}:\n", title);
  for (const std::string& item : items) text += fmt::format("  - {}\n", printable(item));
  return text;
}

// The cause that moves any of the times by the largest share.
std::string describe_widest_doubt(std::span<const predict::Prediction> predictions) {
  const auto width = [](const predict::Prediction& one) {
    if (one.uncertainties.empty()) return 0.0;
    const predict::Uncertainty& widest = one.uncertainties.front();
    return Duration(widest.below + widest.above) / std::max(one.predicted, Nanoseconds(1));
  };
  const predict::Prediction& least_sure = *std::ranges::max_element(predictions, {}, width);
  if (least_sure.uncertainties.empty()) return {};
  const predict::Uncertainty& widest = least_sure.uncertainties.front();
  const bool is_of_all = std::ranges::all_of(predictions, [&](const predict::Prediction& one) {
    return !one.uncertainties.empty() && one.uncertainties.front().cause == widest.cause;
  });
  return printable(fmt::format("Largest doubt{}: {}. To narrow the range, {}.",
                               is_of_all ? "" : fmt::format(" ({})", least_sure.change), widest.cause, widest.remedy)) +
         "\n";
}

}  // namespace

std::string whose_gpu(const predict::Prediction& prediction) {
  if (prediction.gpu == nullptr) return "";
  const char* owner = prediction.gpu == prediction.recorded_gpu ? "your"
                      : prediction.gpu == prediction.target_gpu ? "its"
                                                                : "the";
  return fmt::format("{} {}", owner, prediction.gpu->called.front());
}

bool any_changes_gpu(std::span<const predict::Prediction> predictions) {
  return std::ranges::any_of(predictions, [](const predict::Prediction& one) { return one.gpu != one.recorded_gpu; });
}

std::optional<double> steps_per_second(const predict::Prediction& prediction) {
  if (prediction.step.value_or(Nanoseconds(0)) <= Nanoseconds(0)) return std::nullopt;
  return Duration(std::chrono::seconds(1)) / *prediction.step;
}

std::string format_step_rate(const predict::Prediction& prediction) {
  const std::optional<double> rate = steps_per_second(prediction);
  return rate ? fmt::format("{:.4g}", *rate) : "-";
}

std::string format_run_price(const predict::Prediction& prediction) {
  const std::optional<predict::Price>& price = prediction.price;
  return price ? choice::format_price(price->of(prediction.predicted), price->currency) : "-";
}

std::string format_price_of_1000_steps(const predict::Prediction& prediction) {
  const std::optional<predict::Price>& price = prediction.price;
  return price && prediction.step ? choice::format_price(price->of_1000_steps(*prediction.step), price->currency) : "-";
}

std::vector<std::string> price_bases(std::span<const predict::Prediction> predictions) {
  std::vector<std::string> bases;
  for (const predict::Prediction& one : predictions) {
    if (!one.price) continue;
    std::string basis = fmt::format("{} at {}", one.target.name, one.price->basis);
    if (std::ranges::count(bases, basis) == 0) bases.push_back(std::move(basis));
  }
  return bases;
}

std::string describe_notes(std::span<const predict::Prediction> predictions) {
  std::vector<std::string> notes = distinct_notes(predictions);
  for (std::size_t index = 0; index < predictions.size(); ++index) {
    const std::optional<std::string> note = predict::note_on_kept_gpu(predictions[index]);
    if (note && !choice::is_followed_by_own_gpu(predictions, index) && std::ranges::count(notes, *note) == 0) {
      notes.push_back(*note);
    }
  }
  std::string text;
  for (const std::string& note : notes) text += printable(note) + "\n";
  return text;
}

std::string describe_doubts(std::span<const predict::Prediction> predictions) {
  return describe_widest_doubt(predictions) + titled_list("Assumed, not measured", merged_assumptions(predictions));
}

std::string describe_source(const predict::Prediction& prediction) {
  const models::System& source = prediction.source;
  if (prediction.source_stated)
    return fmt::format("Recorded on: the system {} (given by --from)\n", quote(source.name));
  // The description of a guess is its link, and then what it was guessed from.
  const std::size_t comma = source.description.rfind(", ");
  const std::string basis = comma == std::string::npos ? "guessed" : source.description.substr(comma + 2);
  return printable(fmt::format("Recorded on: a link like {} ({}; set it with --from)", source.name, basis)) + "\n";
}

std::string describe_recording(const predict::Prediction& prediction) {
  std::string text = describe_source(prediction) +
                     fmt::format("Baseline: {} there, without the profiler\n", format_duration(prediction.baseline));
  if (replay::is_control_off(prediction.replayed, prediction.measured)) {
    text += fmt::format("Check failed: the recording took {}, but replaying it unchanged gives {}.\n",
                        format_duration(prediction.measured), format_duration(prediction.replayed));
  }
  return text;
}

std::string format_range(const predict::Prediction& prediction) {
  if (prediction.is_quick) return "-";
  return fmt::format("{} to {}", format_duration(prediction.low), format_duration(prediction.high));
}

std::string format_speedup_range(const predict::Prediction& prediction) {
  return prediction.is_quick ? "-" : fmt::format("{:.2f} to {:.2f}", prediction.speedup_low, prediction.speedup_high);
}

std::string to_text(const program::ByPhase<std::vector<predict::Prediction>>& predictions) {
  const predict::Prediction& first = predictions.whole.front();
  std::string text = prediction_rows("Simulated on", predictions.whole) + "\n";
  if (predictions.steady) {
    text += fmt::format("{}{}\n\n", prediction_rows("Steady phase alone", predictions.steady->answer),
                        describe_phases(predictions.steady->phases));
  }
  text += describe_recording(first) + titled_list("Prices", price_bases(predictions.whole)) +
          describe_notes(predictions.whole) + describe_doubts(predictions.whole);
  return first.is_quick ? text + "Leave --quick out for the range, and for all the assumptions.\n" : text;
}

}  // namespace linkcast::report
