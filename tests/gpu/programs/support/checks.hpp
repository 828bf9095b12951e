// How the programs check their results. A failed check ends the program with status 1.
#pragma once

#include <cstddef>

#include "tests/gpu/programs/support/inputs.hpp"
#include "tests/gpu/programs/support/table.hpp"

namespace linkcast::programs {

// Sums results on the GPU, and on the host what they should come to. Any stream may add to it, but only one thread.
class Checksum {
 public:
  Checksum();

  // When `stream` gets here, `result` should start with the rows of `input` after `rounds`.
  void add(const Rows& result, const Batch& input, std::size_t rounds, cudaStream_t stream);
  void verify() const;

 private:
  Buffer<Word> total_{Memory::device, 1};
  Word expected_ = 0;
};

// Compares a few rows of a download, the first and last among them, with the rows of `input` after `rounds`. Reading
// them all would take longer than the copy did.
void spot_check(const Rows& result, const Rows& input, std::size_t rounds);

}  // namespace linkcast::programs
