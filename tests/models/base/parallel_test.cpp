#include "models/base/parallel.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace linkcast {
namespace {

TEST_CASE("nested parallel loops do all their work on no more threads than the outer one allows") {
  for (const std::size_t limit : {1, 2, 6}) {
    std::atomic<std::size_t> running = 0;
    std::atomic<std::size_t> done = 0;
    std::atomic<bool> too_many = false;
    parallel_for(3, limit, {}, [&](std::size_t) {
      parallel_for(8, 8, {}, [&](std::size_t) {
        if (++running > limit) too_many = true;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        --running;
        ++done;
      });
    });
    CHECK(done == 3 * 8);
    CHECK_FALSE(too_many);
  }
}

TEST_CASE("an inner loop takes over the threads that the outer one has finished with") {
  constexpr std::size_t threads = 3;
  std::atomic<std::size_t> running = 0;
  std::atomic<bool> all_met = false;
  parallel_for(threads, threads, {}, [&](std::size_t outer) {
    if (outer > 0) return;
    parallel_for(10'000, threads, {}, [&](std::size_t) {
      if (++running == threads) all_met = true;
      if (!all_met) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      --running;
    });
  });
  CHECK(all_met);
}

}  // namespace
}  // namespace linkcast
