#include "sim/locality/l2_cache.hpp"

#include <algorithm>
#include <bit>
#include <queue>
#include <random>

namespace linkcast::locality {
namespace {

// An LRU cache of lines: a ring, in which the entry after the last line is the head.
class L2Partition {
 public:
  L2Partition(Index lines, Index capacity) : entries_(lines + 1), head_(lines), room_(capacity) {
    entries_[head_] = {head_, head_};
  }

  // Makes the line the newest, with `sectors` valid. Returns those that it lacked.
  unsigned use(Index line, unsigned sectors) {
    Entry& entry = entries_[line];
    if (entry.newer != none) {
      unlink(line);
    } else if (room_ > 0) {
      --room_;
    } else {
      const Index oldest = entries_[head_].newer;
      unlink(oldest);
      entries_[oldest] = {};
    }
    const unsigned missing = sectors & ~entry.sectors;
    entry = {entries_[head_].older, head_, entry.sectors | sectors};
    entries_[entry.older].newer = entries_[head_].older = line;
    return missing;
  }

 private:
  struct Entry {
    Index older = none;
    Index newer = none;
    unsigned sectors = 0;
  };

  void unlink(Index line) {
    const Entry& entry = entries_[line];
    entries_[entry.older].newer = entry.newer;
    entries_[entry.newer].older = entry.older;
  }

  std::vector<Entry> entries_;
  Index head_;
  Index room_;
};

// Blocks that do the same work differ in time by up to this share, so those of a wave drift apart. It is fitted to
// the DRAM traffic of a tiled matrix product in four orders on an H100 (tests/fixtures/locality).
constexpr double block_time_spread = 0.07;

struct LineAccess {
  double time = 0;  // in blocks' run times
  Index touch = 0;
  Index partition = 0;
};

std::vector<LineAccess> accesses_in_time(const Footprints& footprints, const BlockOrder& order) {
  std::minstd_rand random;
  std::priority_queue slots(std::greater<>{},
                            std::vector<double>(std::min(footprints.resident_blocks, footprints.blocks())));
  std::vector<LineAccess> accesses;
  accesses.reserve(footprints.touches.size());
  for (const Index block : order) {
    const auto partition = static_cast<Index>(random() % footprints.l2_partitions);
    const double length = 1 + block_time_spread * (2 * static_cast<double>(random()) / std::minstd_rand::max() - 1);
    const double start = slots.top();
    slots.pop();
    slots.push(start + length);
    const auto count = static_cast<Index>(footprints.of(block).size());
    for (Index at = 0; at < count; ++at) {
      accesses.push_back({start + length * (at + 0.5) / count, footprints.starts[block] + at, partition});
    }
  }
  std::ranges::stable_sort(accesses, {}, &LineAccess::time);
  return accesses;
}

std::uint64_t to_bytes(const Footprints& footprints, std::uint64_t sectors) {
  return sectors * sector_bytes * footprints.sampling;
}

}  // namespace

std::uint64_t bytes_read(const Footprints& footprints, const BlockOrder& order) {
  std::mt19937 random;
  std::vector<Index> homes(footprints.lines);
  for (Index& home : homes) home = static_cast<Index>(random() % footprints.l2_partitions);
  std::vector<L2Partition> partitions(footprints.l2_partitions, {footprints.lines, footprints.lines_in_partition()});
  std::uint64_t sectors = 0;
  for (const LineAccess& access : accesses_in_time(footprints, order)) {
    const Touch& touch = footprints.touches[access.touch];
    unsigned missing = partitions[access.partition].use(touch.line, touch.read | touch.written);
    if (const Index home = homes[touch.line]; home != access.partition && (missing | touch.written) != 0) {
      missing = partitions[home].use(touch.line, missing | touch.written);
    }
    sectors += std::popcount(missing & touch.read);
  }
  return to_bytes(footprints, sectors);
}

std::uint64_t least_bytes_read(const Footprints& footprints) {
  std::vector<std::uint8_t> read(footprints.lines);
  for (const Touch& touch : footprints.touches) read[touch.line] |= touch.read;
  std::uint64_t sectors = 0;
  for (const std::uint8_t line : read) sectors += std::popcount(line);
  return to_bytes(footprints, sectors);
}

std::uint64_t most_bytes_read(const Footprints& footprints) {
  std::uint64_t sectors = 0;
  for (const Touch& touch : footprints.touches) sectors += std::popcount(touch.read);
  return to_bytes(footprints, sectors);
}

}  // namespace linkcast::locality
