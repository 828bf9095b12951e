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

// std::hypot guards against overflow, which shares of a time cannot reach, and takes ten times as long.
double norm(double a, double b, double c = 0) { return std::sqrt(a * a + b * b + c * c); }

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

GpuChange::GpuChange(const Gpu& from, const Gpu& to)
    : from_(from),
      to_(to),
      memory_ratio_(from.memory_bandwidth.bytes_per_second / to.memory_bandwidth.bytes_per_second),
      clock_ratio_(from.clock_hertz / to.clock_hertz) {
  std::ranges::transform(arithmetics, units_.begin(), [&](Arithmetic unit) {
    return Unit{sustained_rate(from, unit) / sustained_rate(to, unit), unit_on(from, unit) == unit_on(to, unit)};
  });
}

double GpuChange::multiprocessor_ratio(std::uint64_t blocks) const {
  const auto used = static_cast<double>(blocks);
  if (blocks == 0 || used >= filling_share * from_.multiprocessors) {
    return clock_ratio_ * from_.multiprocessors / to_.multiprocessors;
  }
  return clock_ratio_ * std::max(1.0, used / to_.multiprocessors);
}

double GpuChange::time_ratio(const KernelBounds& bounds) const {
  // Shares that do not fit in the time were counted too high.
  const double known = norm(bounds.memory, bounds.arithmetic);
  const double fit = 1 / std::max(1.0, known);
  const double rest = bounds.is_bound_by_dispatch() ? 0 : std::sqrt(std::max(0.0, 1 - known * known));

  const Unit& unit = units_[static_cast<std::size_t>(bounds.unit)];
  const double on_unit = unit.is_kept ? bounds.rest_on_unit : std::min(bounds.rest_on_unit, rest_on_other_unit);
  const double others = multiprocessor_ratio(bounds.blocks);
  const double rest_ratio = on_unit == 0   ? others
                            : on_unit == 1 ? unit.ratio
                                           : others * std::pow(unit.ratio / others, on_unit);
  const double dispatch = (bounds.is_bound_by_dispatch() ? 1 : bounds.dispatch) * clock_ratio_;
  return std::max(dispatch,
                  norm(fit * bounds.memory * memory_ratio_, fit * bounds.arithmetic * unit.ratio, rest * rest_ratio));
}

}  // namespace linkcast::models
