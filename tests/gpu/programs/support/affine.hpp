// The arithmetic that the programs do: rounds of a linear congruential generator on every word of every field.
//
// The GPU runs the rounds one by one. The host composes them into a single map, so checking costs next to nothing.
#pragma once

#include <cstddef>

#include "tests/gpu/programs/support/table.hpp"

namespace linkcast::programs {

// x -> multiplier * x + increment, modulo 2^32.
struct Affine {
  Word multiplier = 1;
  Word increment = 0;

  __host__ __device__ Word operator()(Word word) const { return multiplier * word + increment; }
  Affine then(const Affine& next) const { return {next.multiplier * multiplier, next(increment)}; }
};

// The multiplier is odd, so words that differ never become equal.
inline constexpr Affine one_round{1'664'525, 1'013'904'223};

inline Affine after_rounds(std::size_t rounds) {
  Affine result;
  for (Affine power = one_round; rounds > 0; rounds /= 2, power = power.then(power)) {
    if (rounds % 2 == 1) result = result.then(power);
  }
  return result;
}

}  // namespace linkcast::programs
