#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/base/index.hpp"

namespace linkcast::locality {

// The newest version of the footprints' format (docs/guides/block-order.md).
inline constexpr int footprints_format = 1;
inline constexpr Index most_blocks = 1 << 24;

inline constexpr std::uint64_t sector_bytes = 32;
inline constexpr unsigned sectors_in_line = 4;
inline constexpr std::uint64_t line_bytes = sectors_in_line * sector_bytes;

// A cache line that a block used.
struct Touch {
  Index line = 0;         // numbered from 0, in the order in which they first appear
  std::uint8_t read = 0;  // a bit for each sector
  std::uint8_t written = 0;
};

// The cache lines that each thread block of one launch used, and the GPU that ran it.
struct Footprints {
  std::uint64_t l2_bytes = 0;
  Index l2_partitions = 1;
  Index resident_blocks = 1;  // how many run at once
  Index sampling = 1;         // each recorded line stands for this many
  Index lines = 0;
  std::vector<Touch> touches;
  std::vector<Index> starts{0};  // of each block in `touches`, and then the end

  Index blocks() const { return static_cast<Index>(starts.size() - 1); }
  // In the order in which the block first used them.
  std::span<const Touch> of(Index block) const {
    return std::span(touches).subspan(starts[block], starts[block + 1] - starts[block]);
  }
  // How many recorded lines one partition of the L2 holds.
  Index lines_in_partition() const;
};

// The blocks' numbers, in the order in which they start.
using BlockOrder = std::vector<Index>;

// These throw InputError.
Footprints read_footprints(const std::string& path);
BlockOrder read_order(const std::string& path, Index blocks);

std::string order_text(const BlockOrder& order);

}  // namespace linkcast::locality
