#include "sim/library/like_windows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/units.hpp"
#include "sim/program/summary.hpp"

namespace linkcast::library {
namespace {

// A convention: more work than this would take up much of validate's usual tolerance of 5%.
constexpr double most_other_work = 1.02;

}  // namespace

std::optional<std::string> range_in_common(std::span<const Run* const> runs) {
  for (const Run* cut : runs) {
    const std::string& range = cut->trace().captured_range;
    const auto is_cut_alike = [&](const Run* run) { return run->trace().captured_range == range; };
    const auto has_range = [&](const Run* run) { return program::find_range(run->trace(), range).has_value(); };
    if (range.empty()) continue;
    if (std::ranges::all_of(runs, is_cut_alike)) return std::nullopt;
    if (std::ranges::all_of(runs, has_range)) return range;
  }
  const auto with_phases = std::ranges::count_if(runs, [](const Run* run) { return run->phases().has_value(); });
  if (with_phases == 0 || with_phases == std::ssize(runs)) return std::nullopt;
  return std::string(program::steady_phase);
}

// Another GPU may run other kernels, and another method may copy other bytes. Both change only with the work.
void check_same_work(const Run& recorded, const Run& other, const what_if::WhatIf& what_if) {
  if (what_if.data.is_set() || what_if.ranks.moves_ranks() || what_if.replicas > 1) return;
  const program::Summary ours = program::summarize(recorded.trace(), recorded.window());
  const program::Summary theirs = program::summarize(other.trace(), other.window());
  const auto copied = [](const program::Summary& run) { return run.bytes.h2d + run.bytes.d2h; };
  const auto has_more = [&](const program::Summary& one, const program::Summary& two) {
    return static_cast<double>(one.kernels) > most_other_work * static_cast<double>(two.kernels) &&
           static_cast<double>(copied(one)) > most_other_work * static_cast<double>(copied(two));
  };
  if (!has_more(ours, theirs) && !has_more(theirs, ours)) return;
  throw UnanswerableError(fmt::format(
      "the runs hold different work: {} runs {} kernels and copies {}, against {} and {} in the recording; "
      "give --range a range that holds the same work in both, or give --against the time of that work",
      other.name().path, theirs.kernels, format_bytes(copied(theirs)), ours.kernels, format_bytes(copied(ours))));
}

}  // namespace linkcast::library
