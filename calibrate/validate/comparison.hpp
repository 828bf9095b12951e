#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/predict/predict.hpp"
#include "sim/program/recording_name.hpp"

namespace linkcast::validate {

enum class Verdict : std::uint8_t {
  pass,
  fail,
  inconclusive,  // within tolerance, but so is predicting that nothing changes
};

// A prediction beside what really happened.
struct Comparison {
  predict::Prediction prediction;
  std::string change;
  std::vector<Nanoseconds> runs;       // measured; at least one
  std::optional<double> slowed_share;  // of the bytes copied over the link, where linkcast slowed it
  double tolerance = 0;
  program::RecordingName recording;

  Nanoseconds measured() const;  // the median run
  double error() const;
  double no_change_error() const;
  std::optional<double> noise() const;  // the runs' standard deviation over their median
  Verdict verdict() const;
};

std::string to_text(const Comparison& comparison);
std::string to_json_text(const Comparison& comparison);

}  // namespace linkcast::validate
