#pragma once

#include <optional>
#include <string>

#include "sim/analysis/critical_path.hpp"

namespace linkcast::analysis {

// The least saving for which the link is called the bottleneck. Less is within a prediction's error (docs/accuracy.md).
inline constexpr double least_link_saving = 0.05;

// The bottleneck of a run. It comes from replays with the profiler's overhead removed, so it is simulated even for a
// recorded run.
struct RunVerdict {
  Bottleneck bound_by = Bottleneck::gpu;
  TimeByCause path;                 // the critical path that shows it
  Nanoseconds length{};             // predict()'s `predicted`
  Nanoseconds with_endless_link{};  // the same with no limit on any link's bandwidth
  Bottleneck then_bound_by = Bottleneck::gpu;
  // Set if a faster link would save clearly more under another reading of the waits that the trace leaves open: the
  // share of the time that it could save then.
  std::optional<double> possible_saving;
  // Set if GPUs exchange data: the length with no limit on host transfers alone. `possible_saving` is of those too.
  std::optional<Nanoseconds> with_endless_host_link;
  // Set if kernels wait for the link's latency, which `with_endless_link` then leaves out: the length with it.
  std::optional<Nanoseconds> with_endless_bandwidth;
  // Set if the host stages copies: `with_endless_link` once it need not.
  std::optional<Nanoseconds> without_staging;
  // Set if a link that reads pageable memory would spare some of that staging: `with_endless_link` on such a link.
  std::optional<Nanoseconds> without_driver_staging;
  bool library_stages = false;  // through a pinned buffer of its own
  bool loader_pins = false;     // `without_staging` has the time of a DataLoader's pinning thread
  double exchange_share = 0;    // of the run, in which GPUs move data between them
  bool has_host_link = true;
  bool hides_reads = false;     // the trace would not show it if kernels read host memory
  bool lacks_ranks = false;     // so the time in an exchange may be a wait for one of them
  std::string slow_allocation;  // the CUDA function that takes most of the host's time, if one does

  // The largest share of the time that faster links could save, and that a faster host link alone could.
  double link_saving() const;
  double host_link_saving() const;
  // Whether the links between GPUs matter more than the host link.
  bool exchanges_lead() const;
  // The verdict as one line for display.
  std::string sentence() const;
};

}  // namespace linkcast::analysis
