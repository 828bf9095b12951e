#include "models/kernel_time.hpp"

#include <algorithm>
#include <cmath>

namespace linkcast::models {
namespace {

// Of the published bandwidth. Streaming kernels reach about this on H100 and H200.
constexpr double sustained_memory_share = 0.9;
// A grid with a block for this share of the multiprocessors is taken to be sized to the GPU.
constexpr double filling_share = 0.9;
// A product that moves to another kind of unit runs other code, whose overheads follow that unit only in part.
constexpr double rest_on_other_unit = 0.5;
// Measured on H100 and H200, where kernels with millions of brief blocks start 1.65 of them in a nanosecond. Assumed
// for other GPUs.
constexpr double clocks_per_block = 1.2;
// A kernel this near to that rate is held back by nothing else.
constexpr double binding_dispatch_share = 0.9;

double multiprocessor_ratio(std::uint64_t blocks, const Gpu& from, const Gpu& to) {
  const auto used = static_cast<double>(blocks);
  const double clocks = from.clock_hertz / to.clock_hertz;
  if (blocks == 0 || used >= filling_share * from.multiprocessors) {
    return clocks * from.multiprocessors / to.multiprocessors;
  }
  return clocks * std::max(1.0, used / to.multiprocessors);
}

}  // namespace

Bandwidth sustained_bandwidth(const Gpu& gpu) {
  return {sustained_memory_share * gpu.memory_bandwidth.bytes_per_second};
}

Duration dispatch_time(const Gpu& gpu, std::uint64_t blocks) {
  return std::chrono::duration<double>(static_cast<double>(blocks) * clocks_per_block / gpu.clock_hertz);
}

bool KernelBounds::is_bound_by_dispatch() const { return dispatch > binding_dispatch_share; }

Arithmetic unit_on(const Gpu& gpu, Arithmetic unit) {
  using enum Arithmetic;
  constexpr std::array<Arithmetic, arithmetics.size()> wider{fp64, fp32,        fp64,        fp32,
                                                             fp32, tensor_fp16, tensor_fp16, tensor_fp8};
  while (unit > fp32 && !gpu.peak.contains(unit)) unit = wider[static_cast<std::size_t>(unit)];
  return unit;
}

double sustained_rate(const Gpu& gpu, Arithmetic unit) {
  const Arithmetic used = unit_on(gpu, unit);
  return gpu.peak.at(used) * (used > Arithmetic::tensor_fp64 ? gpu.sustained : Gpu::usually_sustained);
}

void set_shares(KernelBounds& bounds, const Gpu& gpu, double bytes, double operations, Duration busy) {
  bounds.memory = sustained_bandwidth(gpu).time_for(bytes) / busy;
  bounds.arithmetic = std::chrono::duration<double>(operations / sustained_rate(gpu, bounds.unit)) / busy;
}

double time_ratio(const KernelBounds& bounds, const Gpu& from, const Gpu& to) {
  // Shares that do not fit in the time were counted too high.
  const double known = std::hypot(bounds.memory, bounds.arithmetic);
  const double fit = 1 / std::max(1.0, known);
  const double rest = bounds.is_bound_by_dispatch() ? 0 : std::sqrt(std::max(0.0, 1 - known * known));

  const double memory = from.memory_bandwidth.bytes_per_second / to.memory_bandwidth.bytes_per_second;
  const double unit = sustained_rate(from, bounds.unit) / sustained_rate(to, bounds.unit);
  const bool keeps_unit = unit_on(from, bounds.unit) == unit_on(to, bounds.unit);
  const double on_unit = keeps_unit ? bounds.rest_on_unit : std::min(bounds.rest_on_unit, rest_on_other_unit);
  const double others = multiprocessor_ratio(bounds.blocks, from, to);
  const double dispatch = (bounds.is_bound_by_dispatch() ? 1 : bounds.dispatch) * from.clock_hertz / to.clock_hertz;
  return std::max(dispatch, std::hypot(fit * bounds.memory * memory, fit * bounds.arithmetic * unit,
                                       rest * others * std::pow(unit / others, on_unit)));
}

}  // namespace linkcast::models
