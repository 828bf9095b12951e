#include "sim/placement/transfer_tags.hpp"

#include <algorithm>
#include <unordered_set>

namespace linkcast::placement {
namespace {

constexpr std::size_t suffix_letters = 17;
// So many tags propose constants, and so many of those are tried on all tags. That keeps the work linear.
constexpr std::size_t voting_tags = 16;
constexpr std::size_t tried_constants = 64;

std::uint32_t hash_before_suffix(const std::string& label) {
  constexpr std::uint32_t java_multiplier = 31;
  std::uint32_t hash = 0;
  for (const char letter : label) hash = hash * java_multiplier + static_cast<unsigned char>(letter);
  for (std::size_t letter = 0; letter < suffix_letters; ++letter) hash *= java_multiplier;
  return hash;
}

// The constants that would explain most of a few tags, the best first.
std::vector<std::uint32_t> likely_constants(const std::unordered_set<std::uint32_t>& hashes,
                                            const std::map<std::uint32_t, std::uint64_t>& bytes_by_tag) {
  std::vector<std::uint32_t> votes;
  const std::size_t stride = bytes_by_tag.size() / voting_tags + 1;
  for (std::size_t at = 0; const auto& [tag, bytes] : bytes_by_tag) {
    if (at++ % stride != 0) continue;
    for (const std::uint32_t hash : hashes) votes.insert(votes.end(), {tag - hash, 0U - tag - hash});
  }
  std::ranges::sort(votes);
  std::vector<std::pair<std::ptrdiff_t, std::uint32_t>> ranked;
  for (auto first = votes.begin(), end = first; first != votes.end(); first = end) {
    while (end != votes.end() && *end == *first) ++end;
    // Any single tag fits any label.
    if (end - first > 1) ranked.emplace_back(first - end, *first);
  }
  std::ranges::sort(ranked);
  std::vector<std::uint32_t> constants;
  for (std::size_t at = 0; at < std::min(ranked.size(), tried_constants); ++at) constants.push_back(ranked[at].second);
  return constants;
}

}  // namespace

std::vector<std::uint64_t> sizes_from_tags(std::span<const std::string> labels,
                                           const std::map<std::uint32_t, std::uint64_t>& bytes_by_tag) {
  std::unordered_set<std::uint32_t> hashes;
  for (const std::string& label : labels) hashes.insert(hash_before_suffix(label));
  std::pair<std::size_t, std::uint32_t> best;  // the tags explained, and the constant
  for (const std::uint32_t constant : likely_constants(hashes, bytes_by_tag)) {
    std::size_t explained = 0;
    for (const auto& [tag, bytes] : bytes_by_tag) {
      explained += hashes.contains(tag - constant) || hashes.contains(0U - tag - constant) ? 1 : 0;
    }
    if (explained > best.first) best = {explained, constant};
  }
  std::vector<std::uint64_t> sizes(labels.size());
  for (std::size_t at = 0; best.first > 0 && at < labels.size(); ++at) {
    const std::uint32_t hash = hash_before_suffix(labels[at]) + best.second;
    if (const auto found = bytes_by_tag.find(std::min(hash, 0U - hash)); found != bytes_by_tag.end()) {
      sizes[at] = found->second;
    }
  }
  return sizes;
}

}  // namespace linkcast::placement
