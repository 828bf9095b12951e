#include "sim/predict/gpu_findings.hpp"

#include <fmt/format.h>

#include <numeric>

#include "models/base/units.hpp"
#include "models/yaml/gpu_catalog.hpp"

namespace linkcast::predict {
namespace {

// A note speaks of a kernel's or a run's time as a whole only if it is true of the greater part.
constexpr double greater_part = 0.5;

const models::Gpu* gpu_of_target(const what_if::WhatIf& what_if) {
  return what_if.to ? yaml::find_gpu(what_if.to->gpu) : nullptr;
}

void note_evidence(const replay::Recording& recording, Prediction& prediction) {
  const std::span<const program::BoundKernel> kernels = recording.kernel_bounds();
  std::array<Duration, program::kernel_evidences> times{};
  const models::GpuChange change(*prediction.recorded_gpu, *prediction.gpu);
  bool changes_unit = false;
  Duration on_fp32{};
  for (const Index op : recording.program.launched) {
    const program::BoundKernel& kernel = kernels[op];
    if (!kernel.follows_gpu()) continue;
    times[static_cast<std::size_t>(kernel.evidence())] += recording.program.trace.ops[op].time.length();
    const models::KernelBounds bounds = kernel.bounds();
    const models::Arithmetic unit = bounds.unit;
    if (unit == models::Arithmetic::fp32 &&
        std::max(bounds.arithmetic, bounds.rest_on_unit) > std::max(greater_part, bounds.memory))
      on_fp32 += recording.program.trace.ops[op].time.length();
    changes_unit |= unit > models::Arithmetic::tensor_fp64 && !change.keeps(unit);
  }
  const Duration total = std::reduce(times.begin(), times.end());
  if (total == Duration(0)) return;
  constexpr std::array<const char*, program::kernel_evidences> sources{
      "the GPU's counters (good evidence)", "tensor shapes (good evidence)", "kernel names (rough)",
      "grid sizes alone (very rough)"};
  std::vector<std::string> parts;
  for (std::size_t evidence = 0; evidence < times.size(); ++evidence) {
    const double share = times[evidence] / total;
    if (share >= noticeable_share) parts.push_back(fmt::format("{:.0f}% from {}", 100 * share, sources[evidence]));
  }
  prediction.notes.push_back(
      fmt::format("The kernels' time on another GPU is estimated: {}. Host code keeps the speed of your CPU.",
                  fmt::join(parts, ", ")));
  if (on_fp32 > greater_part * total) {
    prediction.notes.push_back(
        fmt::format("{:.0f}% of the kernels' time is FP32 arithmetic without tensor cores. With TF32 or BF16, GPUs "
                    "rank differently.",
                    100 * (on_fp32 / total)));
  }
  if (changes_unit) {
    prediction.assumptions.emplace_back(
        "that matrix products use tensor cores where the GPU has them for that data type");
  }
}

void note_memory(const replay::Recording& recording, Prediction& prediction) {
  const models::Gpu& gpu = *prediction.gpu;
  const traces::Trace& trace = recording.program.trace;
  if (gpu.memory_bytes >= prediction.recorded_gpu->memory_bytes) {
    prediction.fits_gpu = true;
    return;
  }
  const std::uint64_t needed = program::least_gpu_memory(trace);
  if (needed > gpu.memory_bytes) {
    prediction.fits_gpu = false;
    prediction.notes.push_back(fmt::format(
        "The job would not fit on the {}: it needs at least {}, and that GPU has {}. The time is as if it did.",
        gpu.called.front(), format_bytes(needed), format_bytes(gpu.memory_bytes)));
  } else if (trace.peak_gpu_bytes > 0) {
    prediction.fits_gpu = true;
  } else {
    prediction.notes.push_back(fmt::format(
        "The job may not fit on the {}, which has {} against your {}. To find out, record a PyTorch trace with "
        "profile_memory=True.",
        gpu.called.front(), format_bytes(gpu.memory_bytes), format_bytes(prediction.recorded_gpu->memory_bytes)));
  }
}

}  // namespace

void describe_gpu(const replay::Recording& recording, Prediction& prediction) {
  prediction.recorded_gpu = recording.source.gpu;
  prediction.gpu = replay::gpu_under(recording, prediction.what_if);
  prediction.target_gpu = gpu_of_target(prediction.what_if);
  if (prediction.gpu == prediction.recorded_gpu) return;
  note_evidence(recording, prediction);
  note_memory(recording, prediction);
  for (const models::Gpu* gpu : {prediction.recorded_gpu, prediction.gpu}) {
    if (gpu->origin == models::Origin::assumed)
      prediction.assumptions.push_back("the rates of the " + gpu->called.front());
  }
}

void vary_gpu(const Prediction& prediction, Variations& variations) {
  if (prediction.gpu == prediction.recorded_gpu) return;
  variations.push_back({.name = "kernel_bounds",
                        .cause = "how much of each kernel's time follows the GPU's memory bandwidth",
                        .remedy = "record with linkcast capture and its counters, or with record_shapes=True",
                        .alternatives = {perturbed({.gpu = {.memory = 1}}), perturbed({.gpu = {.memory = -1}})}});
  variations.push_back(
      {.name = "gpu_efficiency",
       .cause = "how well the kernels use the other GPU",
       .remedy = "record on that GPU",
       .alternatives = {perturbed({.gpu = {.efficiency = 1}}), perturbed({.gpu = {.efficiency = -1}})}});
}

bool lacks_own_gpu(const Prediction& prediction) {
  // With a kernel speed, the user has already said how the GPUs compare.
  return prediction.target_gpu != nullptr && prediction.target_gpu != prediction.gpu &&
         prediction.what_if.kernel_speed == 1;
}

std::optional<std::string> note_on_kept_gpu(const Prediction& prediction) {
  if (!lacks_own_gpu(prediction) || prediction.what_if.gpu != nullptr) return std::nullopt;
  if (prediction.gpu == nullptr) {
    return "Only the links change: linkcast does not know the recording's GPU, so kernels keep their time. For "
           "another machine's GPU, add --kernel-speed.";
  }
  return fmt::format("Only the links are those of {}: the kernels run on your {}. For its {}, add --gpu {}.",
                     prediction.what_if.to->name, prediction.gpu->called.front(), prediction.target_gpu->called.front(),
                     prediction.target_gpu->name);
}

std::vector<what_if::WhatIf> with_own_gpus(std::span<const what_if::WhatIf> what_ifs, const models::Gpu* recorded) {
  std::vector<what_if::WhatIf> all;
  for (const what_if::WhatIf& what_if : what_ifs) {
    all.push_back(what_if);
    const models::Gpu* own = gpu_of_target(what_if);
    const bool is_stated = what_if.gpu != nullptr || what_if.kernel_speed != 1;
    if (is_stated || own == nullptr || recorded == nullptr || own == recorded) continue;
    what_if::WhatIf& added = all.emplace_back(what_if);
    added.gpu = own;
    if (!added.name.empty()) added.name += " with its GPU";
  }
  return all;
}

}  // namespace linkcast::predict
