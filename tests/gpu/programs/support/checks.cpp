#include "tests/gpu/programs/support/checks.hpp"

#include <algorithm>

#include "tests/gpu/programs/support/affine.hpp"
#include "tests/gpu/programs/support/kernels.hpp"

namespace linkcast::programs {

Checksum::Checksum() {
  check(cudaMemset(total_.data(), 0, sizeof(Word)));
  check(cudaDeviceSynchronize());  // Non-blocking streams would not wait for the memset.
}

void Checksum::add(const Rows& result, const Batch& input, std::size_t rounds, cudaStream_t stream) {
  accumulate(total_.data(), result.first(input.count), stream);
  const Affine map = after_rounds(rounds);
  expected_ += map.multiplier * input.sum + map.increment * static_cast<Word>(input.count * field_words);
}

void Checksum::verify() const {
  Word total = 0;
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(&total, total_.data(), sizeof total, cudaMemcpyDeviceToHost));
  require(total == expected_, "the GPU's checksum differs from the CPU's");
}

void spot_check(const Rows& result, const Rows& input, std::size_t rounds) {
  constexpr std::size_t samples = 8;
  const Affine map = after_rounds(rounds);
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const std::size_t row = sample * (result.count - 1) / (samples - 1);
    const bool intact = std::equal(result.field(row), result.field(row) + field_words, input.field(row),
                                   [&](Word found, Word original) { return found == map(original); });
    require(intact, "a downloaded row is wrong");
  }
}

}  // namespace linkcast::programs
