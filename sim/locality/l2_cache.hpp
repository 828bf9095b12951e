#pragma once

#include "sim/locality/footprints.hpp"

// What a launch reads from the GPU's memory.
//
// Blocks start in their order, as many at a time as are resident. Each takes about equally long, and uses its lines at
// an even pace. Each partition of the L2 is an LRU cache. A line has its home in one partition, and a block on the
// other side keeps a copy in its own, so a line that many blocks use takes room in all partitions. Sampling the lines
// by a hash, with a cache that is as many times smaller, keeps the miss rate (Waldspurger et al., SHARDS, FAST 2015).

namespace linkcast::locality {

std::uint64_t bytes_read(const Footprints& footprints, const BlockOrder& order);

// With each sector read once: no order does better.
std::uint64_t least_bytes_read(const Footprints& footprints);

// With nothing shared between blocks. That is the case in host memory, which an H100's L2 does not cache.
std::uint64_t most_bytes_read(const Footprints& footprints);

}  // namespace linkcast::locality
