#pragma once

#include "sim/analysis/critical_path.hpp"
#include "sim/replay/simulated_run.hpp"

// Statistics of a run's timeline, recorded or simulated. Each function needs the ops sorted by start.

namespace linkcast::analysis {

// A run's length, split by what the GPU and the host link were doing. The first five fields add up to that length.
struct Breakdown {
  struct Part {
    std::string label;
    Nanoseconds time{};
  };

  Nanoseconds compute_only{};      // a kernel, a memset or a copy that stays off the host link
  Nanoseconds hidden_transfer{};   // such work overlaps a transfer on the host link
  TimeByCause kernel_waits;        // kernels run, but all of them wait for host memory
  Nanoseconds exposed_transfer{};  // only a copy on the host link
  TimeByCause idle;                // neither is busy; split by what the critical path was doing

  // The part of compute_only in which GPUs only exchange data: copies to peers, and NCCL kernels, which also wait.
  TimeByCause collectives;
  Nanoseconds hidden_by_exchange{};  // the same part of hidden_transfer

  Nanoseconds compute_without_collectives() const { return compute_only - collectives.total(); }
  Nanoseconds hidden_by_compute() const { return hidden_transfer - hidden_by_exchange; }
  Nanoseconds exchange() const { return collectives.total() + hidden_by_exchange; }
  Nanoseconds compute() const { return compute_only + hidden_transfer + kernel_waits.total(); }
  Nanoseconds transfer() const { return hidden_transfer + kernel_waits[PathCause::host_memory] + exposed_transfer; }
  // The share of the transfer time that is hidden; 0 if there is none.
  double overlap() const;
  // The rows for display: compute, kernels' waits by cause, exposed transfer, collectives, and idle time by cause.
  std::vector<Part> parts() const;
};

// The breakdown of `ops`, which may be a subset of the run's. Ops of several GPUs are merged into one timeline.
Breakdown break_down(const traces::Trace& trace, const program::HostUse& use, const replay::KernelTimes& kernels,
                     const replay::SimulatedRun& run, const CriticalPath& path,
                     std::span<const replay::SimulatedRun::Timed> ops);

// The traffic on one direction of a GPU's host link, or from one GPU to another.
struct LinkLoad {
  std::string from;  // "host" or "gpu0"
  std::string to;
  std::uint64_t bytes = 0;
  Nanoseconds busy{};
  std::optional<models::Figure<Bandwidth>> peak;  // the rate of large pinned copies with nothing else running
  std::string_view peak_origin;                   // an Origin's name, "scaled" by the what-if, or "fitted" to the trace

  Bandwidth rate_over(Nanoseconds time) const;
  // The link's utilisation: its bytes as a share of what it could carry at `peak` in `time`.
  std::optional<double> use_over(Nanoseconds time) const;
};

// The load of each link that carries any traffic, sorted by GPU.
std::vector<LinkLoad> load_links(const traces::Trace& trace, const program::Window& window,
                                 const replay::SimulatedRun& run, const program::Job& job,
                                 const replay::Routes& routes);

// The host copies of one direction, one kind of memory and one size bucket.
struct CopyClass {
  models::Direction direction = models::Direction::h2d;
  traces::HostMemory memory = traces::HostMemory::unknown;
  std::uint64_t up_to_bytes = 0;  // the bucket is (up_to_bytes / 2, up_to_bytes]; 0 for copies of unknown size
  std::uint64_t copies = 0;
  std::uint64_t bytes = 0;
  Nanoseconds time{};  // summed over the copies
};

// By direction, memory and size. A copy that a library `staged` counts as pageable, which its array is.
std::vector<CopyClass> classify_copies(const traces::Trace& trace, const program::Window& window,
                                       const replay::SimulatedRun& run, const replay::CopyModel& copies,
                                       const std::vector<bool>& staged);

}  // namespace linkcast::analysis
