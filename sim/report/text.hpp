#pragma once

#include <span>
#include <string>

#include "sim/predict/predict.hpp"
#include "sim/program/phases.hpp"

// Results as short tables for people.

namespace linkcast::report {

// Predictions from one recording, a row each: for the whole run, and then for its steady phase.
std::string to_text(const program::ByPhase<std::vector<predict::Prediction>>& predictions);

// A line that names the recording machine, and says whether it was guessed.
std::string describe_source(const predict::Prediction& prediction);
// That line, one with the baseline, and one more if the control replay misses the measured time.
std::string describe_recording(const predict::Prediction& prediction);
// The predictions' notes, and one for a machine that is shown only with the recording's GPU in place of its own.
std::string describe_notes(std::span<const predict::Prediction> predictions);
// The largest cause of the ranges, and the assumptions.
std::string describe_doubts(std::span<const predict::Prediction> predictions);

// Nothing if the program has no steps.
std::optional<double> steps_per_second(const predict::Prediction& prediction);

// Each is "-" if it is not known.
std::string format_step_rate(const predict::Prediction& prediction);
std::string format_run_price(const predict::Prediction& prediction);
std::string format_price_of_1000_steps(const predict::Prediction& prediction);
// What each priced machine costs, as in "aws-p5 at 2 x $55.04 an hour (us-east-1)".
std::vector<std::string> price_bases(std::span<const predict::Prediction> predictions);

// "81.2 ms to 84.9 ms"
std::string format_range(const predict::Prediction& prediction);
std::string format_speedup_range(const predict::Prediction& prediction);

// Whose GPU runs the kernels, as in "your H100" or "its B200". Empty if the recording's GPU is unknown.
std::string whose_gpu(const predict::Prediction& prediction);
bool any_changes_gpu(std::span<const predict::Prediction> predictions);

}  // namespace linkcast::report
