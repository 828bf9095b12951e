#include "sim/replay/gpu_model.hpp"

#include <algorithm>
#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/pipeline.hpp"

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

models::KernelBounds with_memory_shifted(models::KernelBounds bounds, double shift) {
  if (shift == 0) return bounds;
  const double fit =
      1 / std::sqrt(std::max(1.0, bounds.memory * bounds.memory + bounds.arithmetic * bounds.arithmetic));
  bounds.memory = std::clamp(fit * bounds.memory + shift, 0.0, 1.0);
  bounds.arithmetic *= fit;
  // What memory does not explain may all be arithmetic, whose rate in double precision differs most between GPUs.
  if (bounds.unit == models::Arithmetic::fp64) {
    bounds.arithmetic = shift > 0 ? 0 : std::sqrt(1 - bounds.memory * bounds.memory);
  }
  return bounds;
}

std::vector<float> find_factors(const Recording& recording, const models::Gpu& to,
                                const GpuPerturbation& perturbation) {
  const models::Gpu& from = *recording.source.gpu;
  const models::GpuChange change(from, to);
  const double least = from.capability == to.capability ? least_change_of_card : least_change_of_architecture;
  const std::span<const program::BoundKernel> kernels = recording.kernel_bounds();
  std::vector<float> factors(kernels.size(), 1);
  for_each_row(factors.size(), [&](std::size_t op) {
    if (!kernels[op].follows_gpu()) return;
    const auto evidence = static_cast<std::size_t>(kernels[op].evidence());
    double ratio =
        change.time_ratio(with_memory_shifted(kernels[op].bounds(), perturbation.memory * memory_doubt[evidence]));
    if (perturbation.efficiency != 0) {
      ratio *=
          std::exp(perturbation.efficiency * efficiency_doubt[evidence] * std::max(least, std::abs(std::log(ratio))));
    }
    const double latency_share = models::kernel_latency / recording.program.trace.ops[op].time.length();
    factors[op] = static_cast<float>(ratio + (1 - ratio) * latency_share);
  });
  return factors;
}

}  // namespace

GpuModel::GpuModel(const Recording& recording, const what_if::WhatIf& what_if, const GpuPerturbation& perturbation) {
  const models::Gpu* to = gpu_under(recording, what_if);
  if (to == recording.source.gpu) return;
  if (recording.source.gpu == nullptr) {
    throw UnanswerableError(
        "--gpu needs the recording's GPU, and the trace names none that is known; give --from a system whose gpu is "
        "that one, or use --kernel-speed");
  }
  constexpr std::size_t most_gpus_kept = 4;  // the targets of a usual table
  const auto find = [&] { return find_factors(recording, *to, perturbation); };
  factors_ = perturbation == GpuPerturbation() ? recording.gpu_factors.get(to, most_gpus_kept, find)
                                               : std::make_shared<const std::vector<float>>(find());
}

}  // namespace linkcast::replay
