#include "models/base/pipeline.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <latch>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "models/base/parallel.hpp"

namespace linkcast {

TEST_CASE("a pipeline finishes its items in order, on any number of threads") {
  std::vector<std::size_t> expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  for (const std::size_t threads : {1, 2, 9}) {
    std::vector<std::size_t> finished;
    run_pipeline(expected.size(), threads, [&](std::size_t index, std::size_t /*worker*/, const Turn& turn) {
      turn.wait();
      finished.push_back(index);
    });
    CHECK(finished == expected);
  }
}

TEST_CASE("a pipeline fails with its first failing item, after all earlier ones and before any later one") {
  for (const std::size_t threads : {1, 2, 9}) {
    std::size_t finished = 0;
    const auto work = [&](std::size_t index, std::size_t /*worker*/, const Turn& turn) {
      if (index == 20 || index == 22) throw std::runtime_error(std::to_string(index));
      turn.wait();
      ++finished;
    };
    CHECK_THROWS_WITH(run_pipeline(100, threads, work), "20");
    CHECK(finished == 20);
  }
}

TEST_CASE("a pipeline with few items leaves its other threads to the loops inside it") {
  std::latch both(2);  // never opens if the inner loop has one thread
  int finished = 0;
  run_pipeline(1, 2, [&](std::size_t /*index*/, std::size_t /*worker*/, const Turn& /*turn*/) {
    parallel_for(2, 2, {}, [&](std::size_t /*index*/) { both.arrive_and_wait(); });
    ++finished;
  });
  CHECK(finished == 1);
}

TEST_CASE("blocks cover each row once") {
  for (const std::size_t rows : {0, 1, 32'768, 100'001}) {
    std::vector<int> visits(rows);
    for_each_row(rows, [&](std::size_t row) { ++visits[row]; });
    CHECK(std::ranges::count(visits, 1) == std::ssize(visits));
  }
}

}  // namespace linkcast
