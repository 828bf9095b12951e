#pragma once

#include <string>
#include <vector>

#include "sim/predict/predict.hpp"
#include "sim/program/phases.hpp"
#include "sim/program/selection.hpp"

namespace linkcast::report {

// 'Phases of the recording: "start-up" 6.2 s, "steady" 477 ms.'
std::string describe_phases(const program::Phases& phases);

std::string to_text(const std::vector<program::NamedPart>& parts);
std::string to_json_text(const std::vector<program::NamedPart>& parts, const program::RecordingName& recording);

// One prediction stands alone, and several are a list under `predictions`. Each holds its own `steady`.
std::string to_json_text(const program::ByPhase<std::vector<predict::Prediction>>& predictions);

}  // namespace linkcast::report
