#include "sim/predict/data_findings.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "models/base/errors.hpp"
#include "models/base/units.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::predict {
namespace {

std::uint64_t memory_for_cache(const replay::Recording& recording, const what_if::WhatIf& what_if) {
  return replay::most_gpu_memory(replay::gpu_under(recording, what_if)) * recording.job.devices.size();
}

double largest_cached_share(const replay::Recording& recording, const program::ChunkLoops& chunks,
                            const what_if::WhatIf& what_if, bool loops_share_data = false) {
  return replay::share_that_fits(recording.program.trace, chunks, what_if.data.scale,
                                 memory_for_cache(recording, what_if), loops_share_data);
}

what_if::WhatIf with_cache(what_if::WhatIf what_if, double share) {
  constexpr double digits = 1000;  // as many as format_share() prints
  what_if.data.gpu_cache = std::round(share * digits) / digits;
  return what_if;
}

}  // namespace

std::string describe_as_simulated(const replay::Recording& recording, const what_if::WhatIf& what_if) {
  if (what_if.data.gpu_cache.value_or(0) == 0) return describe(what_if);
  const program::ChunkLoops chunks =
      program::find_chunk_loops(recording.program, recording.host_use, what_if.data.range);
  const double fits = largest_cached_share(recording, chunks, what_if);
  return fits >= *what_if.data.gpu_cache ? describe(what_if) : describe(with_cache(what_if, fits));
}

std::string changes_as_simulated(const Prediction& prediction) {
  const std::optional<double>& fits = prediction.cached_share;
  return describe_changes(fits ? with_cache(prediction.what_if, *fits) : prediction.what_if);
}

void list_data_assumptions(const program::Program& program, const replay::Replayer& replayer, Prediction& prediction) {
  const what_if::DataChange& change = prediction.what_if.data;
  if (!change.is_set()) return;
  const program::ChunkLoops chunks = program::find_chunk_loops(program, replayer.recording().host_use, change.range);
  std::uint64_t all_bytes = 0;
  for (const Index op : program.launched)
    all_bytes += program::bytes_read(program.trace, replayer.recording().host_use, op);
  const std::uint64_t in_loops = std::reduce(chunks.bytes.begin(), chunks.bytes.end());
  const std::string loops =
      fmt::format("the {} that read{} {} {} in chunks",
                  chunks.loops.size() == 1 ? "loop" : fmt::format("{} loops", chunks.loops.size()),
                  chunks.loops.size() == 1 ? "s" : "",
                  in_loops == all_bytes ? "all" : format_bytes(in_loops) + " of the", format_bytes(all_bytes));
  if (change.scale != 1) {
    prediction.assumptions.push_back(fmt::format("that more data only adds chunks to {}", loops));
    prediction.assumptions.emplace_back(
        "that each chunk takes as long as before (in a sort or a growing hash table it may not)");
    const double grown = std::min(static_cast<double>(in_loops) * change.scale, 0x1p63);
    if (change.scale > 1 && prediction.target.data_on.empty())
      prediction.assumptions.emplace_back("that the larger data set fits in the host's memory");
    prediction.notes.push_back(fmt::format("With {:g} times the data, the chunks add up to {}, in place of {}.",
                                           change.scale, format_bytes(static_cast<std::uint64_t>(grown)),
                                           format_bytes(in_loops)));
  }
  if (change.gpu_cache.value_or(0) == 0) return;
  if (std::ranges::find(chunks.is_upload, true) == chunks.is_upload.end()) {
    throw UnanswerableError(
        "the chunks' kernels read host memory in place, so their speed on cached data is unknown; record the program "
        "with copies, and add --method");
  }
  prediction.assumptions.push_back("that the cache serves " + loops);
  prediction.assumptions.emplace_back("that the cache is filled before the run, and may take all of the GPU's memory");
  const replay::Recording& recording = replayer.recording();
  const double fits = largest_cached_share(recording, chunks, prediction.what_if);
  if (fits >= *change.gpu_cache) return;
  prediction.cached_share = fits;
  prediction.change = describe(with_cache(prediction.what_if, fits));
  const models::Gpu* gpu = replay::gpu_under(recording, prediction.what_if);
  prediction.notes.push_back(fmt::format("Only {} of the data is cached: no more fits in the {} of {}.",
                                         format_share(fits),
                                         format_bytes(memory_for_cache(recording, prediction.what_if)),
                                         gpu != nullptr ? "the " + gpu->called.front() : "the largest known GPU"));
  const double if_shared = largest_cached_share(recording, chunks, prediction.what_if, true);
  if (if_shared <= fits) return;
  prediction.notes.push_back(fmt::format(
      "Each of the {} loops is taken to have data of its own. If they are passes over one table, {} of it fits; "
      "to simulate that, keep one loop, as with --steps 2..2 or --range.",
      chunks.loops.size(), format_share(std::min(1.0, if_shared))));
}

