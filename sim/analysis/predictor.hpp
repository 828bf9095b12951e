#pragma once

#include "sim/analysis/predict.hpp"
#include "sim/analysis/replayer.hpp"

namespace linkcast {

// A recording with its graph built, to be asked any number of what-ifs, from any number of threads.
// Its answers are those of predict(). It keeps a reference to `trace`.
class Predictor {
 public:
  Predictor(const Trace& trace, const Window& window, const std::optional<System>& from);
  Predictor(const Predictor&) = delete;

  // What all predictions share: the measured, replayed and baseline times, the source and the recording's warnings.
  const Prediction& recording() const { return recording_; }
  const Program& program() const { return program_; }
  const RecordingSystem& source() const { return source_; }
  const Replayer& replayer() const { return *replayer_; }

  // Each of these two takes one replay.
  Nanoseconds time(const WhatIf& what_if) const;
  Prediction without_range(const WhatIf& what_if) const;
  // The same for each, and marked as such.
  std::vector<Prediction> quickly(std::span<const WhatIf> what_ifs) const;

  // This takes dozens for each what-if, and builds two more graphs for them all.
  std::vector<Prediction> with_ranges(std::span<const WhatIf> what_ifs) const&;
  // The same with only one graph in memory at a time.
  std::vector<Prediction> with_ranges(std::span<const WhatIf> what_ifs) &&;

 private:
  std::vector<Prediction> with_varied_inputs(std::span<const WhatIf> what_ifs) const;
  std::vector<Prediction> close_ranges(std::vector<Prediction> predictions) const;

  Program program_;
  RecordingSystem source_;
  std::optional<Replayer> replayer_;
  Prediction recording_;
};

}  // namespace linkcast
