#pragma once

#include <span>

#include "sim/infer/batch_schedule.hpp"
#include "sim/infer/host_wait.hpp"

namespace linkcast::infer {

// What the host's threads wait for, which is all that the work graph needs to know of them beside their CUDA calls.
struct HostModel {
  std::vector<HostWait> waits;  // by end
  std::vector<Batch> batches;   // of the loaders that waits refer to
  std::vector<bool> loads;      // by thread: it works for a loader

  bool operator==(const HostModel&) const = default;
};

// Uses the waits that a capture recorded, and infers them for other traces. `changed` takes the place of the one
// loader's batches, unless it is empty.
HostModel model_host(const program::Program& program, std::span<const RecordedLoader> loaders, Hypothesis hypothesis,
                     std::span<const Batch> changed = {});

}  // namespace linkcast::infer
