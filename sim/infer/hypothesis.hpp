#pragma once

#include <array>
#include <bitset>
#include <cstdint>

namespace linkcast::infer {

// How to fill in what a trace does not say. All three reproduce the recording, and differ only under a what-if.
// The prediction uses `likely`, and its range covers the other two.
enum class Hypothesis : std::uint8_t {
  likely,
  loose,  // few dependencies: only those with strong evidence, and long host gaps are waits that can absorb a delay
  tight,  // many dependencies: every one that the recording allows, each with no time to spare
};

inline constexpr std::array hypotheses{Hypothesis::likely, Hypothesis::loose, Hypothesis::tight};

using HypothesisSet = std::bitset<hypotheses.size()>;
constexpr std::size_t index_of(Hypothesis hypothesis) { return static_cast<std::size_t>(hypothesis); }

}  // namespace linkcast::infer
