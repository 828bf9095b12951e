#pragma once

#include "sim/infer/batch_schedule.hpp"
#include "sim/infer/hypothesis.hpp"
#include "sim/what_if/what_if.hpp"

namespace linkcast::replay {

// Changes to what is known only roughly of a loader, and to the parts that its stalls are split into.
struct LoaderPerturbation {
  bool always = false;  // schedule the batches anew even if the what-if leaves the loader as it was
  double fetch_time = 1;
  double preparation_time = 1;  // pinning and the start of workers included
  double pinning_time = 1;
  // A pinning thread receives and unmaps with Python's interpreter lock held, which stops the consumer unless it is
  // waiting just then. No trace shows when that would be, so half of that work is taken to be spared.
  double spared_handover = 0.5;
  // The queue starts as it was recorded where it would have drained or filled, and otherwise drained.
  bool other_start = false;
};

// The what-if's change of the loader. A DataLoader's workers hand batches over in shared memory, so to pin every upload
// is to give the loader a pinning thread.
what_if::LoaderChange loader_change(const infer::RecordedLoader& loader, const what_if::WhatIf& what_if);

// A recorded loader as a what-if changes it. It throws UnanswerableError if the what-if needs a fact that neither it
// nor the trace gives.
struct LoaderPlan {
  LoaderPlan(const infer::RecordedLoader& loader, const what_if::LoaderChange& change,
             infer::Hypothesis hypothesis = infer::Hypothesis::likely, const LoaderPerturbation& perturbation = {});

  models::LoaderSetup recorded;
  models::LoaderSetup setup;
  std::optional<double> fetch_share;  // of a worker's time in the recording
  double workers_fetching = 0;        // at once, on average, in the recording
  bool unchanged = false;
  bool adds_pinner = false;  // a thread that takes the batches from worker processes
  std::vector<infer::Batch> batches;
};

}  // namespace linkcast::replay
