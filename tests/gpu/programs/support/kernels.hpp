// The two kernels that all the programs share.
#pragma once

#include <cstddef>

#include "tests/gpu/programs/support/table.hpp"

namespace linkcast::programs {

struct Work {
  std::size_t rounds = 1;           // One round is bound by memory, thousands by arithmetic.
  std::size_t max_blocks = 16'384;  // Fewer blocks than multiprocessors leave part of the GPU free.
};

// Applies the rounds to every field of `in`, and writes the results to `out`, which may be the same rows.
void transform(const Rows& out, const Rows& in, Work work, cudaStream_t stream);

// Adds every word of every field to `*total`, atomically.
void accumulate(Word* total, const Rows& rows, cudaStream_t stream);

}  // namespace linkcast::programs
