#include "sim/program/occupancy.hpp"

#include <algorithm>

#include "models/yaml/gpu_catalog.hpp"

namespace linkcast::program {

namespace {

const traces::Gpu* gpu_of(const traces::Trace& trace, const traces::Op& op) {
  const std::uint32_t device = trace.streams[op.stream].device;
  auto gpu = trace.gpus.begin() + std::min<std::ptrdiff_t>(device, std::ssize(trace.gpus));
  if (gpu == trace.gpus.end() || gpu->limits.device != device) {
    gpu = std::ranges::find(trace.gpus, device, [](const traces::Gpu& known) { return known.limits.device; });
  }
  return gpu == trace.gpus.end() ? nullptr : &*gpu;
}

}  // namespace

double gpu_waves(const traces::Trace& trace, const traces::Op& op) {
  constexpr std::uint64_t warp_size = 32;
  constexpr models::Gpu::Limits of_unknown_gpu{.blocks = 32};  // as on most data-centre GPUs

  const traces::Gpu* gpu = gpu_of(trace, op);
  if (op.kind != traces::OpKind::kernel || op.is_nccl || gpu == nullptr || gpu->limits.multiprocessors == 0) {
    return 0;
  }

  const models::Gpu* model = yaml::find_gpu(gpu->name);
  const models::Gpu::Limits known = model != nullptr ? model->limits : of_unknown_gpu;
  std::uint64_t resident = known.blocks;
  const auto limit = [&](std::uint64_t recorded, std::uint64_t in_table, std::uint64_t per_block) {
    const std::uint64_t available = recorded > 0 ? recorded : in_table;
    if (available > 0 && per_block > 0) resident = std::clamp<std::uint64_t>(available / per_block, 1, resident);
  };
  const std::uint64_t threads = (op.shape.threads_per_block + warp_size - 1) / warp_size * warp_size;
  limit(gpu->limits.max_threads, known.threads, threads);
  limit(gpu->limits.max_registers, known.registers, threads * op.shape.registers_per_thread);
  limit(gpu->limits.max_shared_bytes, known.shared_bytes, op.shape.shared_bytes_per_block);
  return static_cast<double>(op.shape.blocks) / static_cast<double>(resident * gpu->limits.multiprocessors);
}

double gpu_share(const traces::Trace& trace, const traces::Op& op) {
  const traces::Stream& stream = trace.streams[op.stream];
  const double waves = gpu_waves(trace, op);
  if (stream.multiprocessors == 0 || waves == 0) return std::min(1.0, waves);
  // A green context keeps its kernels to its own multiprocessors.
  return std::min(
      {1.0, waves, static_cast<double>(stream.multiprocessors) / gpu_of(trace, op)->limits.multiprocessors});
}

bool fills_most_of_gpu(const traces::Trace& trace, const traces::Op& op) { return gpu_share(trace, op) > 0.5; }

CopyQueue copy_queue(const traces::Trace& trace, const traces::Op& op) {
  return {trace.streams[op.stream].device, op.copy, op.memory == traces::HostMemory::pageable};
}

bool holds_up(const traces::Trace& trace, const traces::Op& holder, const traces::Op& waiter) {
  if (holder.crosses_host_link() && waiter.crosses_host_link()) {
    return copy_queue(trace, holder) == copy_queue(trace, waiter);
  }
  if (trace.streams[holder.stream].device != trace.streams[waiter.stream].device) return false;
  return fills_most_of_gpu(trace, holder) && gpu_share(trace, holder) + gpu_share(trace, waiter) > 1;
}

}  // namespace linkcast::program
