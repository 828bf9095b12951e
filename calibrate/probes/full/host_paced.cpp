#include <algorithm>
#include <array>
#include <cstring>

#include "calibrate/probes/cuda12_calls.hpp"
#include "calibrate/probes/full/gpu_bench.hpp"
#include "models/base/parallel.hpp"
#include "models/base/units.hpp"

namespace linkcast::probes {
namespace {

// At the 8 GB/s or so of one thread's memcpy, this many fill PCIe 5. A chunk outlasts its three CUDA calls many times.
constexpr int most_staging_threads = 8;
constexpr std::uint64_t chunk_bytes = 4 * mebibyte;

// The driver migrates a faulting page's neighbours too, within a block of this size.
constexpr std::uint64_t unified_block = 2 * mebibyte;
constexpr int most_unified_transfers = 16;

Duration time_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::steady_clock::now() - start;
}

// One thread's share of staged copies. It fills or empties one of its two pinned chunks while the other travels.
struct Stager {
  const CudaStream* stream;
  std::array<const CudaEvent*, 2> travelled;
  std::byte* chunks;
  int turn = 0;

  std::byte* chunk(int slot) const { return chunks + slot * chunk_bytes; }
  void await(int slot) const { require(cudaEventSynchronize(travelled[slot]->get()), "wait for a copy"); }

  void upload(Ends ends, std::uint64_t bytes, std::uint64_t first, std::uint64_t stride) {
    for (std::uint64_t offset = first; offset < bytes; offset += stride, turn ^= 1) {
      const std::uint64_t size = std::min(chunk_bytes, bytes - offset);
      await(turn);
      std::memcpy(chunk(turn), ends.from + offset, size);
      queue_copy({chunk(turn), ends.to + offset}, size, *stream);
      record(*travelled[turn], *stream);
    }
  }

  void download(Ends ends, std::uint64_t bytes, std::uint64_t first, std::uint64_t stride) {
    const auto fetch = [&](std::uint64_t offset, int slot) {
      if (offset >= bytes) return;
      queue_copy({ends.from + offset, chunk(slot)}, std::min(chunk_bytes, bytes - offset), *stream);
      record(*travelled[slot], *stream);
    };
    fetch(first, turn);
    for (std::uint64_t offset = first; offset < bytes; offset += stride, turn ^= 1) {
      fetch(offset + stride, turn ^ 1);
      await(turn);
      std::memcpy(ends.to + offset, chunk(turn), std::min(chunk_bytes, bytes - offset));
    }
  }
};

Duration time_staged(Rig& rig, const Movement& transfer, const std::vector<Ends>& copies, std::uint64_t bytes) {
  const auto chunks = static_cast<int>((bytes + chunk_bytes - 1) / chunk_bytes);
  const int room = static_cast<int>(rig.largest() / (2 * chunk_bytes));
  const int threads = std::min({most_staging_threads, static_cast<int>(allowed_cores()), chunks, room});
  const int gpu = transfer.gpu;
  std::byte* pinned = rig.buffer(transfer.far_end()).memory.get();
  std::vector<Stager> stagers;
  stagers.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    stagers.push_back(
        {&rig.stream(gpu, i), {&rig.event(gpu, 2 * i), &rig.event(gpu, 2 * i + 1)}, pinned + 2 * chunk_bytes * i});
  }
  const auto move = transfer.direction() == models::Direction::h2d ? &Stager::upload : &Stager::download;
  const auto work = [&](int thread) {
    Stager& stager = stagers[thread];
    for (const Ends& ends : copies) (stager.*move)(ends, bytes, thread * chunk_bytes, threads * chunk_bytes);
    synchronize(*stager.stream);
  };
  return time_on_threads(
      threads, [&](int /*thread*/) { cudaSetDevice(rig.device(gpu)); }, work);
}

