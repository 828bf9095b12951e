#include "sim/sweep/sweep_merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/base/errors.hpp"

namespace linkcast::sweep {
namespace {

// The missing shards' numbers, in the form of Slurm's --array: 2,5-7.
std::string list_missing(const std::map<std::size_t, std::string>& present, std::size_t count) {
  std::vector<std::string> gaps;
  std::size_t next = 1;
  const auto close_gap = [&](std::size_t end) {
    if (end > next) gaps.push_back(end == next + 1 ? std::to_string(next) : fmt::format("{}-{}", next, end - 1));
    next = end + 1;
  };
  for (const auto& [number, path] : present) close_gap(number);
  close_gap(count + 1);
  return fmt::format("{}", fmt::join(gaps, ","));
}

}  // namespace

Sweep merge_shards(std::vector<std::pair<std::string, Sweep>> shards) {
  const auto& [first_path, first] = shards.front();
  std::map<std::size_t, std::string> paths;  // by shard
  for (const auto& [path, part] : shards) {
    if (part.study != first.study || count_points(part.factors) != count_points(first.factors)) {
      throw InputError(
          fmt::format("{} and {} are shards of different sweeps; give shards made from one trace with the same options",
                      first_path, path));
    }
    if (part.shard.count != first.shard.count) {
      throw InputError(fmt::format("{} is one of {} shards and {} one of {}; give shards of one split", first_path,
                                   first.shard.count, path, part.shard.count));
    }
    if (const auto [known, is_new] = paths.emplace(part.shard.number, path); !is_new) {
      throw InputError(
          fmt::format("{} and {} are both shard {}; give each shard once", known->second, path, part.shard.number));
    }
  }
  if (paths.size() < first.shard.count) {
    throw InputError(fmt::format("missing shards of {}: {}; run those, and merge again", first.shard.count,
                                 list_missing(paths, first.shard.count)));
  }

  std::ranges::sort(shards, {}, [](const auto& shard) { return shard.second.shard.number; });
  Sweep whole = std::move(shards.front().second);
  whole.shard = {};
  for (auto& [path, part] : std::span(shards).subspan(1)) {
    std::ranges::move(part.points, std::back_inserter(whole.points));
    whole.add_doubts(part.warnings, part.assumptions);
    whole.add_details(part.warning_details);
    whole.notes.merge(part.notes);
  }
  std::ranges::sort(whole.points, {}, &SweepPoint::index);
  return whole;
}

}  // namespace linkcast::sweep
