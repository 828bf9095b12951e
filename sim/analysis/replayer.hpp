#pragma once

#include <map>

#include "sim/analysis/recording_system.hpp"
#include "sim/analysis/what_if.hpp"
#include "sim/engine/engine.hpp"
#include "sim/graph/build.hpp"

namespace linkcast {

// Factors on what is known only roughly, for finding the range of a prediction.
struct Leeway {
  double copy_time = 1;
  double kernel_time = 1;
  double host_time = 1;
  double profiler_cost = 1;
};

// A recording made ready to run on any number of machines. It keeps references to its arguments.
class Replayer {
 public:
  Replayer(const Program& program, const RecordingSystem& source, Stance stance = Stance::likely);

  // The recording as it was, profiler and all. It should take as long as it did.
  Nanoseconds control() const;
  // The run without a profiler on `target`, which is target_system() or a variation of it.
  Nanoseconds run(const System& target, const WhatIf& what_if, const Leeway& leeway = {}) const;
  Timeline timeline(const System& target, const WhatIf& what_if, const Leeway& leeway = {}) const;

  const BuiltGraph& built() const { return built_; }

 private:
  class RecordedCosts;
  class ChangedCosts;

  Machine machine_for(const System& system) const;
  Index engine_of(const Op& op, bool pageable) const;
  void find_passing_noise();

  const Trace& trace_;
  const RecordingSystem& source_;
  BuiltGraph built_;
  std::vector<Index> gpu_of_stream_;  // numbered from 0 without gaps
  Index gpus_ = 0;
  std::vector<Task> tasks_;               // by op: its own work on the recording machine
  std::map<Index, Nanoseconds> hiccups_;  // copies that met something passing, and their own work without it
};

}  // namespace linkcast
