#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "models/base/rounding.hpp"
#include "models/base/statistics.hpp"
#include "sim/report/comparison.hpp"
#include "sim/report/comparison_tables.hpp"
#include "sim/report/json.hpp"
#include "sim/report/phases_json.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::report {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json value_or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// A run's fields that are single values. They are the columns of the CSV too. `change` is null for the first run.
Json compared_fields(const compare::RunFigures& run, const compare::Change* change) {
  Json object{{"name", run.name}};
  object.update(to_json_object(run.recording));
  const compare::Usage& usage = run.usage;
  const std::optional<compare::RunSteps>& steps = run.steps;
  const std::optional<double> rate = run.steps_per_second();
  const bool is_later = change != nullptr;
  const bool has_noise = is_later && change->has_noise;
  object.update(Json{{"gpus", run.gpus},
                     {"profiler", run.profiler},
                     {"run_ns", rounded(run.whole.measured.time).count()},
                     {"steps", steps ? Json(steps->times.size()) : Json()},
                     {"step_ns", steps ? Json(rounded(steps->each.measured.time).count()) : Json()},
                     {"median_step_ns", steps ? Json(median(steps->times).count()) : Json()},
                     {"steps_per_second", value_or_null(rate)},
                     {"samples_per_second", rate && run.batch_size ? Json(*rate * *run.batch_size) : Json()},
                     {"h2d_bytes_per_second", usage.upload_rate.bytes_per_second},
                     {"gpu_idle", usage.gpu_idle},
                     {"overlap", value_or_null(usage.overlap)},
                     {"link_use", value_or_null(usage.link_use)},
                     {"loader_stall", value_or_null(usage.loader_stall())},
                     {"fetch_stall", value_or_null(usage.fetch_stall())},
                     {"transfer_stall", value_or_null(usage.transfer_stall())},
                     {"bound_by", to_string(usage.bound_by)},
                     {"per", is_later ? Json(to_string(change->per)) : Json()},
                     {"slowdown", is_later ? Json(change->slowdown.value) : Json()},
                     {"slowdown_low", has_noise ? Json(change->slowdown.low) : Json()},
                     {"slowdown_high", has_noise ? Json(change->slowdown.high) : Json()},
                     {"trend", is_later ? Json(to_string(change->trend)) : Json()},
                     {"gate", is_later && change->gate ? Json(to_string(*change->gate)) : Json()}});
  return object;
}

Json gain_as_json(const std::string& what_if, const compare::Gain& gain) {
  Json object{{"what_if", what_if}};
  const Json prediction = gain.prediction ? to_json_object(gain.prediction->on_same_data()) : Json::object();
  for (const char* field : {"speedup", "speedup_low", "speedup_high", "predicted_ns", "step_ns", "assumptions"})
    object[field] = prediction.value(field, Json());
  object["error"] = gain.prediction ? Json() : Json(gain.error);
  return object;
}

Json differences_as_json(const std::vector<compare::Difference>& list, bool counts, bool bytes) {
  Json array = Json::array();
  for (const compare::Difference& one : list) {
    Json object{{"name", one.name.empty() ? Json() : Json(one.name)},
                {"before_ns", rounded(one.before.time).count()},
                {"after_ns", rounded(one.after.time).count()},
                {"change_ns", rounded(one.change()).count()}};
    if (counts) object.update(Json{{"before_count", one.before.count}, {"after_count", one.after.count}});
    if (bytes) object.update(Json{{"before_bytes", one.before.bytes}, {"after_bytes", one.after.bytes}});
    array.push_back(std::move(object));
  }
  return array;
}

Json change_as_json(const compare::Change& change) {
  return {{"before_ns", rounded(change.before).count()},
          {"after_ns", rounded(change.after).count()},
          {"without_profiler", change.without_profiler},
          {"gpu_busy_before_ns", rounded(change.gpu_busy.before.time).count()},
          {"gpu_busy_after_ns", rounded(change.gpu_busy.after.time).count()},
          {"causes", differences_as_json(change.causes, false, false)},
          {"ranges", differences_as_json(change.ranges, false, false)},
          {"kernels", differences_as_json(change.kernels, true, false)},
          {"copies", differences_as_json(change.copies, true, true)},
          {"gpus", differences_as_json(change.gpus, false, false)}};
}

const compare::Change* change_of(const compare::Comparison& comparison, std::size_t run) {
  return run > 0 ? &comparison.changes[run - 1] : nullptr;
}

}  // namespace

std::string to_json_text(const compare::Comparison& comparison) {
  Json runs = Json::array();
  for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
    const compare::RunFigures& run = comparison.runs[index];
    const compare::Change* change = change_of(comparison, index);
    Json object = compared_fields(run, change);
    object["verdict"] = run.usage.verdict;
    object["gains"] = Json::array();
    for (std::size_t gain = 0; gain < run.gains.size(); ++gain)
      object["gains"].push_back(gain_as_json(comparison.what_ifs[gain], run.gains[gain]));
    object["changes"] = change != nullptr ? change_as_json(*change) : Json();
    object["warnings"] = run.warnings;
    runs.push_back(std::move(object));
  }
  return to_json_text(Json{{"summary", comparison_headline(comparison)},
                           {"passed", comparison.passed()},
                           {"max_slowdown", value_or_null(comparison.max_slowdown)},
                           {"runs", std::move(runs)},
                           {"notes", comparison_notes(comparison)}});
}

std::string to_csv(const compare::Comparison& comparison) {
  std::string text;
  for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
    const compare::RunFigures& run = comparison.runs[index];
    const Json fields = compared_fields(run, change_of(comparison, index));
    std::vector<std::string> heading;
    std::vector<std::string> row;
    const auto add = [&](const std::string& column, const Json& value) {
      heading.push_back(csv_text(column));
      row.push_back(value.is_string() ? csv_text(value.get<std::string>()) : value.is_null() ? "" : value.dump());
    };
    for (const auto& field : fields.items()) add(field.key(), field.value());
    for (std::size_t gain = 0; gain < run.gains.size(); ++gain) {
      const Json figures = gain_as_json(comparison.what_ifs[gain], run.gains[gain]);
      for (const char* field : {"speedup", "speedup_low", "speedup_high"})
        add(fmt::format("{} {}", field, comparison.what_ifs[gain]), figures[field]);
    }
    if (index == 0) text += fmt::format("{}\n", fmt::join(heading, ","));
    text += fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

}  // namespace linkcast::report
