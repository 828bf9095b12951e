#pragma once

#include <limits>

#include "models/system.hpp"

namespace linkcast::models {

enum class CachePolicy : std::uint8_t { lru, never_evict };
inline constexpr std::array cache_policies{CachePolicy::lru, CachePolicy::never_evict};
std::string_view to_string(CachePolicy policy);

// The share of reads that a cache holding `share` of the data set serves, when each epoch reads every item once in a
// fresh random order. One that never evicts serves `share`. LRU keeps an item if fewer others than it holds are read
// between two of its turns: with a and b the parts of the two epochs in between, if a + b - ab < share. That has the
// probability share + (1 - share) ln(1 - share).
double hit_rate(CachePolicy policy, double share);

// Batches on order from each worker: the default of PyTorch's DataLoader, and what double buffering gives.
inline constexpr std::size_t usual_prefetch = 2;

// No GPU has more cores to feed it: a DGX B200 has 14 for each, or 28 with hyperthreads.
inline constexpr std::size_t most_workers = 32;

// What one batch takes with a core and the storage to itself.
struct BatchWork {
  Duration fetch{};
  Duration preparation{};
  Duration pinning{};
  // The share of the fetch and preparation that falls inside the window. The first batches were begun before it.
  double left = 1;
  // Of an epoch's first batch, and the window's: no worker begins until this long after it is asked for.
  std::optional<Duration> start_up;
};

struct LoaderSetup {
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  std::size_t workers = 1;  // with none, the consumer makes each batch when it needs it
  std::size_t prefetch = usual_prefetch;
  double cores = unlimited;
  double storage_streams = unlimited;  // reads that the storage serves at full speed at once

  std::size_t depth() const { return workers * prefetch; }
};

}  // namespace linkcast::models
