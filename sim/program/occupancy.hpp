#pragma once

#include <tuple>

#include "traces/trace.hpp"

namespace linkcast::program {

// A kernel's number of waves: its blocks divided by the blocks that the GPU can hold at once, as limited by threads,
// registers and shared memory. It is 0 for NCCL kernels and other ops, and if the trace lacks the launch shape or the
// GPU's limits.
double gpu_waves(const traces::Trace& trace, const traces::Op& op);
// The share of its GPU that a kernel fills: gpu_waves(), capped at 1.
double gpu_share(const traces::Trace& trace, const traces::Op& op);
// Whether it fills over half. Beside a kernel that leaves most of the GPU free, another starts at once, however large.
bool fills_most_of_gpu(const traces::Trace& trace, const traces::Op& op);

// The queue in which a copy waits for a copy engine. There is one for each GPU and direction. Pageable copies have
// queues of their own, because the driver sends them in slices that fit between other copies.
struct CopyQueue {
  std::uint32_t device = 0;
  traces::CopyKind direction = traces::CopyKind::h2d;
  bool pageable = false;

  bool operator==(const CopyQueue&) const = default;
  friend bool operator<(const CopyQueue& a, const CopyQueue& b) {
    return std::tie(a.device, a.direction, a.pageable) < std::tie(b.device, b.direction, b.pageable);
  }
};

// `op` must cross the host link.
CopyQueue copy_queue(const traces::Trace& trace, const traces::Op& op);

// Whether `holder` blocks `waiter` by using a resource that it needs: the same copy queue, or most of the same GPU.
bool holds_up(const traces::Trace& trace, const traces::Op& holder, const traces::Op& waiter);

// The driver stages a pageable copy through pinned buffers of this size. Measured on H100: an upload up to this size
// returns at once behind a busy stream, and a larger one returns with one buffer's transfer still to go.
inline constexpr std::uint64_t staging_buffer_bytes = std::uint64_t{1} << 20;

}  // namespace linkcast::program
