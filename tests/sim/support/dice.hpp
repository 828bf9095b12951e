#pragma once

#include <cstdint>
#include <random>

namespace linkcast {

#ifdef LINKCAST_SANITIZED
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

// How many seeds a property test tries. The sanitizers make each 15 times as slow, and need only a few to reach the
// code.
constexpr std::uint32_t seeds(std::uint32_t usual) { return is_sanitized ? (usual + 7) / 8 : usual; }

// Seeded randomness that is the same with every standard library, which the standard's distributions are not.
class Dice {
 public:
  explicit Dice(std::uint32_t seed) : generator_(seed) {}

  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(generator_() % limit); }
  std::uint32_t between(std::uint32_t least, std::uint32_t most) { return least + below(most - least + 1); }
  bool one_in(std::uint32_t times) { return below(times) == 0; }

 private:
  std::mt19937 generator_;
};

}  // namespace linkcast