Duration time_pinning(Rig& rig, const Movement& transfer, const std::vector<Ends>& copies, std::uint64_t bytes) {
  const CudaStream& stream = rig.stream(transfer.gpu);
  return time_of([&] {
    for (const Ends& ends : copies) {
      std::byte* host = transfer.direction() == models::Direction::h2d ? ends.from : ends.to;
      require(cudaHostRegister(host, bytes, cudaHostRegisterDefault), "pin host memory");
      const CudaMemory pinned(host, cudaHostUnregister);
      queue_copy(ends, bytes, stream);
      synchronize(stream);
    }
  });
}

Duration time_pageable(Rig& rig, const Probe& probe, const std::vector<Ends>& copies, std::uint64_t bytes) {
  return (probe.name == Case::staged ? time_staged : time_pinning)(rig, probe.transfers.front(), copies, bytes);
}

Ends next_pageable(Rig& rig, const Movement& transfer, std::uint64_t bytes) {
  std::byte* host = rig.pageable(transfer.far_end().index).next(bytes);
  std::byte* device = rig.buffer(Place::gpu(transfer.gpu)).next(bytes);
  return transfer.direction() == models::Direction::h2d ? Ends{host, device} : Ends{device, host};
}

// The pages are first put on the far side. On demand, a kernel reads them up, and one thread touches them down.
Duration time_unified(Rig& rig, const Probe& probe, std::uint64_t bytes, int count) {
  const Movement& transfer = probe.transfers.front();
  const bool up = transfer.direction() == models::Direction::h2d;
  Arena& sink = rig.buffer(Place::gpu(transfer.gpu));
  const std::uint64_t stride = std::max(bytes, unified_block);
  count = std::min({count, most_unified_transfers, static_cast<int>(rig.largest() / stride)});
  std::byte* memory = rig.managed().next(count * stride);
  const CudaStream& stream = rig.stream(transfer.gpu);
  const Launch launch = rig.launch(transfer.gpu);
  const auto prefetch = [&](std::byte* start, std::uint64_t size, bool to_gpu) {
    const cudaMemLocation place{to_gpu ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost, rig.device(transfer.gpu)};
    require(cudaMemPrefetchAsync(start, size, place, 0, stream.get()), "prefetch unified memory");
  };
  const auto touch = [bytes](volatile std::byte* start) {
    for (std::uint64_t offset = 0; offset < bytes; offset += Cursor::page) start[offset] = std::byte{1};
  };

  prefetch(memory, count * stride, !up);
  synchronize(stream);
  const Duration time = time_of([&] {
    for (std::byte* start = memory; start < memory + count * stride; start += stride) {
      if (probe.name == Case::prefetch) {
        prefetch(start, bytes, up);
      } else if (up) {
        require(launch_copy(launch, {start, sink.next(bytes)}, bytes), "launch a kernel");
      } else {
        touch(start);
      }
    }
    synchronize(stream);
  });
  return time / count;
}

bool is_unified(const Probe& probe) { return probe.name == Case::prefetch || probe.name == Case::migration; }

}  // namespace

void verify_host_paced(Rig& rig, const Probe& probe) {
  // Unified memory has one address, so there is no second copy to compare. Its first journey sets up the mappings.
  if (is_unified(probe)) {
    time_unified(rig, probe, rig.largest(), 1);
    return;
  }
  const Movement& transfer = probe.transfers.front();
  const std::vector ends{next_pageable(rig, transfer, verified_bytes)};
  verify(rig.stream(transfer.gpu), ends, [&](std::uint64_t bytes) { time_pageable(rig, probe, ends, bytes); });
}

Duration time_host_paced(Rig& rig, const Probe& probe, std::uint64_t bytes, int count) {
  if (is_unified(probe)) return time_unified(rig, probe, bytes, count);
  std::vector<Ends> copies(count);
  for (Ends& ends : copies) ends = next_pageable(rig, probe.transfers.front(), bytes);
  return time_pageable(rig, probe, copies, bytes) / count;
}

}  // namespace linkcast::probes
