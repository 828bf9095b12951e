#include "tests/gpu/programs/support/inputs.hpp"

namespace linkcast::programs {
namespace {

constexpr std::size_t distinct_batches = 61;  // Prime, so that no ring of buffers falls in step with it.

Word scramble(std::size_t key) { return churn(static_cast<Word>(key), 3); }

}  // namespace

Source::Source(Memory memory, std::size_t max_rows, std::size_t pitch)
    : table_(memory, max_rows + distinct_batches, pitch), sum_before_row_{0} {
  Word sum = 0;
  for (std::size_t row = 0; row < table_.count; ++row) {
    for (std::size_t word = 0; word < field_words; ++word) {
      table_.field(row)[word] = scramble(row * field_words + word);
      sum += table_.field(row)[word];
    }
    sum_before_row_.push_back(sum);
  }
}

Batch Source::batch(std::size_t index, std::size_t rows) const {
  const std::size_t start = index % distinct_batches;
  return {table_.slice(start, rows), sum_before_row_[start + rows] - sum_before_row_[start]};
}

Word churn(Word seed, std::size_t hashes) {
  for (std::size_t done = 0; done < hashes; ++done) seed = (seed ^ (seed >> 15)) * 0x2c1b3c6dU + 0x9e3779b9U;
  return seed;
}

Batch decode(const Rows& staging, std::size_t index, std::size_t hashes_per_row) {
  Batch batch{staging};
  Word state = scramble(index);
  for (std::size_t row = 0; row < staging.count; ++row) {
    state = churn(state, hashes_per_row);
    *staging.field(row) = state;
    batch.sum += state;
  }
  return batch;
}

std::size_t pick(std::size_t key, std::size_t low, std::size_t high) {
  return low + (scramble(key) >> 8) % (high - low + 1);
}

}  // namespace linkcast::programs
