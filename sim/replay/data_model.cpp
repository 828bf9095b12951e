#include "sim/replay/data_model.hpp"

#include <cmath>
#include <numeric>

#include "models/base/rounding.hpp"

namespace linkcast::replay {
namespace {

double sum_of(std::span<const std::uint64_t> bytes) { return std::accumulate(bytes.begin(), bytes.end(), 0.0); }

// For each chunk, when it and all earlier chunks of its loop are done. Uploads run ahead until the buffers are full, so
// they count only in a chunk that has no other op.
std::vector<Nanoseconds> chunk_ends(const graph::WorkGraph& graph, const program::ChunkLoops& chunks,
                                    const engine::Timeline& timeline) {
  std::vector<Nanoseconds> ends(chunks.bytes.size());
  std::vector<Nanoseconds> uploaded(ends.size());
  for (Index node = 0; node < timeline.size(); ++node) {
    const Index op = graph.nodes()[node].op;
    if (!graph.nodes()[node].is_op() || chunks.chunk_of[op] == none) continue;
    Nanoseconds& end = (chunks.is_upload[op] ? uploaded : ends)[chunks.chunk_of[op]];
    end = std::max(end, timeline[node].end);
  }
  for (std::size_t chunk = 0; chunk < ends.size(); ++chunk) {
    if (ends[chunk] == Nanoseconds(0)) ends[chunk] = uploaded[chunk];
  }
  for (const program::ChunkLoops::Loop& loop : chunks.loops) {
    const std::span own = std::span(ends).subspan(loop.first_chunk, loop.chunks);
    std::partial_sum(own.begin(), own.end(), own.begin(), std::ranges::max);
  }
  return ends;
}

// The time of a loop's bytes at its steady rate. The first and last eighth are left out, since the pipeline may be
// filling or draining there.
Nanoseconds steady_time(std::span<const std::uint64_t> bytes, std::span<const Nanoseconds> ends,
                        DataPerturbation::Pace pace) {
  const std::size_t edge = (bytes.size() + 7) / 8;
  const std::size_t first = pace == DataPerturbation::Pace::second_half ? bytes.size() / 2 : edge;
  const std::size_t past = pace == DataPerturbation::Pace::first_half ? bytes.size() / 2 : bytes.size() - edge;
  const double paced = sum_of(bytes.subspan(first, past - first));
  return paced == 0 ? Nanoseconds(0) : scaled(ends[past - 1] - ends[first - 1], sum_of(bytes) / paced);
}

Nanoseconds time_in_loops(const program::ChunkLoops& chunks, std::span<const Nanoseconds> ends,
                          DataPerturbation::Pace pace) {
  std::vector<Interval> times;
  for (const program::ChunkLoops::Loop& loop : chunks.loops) {
    const std::span own = ends.subspan(loop.first_chunk, loop.chunks);
    // Anchor the loop at its first chunk, since prefetched chunks are computed after the loop's last iteration.
    const Nanoseconds start = own.front() - (own.back() - own.front()) / (loop.chunks - 1);
    times.push_back({start, start + steady_time(chunks.bytes_of(loop), own, pace)});
  }
  return BusyTime(std::move(times)).during({-longest_time, longest_time});
}

}  // namespace

// A sort's passes grow with the logarithm of its input, and a growing hash table falls out of the GPU's caches.
// Assumed: that doubles the kernels' time at a thousand times the data.
double kernel_slowdown(double scale) {
  constexpr double doubling_scale = 1000;
  return 1 + std::log(scale) / std::log(doubling_scale);
}

Nanoseconds time_with_data(const graph::WorkGraph& graph, const program::ChunkLoops& chunks,
                           const what_if::DataChange& change, const DataPerturbation& perturbation,
                           const ReplayWithCache& replay) {
  const auto steady = [&](const engine::Timeline& timeline) {
    return time_in_loops(chunks, chunk_ends(graph, chunks, timeline), perturbation.pace);
  };
  const double cached = change.gpu_cache.value_or(0);
  const engine::Timeline timeline = replay(cached);
  const Nanoseconds length = timeline.back().end;
  if (change.scale == 1 || perturbation.all_grows) return scaled(length, change.scale);
  const bool has_one_pace = cached == 0 || cached == 1 || perturbation.cache_order == CacheOrder::spread;
  const Nanoseconds growing =
      has_one_pace ? steady(timeline) : scaled(steady(replay(0)), 1 - cached) + scaled(steady(replay(1)), cached);
  return later(length, scaled(growing, change.scale - 1));
}

}  // namespace linkcast::replay
