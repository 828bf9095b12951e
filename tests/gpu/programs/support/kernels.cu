#include "tests/gpu/programs/support/kernels.hpp"

#include <cub/block/block_reduce.cuh>

#include <algorithm>

#include "tests/gpu/programs/support/affine.hpp"

namespace linkcast::programs {
namespace {

// A block works on one field at a time, with a thread for each word.
constexpr unsigned block_threads = field_words;

// The round is an argument because the compiler would fold a constant one, and the work with it.
__global__ void transform_kernel(Rows out, Rows in, Affine round, unsigned rounds) {
  for (std::size_t row = blockIdx.x; row < in.count; row += gridDim.x) {
    Word word = in.field(row)[threadIdx.x];
#pragma unroll 16
    for (unsigned done = 0; done < rounds; ++done) word = round(word);
    out.field(row)[threadIdx.x] = word;
  }
}

__global__ void accumulate_kernel(Word* total, Rows rows) {
  using Reduce = cub::BlockReduce<Word, block_threads>;
  __shared__ Reduce::TempStorage storage;
  Word sum = 0;
  for (std::size_t row = blockIdx.x; row < rows.count; row += gridDim.x) sum += rows.field(row)[threadIdx.x];
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

unsigned blocks_for(const Rows& rows, std::size_t max_blocks) {
  return static_cast<unsigned>(std::min(rows.count, max_blocks));
}

}  // namespace

void transform(const Rows& out, const Rows& in, Work work, cudaStream_t stream) {
  const unsigned blocks = blocks_for(in, work.max_blocks);
  const auto rounds = static_cast<unsigned>(work.rounds);
  transform_kernel<<<blocks, block_threads, 0, stream>>>(out.first(in.count), in, one_round, rounds);
  check(cudaGetLastError());
}

void accumulate(Word* total, const Rows& rows, cudaStream_t stream) {
  constexpr std::size_t max_blocks = 1'024;  // Each block ends with an atomic on the same word.
  accumulate_kernel<<<blocks_for(rows, max_blocks), block_threads, 0, stream>>>(total, rows);
  check(cudaGetLastError());
}

}  // namespace linkcast::programs
