#include "models/base/progress.hpp"

#include <doctest/doctest.h>

#include <stdexcept>
#include <thread>
#include <vector>

#include "models/base/parallel.hpp"

namespace linkcast {
namespace {

TEST_CASE("a watcher is told of the outermost stage, and an inner stage is one unit of it") {
  std::vector<ProgressReport> reports;
  watch_progress([&](const ProgressReport& report) { reports.push_back(report); },
                 [] {
                   ProgressStage outer("outer", 4);
                   outer.advance();
                   const ProgressStage inner("inner", 10);
                   advance_stage(5);
                   std::this_thread::sleep_for(progress_period);
                   checkpoint();
                 });
  REQUIRE(reports.size() >= 3);
  CHECK(reports.front().stage == "outer");
  CHECK(reports.front().share == 0);
  CHECK(reports.end()[-2].stage == "outer");
  CHECK(reports.end()[-2].share == (1 + 0.5) / 4);
  CHECK(reports.back().stage.empty());
}

TEST_CASE("a watcher that throws stops every thread, though its own only waits for them") {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> other_works = false;
  std::atomic<bool> called_elsewhere = false;
  const auto cancel = [&](const ProgressReport&) {
    if (std::this_thread::get_id() != caller) called_elsewhere = true;
    if (other_works) throw std::domain_error("interrupted");
  };
  const auto work = [&](std::size_t) {
    while (std::this_thread::get_id() != caller || !other_works) {
      if (std::this_thread::get_id() != caller) other_works = true;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      try {
        checkpoint();
      } catch (const std::exception&) {
        // A stage's handler of errors must not see the cancellation.
      }
    }
  };
  CHECK_THROWS_AS(watch_progress(cancel, [&] { parallel_for("working", 2, 2, work); }), std::domain_error);
  CHECK_FALSE(called_elsewhere);
  CHECK_NOTHROW(checkpoint());
}

}  // namespace
}  // namespace linkcast
