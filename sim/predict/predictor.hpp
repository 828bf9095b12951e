#pragma once

#include "sim/predict/range_finder.hpp"

namespace linkcast::predict {

// Sets Prediction::step from the timeline of the predicted run and the replayer whose it is. It may be empty.
using StepTimer = std::function<void(const replay::Replayer&, const engine::Timeline&, Prediction&)>;

// A recording with its graph built, to be asked any number of what-ifs, from any number of threads.
// Its answers are those of predict(). It keeps a reference to `trace`.
class Predictor {
 public:
  // Work for a spare core, while the graph is being built. It changes no answer.
  struct Meanwhile {
    std::function<void()> other_work;
    bool prepares_ranges;
  };

  Predictor(const traces::Trace& trace, const program::Window& window, const std::optional<models::System>& from,
            const Meanwhile& meanwhile = {});
  Predictor(const Predictor&) = delete;

  // What all predictions share: the measured, replayed and baseline times, the source and the recording's warnings.
  const Prediction& common() const { return common_; }
  const replay::Recording& recording() const { return recording_; }
  const program::Program& program() const { return recording_.program; }
  const replay::RecordingSystem& source() const { return recording_.source; }
  const replay::Replayer& replayer() const { return *replayer_; }

  // Each of these two takes one replay.
  Nanoseconds time(const what_if::WhatIf& what_if) const;
  Prediction without_range(const what_if::WhatIf& what_if, const StepTimer& time_step = {}) const;
  // without_range() for each, marked as quick.
  std::vector<Prediction> quickly(std::span<const what_if::WhatIf> what_ifs, const StepTimer& time_step = {}) const;

  // This takes dozens of replays for each what-if, on all usable cores, and builds up to two more graphs for them all.
  std::vector<Prediction> with_ranges(std::span<const what_if::WhatIf> what_ifs,
                                      const StepTimer& time_step = {}) const&;
  // The same with only one graph in memory at a time.
  std::vector<Prediction> with_ranges(std::span<const what_if::WhatIf> what_ifs, const StepTimer& time_step = {}) &&;

  // The same for predictions whose times are known already, which may be of a rewritten program.
  void add_ranges(std::span<const RangeRequest> requests) const { ranges_.find(*replayer_, requests, {}); }
  const Noise& noise() const { return ranges_.noise(*replayer_); }

 private:
  std::vector<Prediction> without_ranges(std::span<const what_if::WhatIf> what_ifs, const StepTimer& time_step) const;
  std::vector<Prediction> predict_with(std::span<const what_if::WhatIf> what_ifs, const StepTimer& time_step,
                                       const RangeFinder::Options& options) const;

  replay::Recording recording_;
  std::optional<replay::Replayer> replayer_;
  Prediction common_;
  RangeFinder ranges_;
};

}  // namespace linkcast::predict
