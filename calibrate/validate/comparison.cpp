#include "calibrate/validate/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "models/base/statistics.hpp"
#include "models/base/units.hpp"
#include "sim/report/json.hpp"
#include "sim/report/phases_json.hpp"
#include "sim/report/terminal.hpp"
#include "sim/report/text.hpp"

namespace linkcast::validate {
namespace {

const char* name_of(Verdict verdict) {
  if (verdict == Verdict::pass) return "pass";
  return verdict == Verdict::fail ? "fail" : "inconclusive";
}

std::string explain(Verdict verdict, double tolerance) {
  if (verdict == Verdict::inconclusive) {
    return fmt::format("predicting no change is also within {}", format_share(tolerance));
  }
  return fmt::format("the error is {} {}", verdict == Verdict::pass ? "within" : "beyond", format_share(tolerance));
}

}  // namespace

Nanoseconds Comparison::measured() const { return median(runs); }

double Comparison::error() const { return Duration(prediction.predicted) / Duration(measured()) - 1; }

double Comparison::no_change_error() const { return Duration(prediction.baseline) / Duration(measured()) - 1; }

std::optional<double> Comparison::noise() const {
  if (runs.size() < 2) return std::nullopt;
  const Duration mean = std::accumulate(runs.begin(), runs.end(), Duration(0)) / runs.size();
  double squares = 0;
  for (const Nanoseconds run : runs) squares += std::pow((run - mean) / Duration(measured()), 2);
  return std::sqrt(squares / static_cast<double>(runs.size() - 1));
}

Verdict Comparison::verdict() const {
  if (std::abs(error()) > tolerance) return Verdict::fail;
  return std::abs(no_change_error()) <= tolerance ? Verdict::inconclusive : Verdict::pass;
}

std::string to_text(const Comparison& comparison) {
  const predict::Prediction& prediction = comparison.prediction;
  const std::optional<double> noise = comparison.noise();
  std::vector<std::vector<std::string>> rows{
      {"Predicted", format_duration(prediction.predicted), "simulated; range " + report::format_range(prediction)},
      {"Measured", format_duration(comparison.measured()),
       noise ? fmt::format("median of {} runs; run-to-run noise {}", comparison.runs.size(), format_share(*noise))
             : "one run, so its noise is unknown"},
      {"Error", report::signed_percent(comparison.error())},
      {"No change", report::signed_percent(comparison.no_change_error()),
       fmt::format("the error that predicting no change ({}) would have made", format_duration(prediction.baseline))}};
  if (comparison.slowed_share) {
    rows.push_back({"Slowed", format_share(*comparison.slowed_share),
                    "of the bytes copied between host and GPU went over the slowed link"});
  }
  const bool was_rerun = comparison.slowed_share.has_value();
  const char* hint =
      was_rerun && comparison.verdict() == Verdict::fail
          ? "A noisy host can cause a miss of a few percent. To rule that out, raise --captures and --runs.\n"
          : "";
  return fmt::format("{}\n\n{}\nVerdict: {}; {}\n{}", printable(comparison.change), report::format_table(rows, "lrl"),
                     name_of(comparison.verdict()), explain(comparison.verdict(), comparison.tolerance), hint);
}

std::string to_json_text(const Comparison& comparison) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](std::optional<double> number) { return number ? Json(*number) : Json(); };
  Json runs = Json::array();
  for (const Nanoseconds run : comparison.runs) runs.push_back(run.count());
  Json object = report::to_json_object(comparison.recording);
  object.update(Json{{"verdict", name_of(comparison.verdict())},
                     {"change", comparison.change},
                     {"predicted_ns", comparison.prediction.predicted.count()},
                     {"measured_ns", comparison.measured().count()},
                     {"runs_ns", runs},
                     {"error", comparison.error()},
                     {"no_change_error", comparison.no_change_error()},
                     {"noise", or_null(comparison.noise())},
                     {"slowed_share", or_null(comparison.slowed_share)},
                     {"tolerance", comparison.tolerance},
                     {"prediction", report::to_json_object(comparison.prediction)},
                     {"warnings", comparison.prediction.warnings}});
  return report::to_json_text(object);
}

}  // namespace linkcast::validate
