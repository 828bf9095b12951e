#include "sim/report/phases.hpp"

#include <fmt/format.h>

#include "models/base/units.hpp"
#include "sim/report/json.hpp"
#include "sim/report/phases_json.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::report {

std::string describe_phases(const program::Phases& phases) {
  std::vector<std::string> parts;
  for (const auto& [name, time] : phases.named())
    parts.push_back(fmt::format("{} {}", quote(name), format_duration(time.length())));
  return fmt::format("Phases of the recording: {}.", fmt::join(parts, ", "));
}

nlohmann::ordered_json to_json_object(const program::Phases& phases) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const auto& [name, time] : phases.named()) {
    list.push_back({{"name", name},
                    {"start_ns", (time.start - phases.whole.start).count()},
                    {"end_ns", (time.end - phases.whole.start).count()}});
  }
  return list;
}

nlohmann::ordered_json to_json_object(const program::RecordingName& recording) {
  const auto if_known = [](const std::string& text) {
    return text.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(text);
  };
  return {{"trace", if_known(recording.path)}, {"gpu_name", if_known(recording.gpu_name)}};
}

std::string to_text(const std::vector<program::NamedPart>& parts) {
  if (parts.empty()) return "The trace has no ranges, phases or steps. Choose a part of it with --window.\n";
  // A range may open before the first CUDA call.
  const auto since_start = [](Nanoseconds time) { return format_duration(std::max(time, Nanoseconds(0))); };
  std::vector<std::vector<std::string>> rows{{"Range", "Count", "Time", "From", "To"}};
  for (const program::NamedPart& part : parts) {
    rows.push_back({quote(part.name), std::to_string(part.count), format_duration(part.time),
                    since_start(part.hull.start), since_start(part.hull.end),
                    part.is_recorded ? "" : "found by linkcast"});
  }
  return format_table(rows, "lrrrrl");
}

std::string to_json_text(const std::vector<program::NamedPart>& parts, const program::RecordingName& recording) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const program::NamedPart& part : parts) {
    list.push_back({{"name", part.name},
                    {"recorded", part.is_recorded},
                    {"count", part.count},
                    {"time_ns", part.time.count()},
                    {"start_ns", part.hull.start.count()},
                    {"end_ns", part.hull.end.count()}});
  }
  nlohmann::ordered_json object = to_json_object(recording);
  object["ranges"] = std::move(list);
  return to_json_text(object);
}

std::string to_json_text(const program::ByPhase<std::vector<predict::Prediction>>& predictions) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (std::size_t index = 0; index < predictions.whole.size(); ++index) {
    program::ByPhase<const predict::Prediction*> one{.whole = &predictions.whole[index],
                                                     .recording = predictions.recording};
    if (predictions.steady) one.steady = {predictions.steady->phases, &predictions.steady->answer[index]};
    list.push_back(with_phases(one, [](const predict::Prediction* prediction) { return to_json_object(*prediction); }));
  }
  if (list.size() == 1) return to_json_text(list.front());
  nlohmann::ordered_json object = to_json_object(predictions.recording);
  object["predictions"] = std::move(list);
  return to_json_text(object);
}

}  // namespace linkcast::report
