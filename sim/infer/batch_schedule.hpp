#pragma once

#include <span>
#include <vector>

#include "models/loader.hpp"
#include "sim/infer/recorded_loader.hpp"

namespace linkcast::infer {

// One batch of a loader, as nodes and edges of the work graph. Indices are positions among the batches.
//
//   done  = max(order + delay + work, done(after) + work, done(follows) + spacing)
//   ready = max(done, ready(follows)) + pinning
struct Batch {
  Index ordered_by = 0;      // the batch whose taking orders this one,
  bool opens_epoch = false;  // or whose request does, since none were on order yet
  Index after = none;        // its worker's previous batch
  Index follows = none;      // the previous batch of the epoch
  Nanoseconds delay{};
  Nanoseconds work{};
  Nanoseconds spacing{};  // what the shared cores or the storage need for it; 0 if every worker has its own
  Nanoseconds pinning{};
  bool made_by_consumer = false;    // in the recording, so that its time includes the profiler's cost
  bool received_by_pinner = false;  // where the recorded program received it itself
  double spared_handover = 0;       // the share of its RecordedLoader::Handover's work that the program then saves

  bool operator==(const Batch&) const = default;
};

// Gives the batches out as PyTorch's DataLoader does. With W workers and a prefetch of P, batch i goes to worker
// i mod W, and is ordered when batch i - W P is taken. One thread pins them all. The first of `work` has a start-up.
std::vector<Batch> schedule_batches(const models::LoaderSetup& setup, std::span<const models::BatchWork> work);

}  // namespace linkcast::infer