void vary_data(const replay::Replayer& replayer, const Prediction& prediction, Variations& variations) {
  const what_if::DataChange& change = prediction.what_if.data;
  if (change.scale != 1) {
    using Pace = replay::DataPerturbation::Pace;
    variations.push_back({.name = "chunk_pace",
                          .cause = "whether chunks take as long late in a loop as early in it",
                          .remedy = "record more chunks",
                          .is_shared = true,
                          .alternatives = {perturbed({.data = {.pace = Pace::first_half}}),
                                           perturbed({.data = {.pace = Pace::second_half}})}});
    variations.push_back({.name = "other_growth",
                          .cause = "whether the work outside the chunks' loops grows with the data too",
                          .remedy = "leave start-up out with --range, or record a larger data set",
                          .spread = Spread::readings,
                          .is_shared = true,
                          .alternatives = {perturbed({.data = {.all_grows = true}})}});
    variations.push_back({.name = "chunk_cost",
                          .cause = "whether the kernels slow down as their tables and sorts grow",
                          .remedy = "record a larger data set",
                          .is_shared = true,
                          .alternatives = {perturbed({.data = {.kernels_slow_down = true}})}});
  }
  const double cached = change.gpu_cache.value_or(0);
  if (cached == 0) return;
  const replay::Recording& recording = replayer.recording();
  const program::ChunkLoops chunks = program::find_chunk_loops(recording.program, recording.host_use, change.range);
  if (largest_cached_share(recording, chunks, prediction.what_if) < cached) {
    variations.push_back({.name = "cache_size",
                          .cause = "whether the loops read the same data, so that more of it fits on the GPU",
                          .remedy = "keep one loop, as with --steps 2..2 or --range",
                          .spread = Spread::readings,
                          .alternatives = {perturbed({.data = {.loops_share_data = true}})}});
  } else if (change.range.empty()) {
    variations.push_back({.name = "other_uploads",
                          .cause = "whether the uploads outside the chunks' loops are cached too",
                          .remedy = "name the cached part with --data-range",
                          .spread = Spread::readings,
                          .alternatives = {perturbed({.data = {.caches_all = true}})}});
  }
  if (cached < 1) {
    const double one_chunk =
        static_cast<double>(chunks.loops.size()) / static_cast<double>(chunks.bytes.size()) / change.scale;
    const auto with = [=](double more) {
      return Alternative{.change_what_if = [=](what_if::WhatIf& other) {
        other.data.gpu_cache = std::clamp(cached + more, 0.0, 1.0);
      }};
    };
    variations.push_back({.name = "cache_chunks",
                          .cause = "how the cached share is rounded to whole chunks",
                          .remedy = "record smaller chunks",
                          .alternatives = {with(one_chunk), with(-one_chunk)}});
  }
  variations.push_back({.name = "cache_order",
                        .cause = "whether cached chunks are computed while others are uploaded",
                        .remedy = "record the program with its cache",
                        .spread = Spread::readings,
                        .alternatives = {perturbed({.data = {.cache_order = replay::CacheOrder::spread}}),
                                         perturbed({.data = {.cache_order = replay::CacheOrder::first_in_turn}})}});
}

}  // namespace linkcast::predict
