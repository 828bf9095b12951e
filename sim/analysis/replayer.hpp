#pragma once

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
  Machine machine_for(const System& system) const;
  Index engine_of(const Op& op, bool pageable) const;
  void remove_passing_noise();

  const Program& program_;
  const RecordingSystem& source_;
  BuiltGraph built_;
  std::vector<std::uint32_t> devices_;
  std::vector<Task> recorded_;  // each op's own work on the recording machine
  std::vector<Task> typical_;   // the same, less the hiccups of single copies
};

}  // namespace linkcast
