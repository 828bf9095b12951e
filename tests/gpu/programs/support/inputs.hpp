// Where the programs' data and their host work come from. Everything here is the same in every run.
#pragma once

#include <cstddef>
#include <vector>

#include "tests/gpu/programs/support/table.hpp"

namespace linkcast::programs {

// Rows on the host, with the wrapping sum of their fields.
struct Batch : Rows {
  Word sum = 0;
};

// Random rows that are made once, before the timed range.
class Source {
 public:
  Source(Memory memory, std::size_t max_rows, std::size_t pitch);

  // Nearby indices give different data, so a buffer that is read too early or overwritten too soon fails the check.
  Batch batch(std::size_t index, std::size_t rows) const;

 private:
  Table table_;
  std::vector<Word> sum_before_row_;
};

// CPU work: a chain of hashes, of about 2 ns each, that the processor cannot overlap.
Word churn(Word seed, std::size_t hashes);

// CPU work that makes a batch. It writes one word of each field of `staging`; the others must be zero.
Batch decode(const Rows& staging, std::size_t index, std::size_t hashes_per_row);

// A number from `low` to `high` that depends only on `key`.
std::size_t pick(std::size_t key, std::size_t low, std::size_t high);

}  // namespace linkcast::programs
