#pragma once

#include <vector>

#include "models/kernel_time.hpp"
#include "traces/trace.hpp"

namespace linkcast::program {

// What tells the bounds of a kernel, from the best to the worst.
enum class KernelEvidence : std::uint8_t { counters, shapes, name, nothing };
inline constexpr std::size_t kernel_evidences = 4;

// An op's KernelBounds, in half the room.
class BoundKernel {
 public:
  // For what does not follow the GPU: copies over a link, collectives, and kernels that only wait.
  BoundKernel() = default;
  BoundKernel(const models::KernelBounds& bounds, KernelEvidence evidence);

  models::KernelBounds bounds() const { return {memory_, arithmetic_, unit_, rest_on_unit_, blocks_, dispatch_}; }
  KernelEvidence evidence() const { return evidence_; }
  bool follows_gpu() const { return follows_gpu_; }

 private:
  float memory_ = 0;
  float arithmetic_ = 0;
  float rest_on_unit_ = 0;
  float dispatch_ = 0;
  std::uint32_t blocks_ = 0;  // a larger grid fills any GPU as this one does
  models::Arithmetic unit_ = models::Arithmetic::fp32;
  KernelEvidence evidence_ = KernelEvidence::nothing;
  bool follows_gpu_ = false;
};

// By op: what bounds each kernel, memset and copy within a GPU, if they ran on `gpu`.
std::vector<BoundKernel> find_kernel_bounds(const traces::Trace& trace, const models::Gpu& gpu);

// The least memory that one GPU of the run needs: its allocator's peak, or else its largest tensor, copy or memset.
std::uint64_t least_gpu_memory(const traces::Trace& trace);

}  // namespace linkcast::program
