#pragma once

#include "sim/predict/predictor.hpp"
#include "sim/program/main_loop.hpp"
#include "sim/replay/simulated_run.hpp"

namespace linkcast::analysis {

// The steps of the program's main loop in one run. The host may run far ahead of the GPU, so a step lasts from the end
// of the previous step's GPU work to the end of its own.
struct Steps {
  struct One {
    Interval time;
    models::PerDirection<std::uint64_t> bytes;
  };

  std::string name;
  std::vector<One> each;  // empty if there is no loop
  std::size_t warm_up = 0;

  Nanoseconds median_time() const;
  // The time from one step to the next once the loop is warm: what each further step would add to the run.
  Nanoseconds period() const;
  Interval time() const { return {each.front().time.start, each.back().time.end}; }
  double per_second() const;
  std::uint64_t mean_bytes(models::Direction direction) const;
};

Steps time_steps(const program::Program& program, const program::MainLoop& loop, const replay::SimulatedRun& run);

// Gives a prediction its Steps::period(). It is empty if `loop`, to which it keeps a reference, has no steps.
predict::StepTimer step_timer(const program::MainLoop& loop);

}  // namespace linkcast::analysis
