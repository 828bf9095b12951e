#include "sim/replay/gpu_model.hpp"

#include <algorithm>
#include <cmath>

#include "models/base/errors.hpp"

namespace linkcast::replay {
namespace {

// Assumed 90% limits, by KernelEvidence. The first is added to the memory's share. The second is the error of a time's
// logarithm, for each unit by which that logarithm changes.
constexpr std::array<double, program::kernel_evidences> memory_doubt{0.05, 0.1, 0.3, 0.5};
constexpr std::array<double, program::kernel_evidences> efficiency_doubt{0.15, 0.2, 0.3, 0.45};
// Even an equal time is as doubtful as a change of this size. Cards of one architecture keep up different clocks under
// load, and another architecture runs other code.
constexpr double least_change_of_card = 0.3;
constexpr double least_change_of_architecture = 0.7;

}  // namespace

GpuModel::GpuModel(const Recording& recording, const what_if::WhatIf& what_if, const GpuPerturbation& perturbation)
    : trace_(recording.program.trace),
      from_(recording.source.gpu),
      to_(gpu_under(recording, what_if)),
      perturbation_(perturbation) {
  if (to_ == from_) return;
  if (from_ == nullptr) {
    throw UnanswerableError(
        "--gpu needs the recording's GPU, and the trace names none that is known; give --from a system whose gpu is "
        "that one, or use --kernel-speed");
  }
  kernels_ = recording.kernel_bounds();
  if (perturbation != GpuPerturbation()) return;
  constexpr std::size_t most_gpus_kept = 3;  // the targets of a usual table
  factors_ = recording.gpu_factors.get(to_, most_gpus_kept, [this] {
    std::vector<double> factors(kernels_.size());
    for (Index op = 0; op < factors.size(); ++op) factors[op] = factor_on_other(op);
    return factors;
  });
}

double GpuModel::factor_on_other(Index op) const {
  const program::BoundKernel& kernel = kernels_[op];
  if (!kernel.follows_gpu) return 1;
  const auto evidence = static_cast<std::size_t>(kernel.evidence);
  models::KernelBounds bounds = kernel.bounds;
  if (const double shift = perturbation_.memory * memory_doubt[evidence]; shift != 0) {
    const double fit = 1 / std::max(1.0, std::hypot(bounds.memory, bounds.arithmetic));
    bounds.memory = std::clamp(fit * bounds.memory + shift, 0.0, 1.0);
    bounds.arithmetic *= fit;
    // What memory does not explain may all be arithmetic, whose rate in double precision differs most between GPUs.
    if (bounds.unit == models::Arithmetic::fp64) {
      bounds.arithmetic = shift > 0 ? 0 : std::sqrt(1 - bounds.memory * bounds.memory);
    }
  }
  double ratio = models::time_ratio(bounds, *from_, *to_);
  if (perturbation_.efficiency != 0) {
    const double least = from_->capability == to_->capability ? least_change_of_card : least_change_of_architecture;
    ratio *=
        std::exp(perturbation_.efficiency * efficiency_doubt[evidence] * std::max(least, std::abs(std::log(ratio))));
  }
  return std::lerp(ratio, 1.0, models::kernel_latency / trace_.ops[op].time.length());
}

}  // namespace linkcast::replay
