#pragma once

#include "models/gpu.hpp"

// A kernel's time on another GPU. Beyond a fixed latency, it has three parts that partly overlap:
//
//   time - latency = hypot(memory, arithmetic, rest)
//
// The recorded time gives `rest`. On the other GPU each part follows the rate of what it uses (docs/model.md).

namespace linkcast::models {

// About the time of an empty kernel, which has not changed from Volta to Blackwell.
inline constexpr Duration kernel_latency = std::chrono::microseconds(2);

struct KernelBounds {
  // The time that its traffic alone would take, and its arithmetic alone, as shares of its time beyond the latency.
  double memory = 0;
  double arithmetic = 0;
  Arithmetic unit = Arithmetic::fp32;  // the best that it can use; a GPU without it takes the next wider one
  // How far the rest follows that unit (1), as in a library's matrix product, and not the multiprocessors (0).
  double rest_on_unit = 0;
  std::uint64_t blocks = 0;  // 0 if it fills any GPU
  // The same share for starting its blocks, which a GPU does at one rate whatever else goes on. No time is shorter.
  double dispatch = 0;

  bool is_bound_by_dispatch() const;
};

// What the best kernels reach.
Bandwidth sustained_bandwidth(const Gpu& gpu);
double sustained_rate(const Gpu& gpu, Arithmetic unit);  // operations per second

// The least time in which a GPU starts this many blocks.
Duration dispatch_time(const Gpu& gpu, std::uint64_t blocks);

// The unit that does `unit`'s work on this GPU.
Arithmetic unit_on(const Gpu& gpu, Arithmetic unit);

// Sets the two shares of a kernel that moved `bytes` and did `operations` in `busy`, its time beyond the latency.
void set_shares(KernelBounds& bounds, const Gpu& gpu, double bytes, double operations, Duration busy);

// Moves kernels from one GPU to another. It keeps references to both.
class GpuChange {
 public:
  GpuChange(const Gpu& from, const Gpu& to);

  // The time beyond the latency on `to`, over that on `from`.
  double time_ratio(const KernelBounds& bounds) const;
  // Whether both GPUs do that unit's work on the same kind of unit.
  bool keeps(Arithmetic unit) const { return units_[static_cast<std::size_t>(unit)].is_kept; }

 private:
  struct Unit {
    double ratio = 1;
    bool is_kept = true;
  };

  double multiprocessor_ratio(std::uint64_t blocks) const;

  const Gpu& from_;
  const Gpu& to_;
  double memory_ratio_;
  double clock_ratio_;
  std::array<Unit, arithmetics.size()> units_;
};

}  // namespace linkcast::models
