#pragma once

#include <nlohmann/json.hpp>

#include "sim/program/phases.hpp"

namespace linkcast::report {

nlohmann::ordered_json to_json_object(const program::Phases& phases);
// `trace` and `gpu_name`, each null if it is unknown.
nlohmann::ordered_json to_json_object(const program::RecordingName& recording);

// The whole run's object, after the recording's name. If the run has phases, it lists them, and holds the same object
// for the steady one.
template <class Answer, class ToJson>
nlohmann::ordered_json with_phases(const program::ByPhase<Answer>& answers, ToJson to_json) {
  nlohmann::ordered_json object = to_json_object(answers.recording);
  object.update(to_json(answers.whole));
  if (answers.steady) {
    object["phases"] = to_json_object(answers.steady->phases);
    object["steady"] = to_json(answers.steady->answer);
  }
  return object;
}

}  // namespace linkcast::report
