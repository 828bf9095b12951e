// Captures that say who ended each wait. Times in comments are milliseconds.

#include "sim/analysis/analysis.hpp"
#include "tests/sim/support/dice.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::infer {
namespace {

// Helpers take turns at making items, and each has `depth` on order. Thread 1 uploads an item and computes on it.
struct Prefetching {
  int steps = 100;
  int helpers = 1;
  int depth = 2;
  Nanoseconds making = 6ms;
  Nanoseconds upload = 2ms;
  Nanoseconds kernel = 10us;

  Script script(int link_slowdown = 1) const {
    Script script({.link_slowdown = link_slowdown, .records_waits = true});
    std::vector<Script::Signal> made;
    const auto order = [&] {
      const Script::Signal ordered = script.signal();
      script.on_thread(10 + made.size() % helpers);
      script.await(ordered);
      script.work(making);
      made.push_back(script.signal());
      script.on_thread(1);
    };
    script.sync_device();
    for (int item = 0; item < helpers * depth; ++item) order();
    for (int step = 0; step < steps; ++step) {
      script.await(made[step]);
      order();
      script.upload(compute, upload);
      script.kernel(compute, kernel);
      script.sync_stream(compute);
    }
    return script;
  }
};

TEST_CASE("a helper that sets the pace absorbs a slower link, and a faster one gains nothing") {
  const Script script = Prefetching{}.script();
  CHECK(ms_at(2, script) == about(100 * 6 + 1));
  CHECK(ms_at(0.5, script) == about(100 * 6 + 4));
  CHECK(ms_at(0.2, script) == about(6 + 100 * 10));
}

TEST_CASE("a faster link cannot outrun a helper that always kept up") {
  const predict::Prediction fast = Prefetching{}.script(5).predict(bandwidth(5));
  CHECK(ms(fast.predicted) == pace(100 * 6 + 2));
  // That the program needs the helper's results is inferred.
  CHECK(ms(fast.low) <= about(6 + 100 * 2));
  CHECK(ms(fast.replayed) == about(ms(fast.measured)));
  CHECK(ms_at(5, Prefetching{.helpers = 4, .making = 24ms}.script(5)) ==
        doctest::Approx(25 * 24 + 4 * 2).epsilon(0.05));
}

TEST_CASE("with random helpers, a prediction matches a rerun on the other link") {
  for (std::uint32_t seed = 0; seed < seeds(20); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Prefetching run{.steps = 200,
                          .helpers = static_cast<int>(dice.between(1, 4)),
                          .depth = static_cast<int>(dice.between(2, 3)),
                          .making = dice.between(1, 20) * 1ms,
                          .upload = dice.between(500, 3000) * 1us,
                          .kernel = dice.between(100, 3000) * 1us};
    const predict::Prediction slowed = run.script().predict(bandwidth(0.25));
    const predict::Prediction sped_up = run.script(4).predict(bandwidth(4));
    CHECK(ms(slowed.predicted) == pace(ms(sped_up.measured)));
    CHECK(ms(sped_up.predicted) == doctest::Approx(ms(slowed.measured)).epsilon(0.04));
  }
}

// As FSDP with offloading: the autograd thread uploads, and the main thread waits for it and then computes on the CPU.
Script offloaded_training(Script::Setup setup) {
  Script script(setup);
  for (int step = 0; step < 5; ++step) {
    script.on_thread(1);
    script.blocking_upload(10ms);
    const Script::Signal forward = script.signal();
    script.on_thread(2);
    script.await(forward);
    for (int layer = 0; layer < 4; ++layer) script.blocking_upload(5ms);
    const Script::Signal backward = script.signal();
    script.on_thread(1);
    script.await(backward);
    script.work(25ms);
  }
  script.sync_device();
  return script;
}

TEST_CASE("a wait for a thread that depends on the GPU has no pace of its own, even with work after it") {
  for (const Script::Setup setup :
       {Script::Setup{.records_waits = true}, Script::Setup{}, Script::Setup{.profiler = traces::Profiler::pytorch}}) {
    CAPTURE(setup.profiler);
    CAPTURE(setup.records_waits);
    const Script script = offloaded_training(setup);
    CHECK(ms_at(4, script) == about(5 * (30 / 4.0 + 25)));
    CHECK(ms_at(0.5, script) == about(5 * (60 + 25)));
    const traces::Trace trace = script.trace();
    CHECK(analysis::analyze(trace, program::default_window(trace), Script::system()).verdict.bound_by ==
          analysis::Bottleneck::link);
  }
}

TEST_CASE("work that passes through a thread without CUDA calls keeps its cause") {
  Script script({.records_waits = true});
  for (int step = 0; step < 10; ++step) {
    script.download(downloads, 4ms);
    script.sync_stream(downloads);
    const Script::Signal downloaded = script.signal();
    script.on_thread(2);
    script.await(downloaded);
    script.work(3ms);
    const Script::Signal updated = script.signal();
    script.on_thread(1);
    script.work(1ms);
    script.await(updated);
  }
  script.sync_device();
  CHECK(ms_at(4, script) == about(10 * (1 + 3)));
  CHECK(ms_at(0.5, script) == about(10 * (8 + 3)));
}

TEST_CASE("a wait for a host function follows the copy before it") {
  // As in the driver, the call wakes thread 2, which the GPU's interrupt wakes again, and thread 3 runs the callback.
  Script script({.records_waits = true});
  for (std::uint64_t step = 0; step < 10; ++step) {
    script.on_thread(1);
    const Nanoseconds copied = script.now() + 4ms + 2us;
    script.download(downloads, 4ms);
    const Script::Signal queued{script.now() + 1us, 1000 + step};
    script.records().push_back({.body = traces::WakeRecord{1, {queued.time, queued.time}, queued.object}});
    script.host_function(downloads, 0ns);
    script.on_thread(2);
    script.await(queued);
    script.await({copied, 2000 + step});
    const Script::Signal runnable = script.signal();
    script.on_thread(3);
    script.await(runnable);
    const Script::Signal done = script.signal();
    script.on_thread(1);
    script.await(done);
    script.work(2ms);
  }
  script.sync_device();
  CHECK(ms_at(4, script) == pace(10 * (1 + 2)));
  CHECK(ms_at(0.5, script) == pace(10 * (8 + 2)));
}

TEST_CASE("a wait that nothing in the program ended is work, and the range allows that it has a pace of its own") {
  Script script({.records_waits = true});
  script.sync_device();
  const Nanoseconds start = script.now();
  for (std::uint64_t request = 1; request <= 10; ++request) {
    script.await({start + request * 20ms, 1000 + request});
    script.blocking_upload(4ms);
  }
  const predict::Prediction prediction = script.predict(bandwidth(0.5));
  CHECK(ms(prediction.predicted) == about(20 + 9 * 16 + 10 * 8));
  CHECK(ms(prediction.low) <= about(10 * 20 + 8));
}

TEST_CASE("a request that arrives in many reads takes as long as one that arrives in one") {
  for (const int reads : {1, 16}) {
    CAPTURE(reads);
    Script script({.records_waits = true});
    script.sync_device();
    for (int request = 0; request < 10; ++request) {
      for (int read = 0; read < reads; ++read) script.await({script.now() + 16ms / reads, 1000});
      script.blocking_upload(4ms);
    }
    CHECK(ms_at(2, script) == about(10 * (16 + 2)));
  }
}

TEST_CASE("the range allows that a thread without recorded waits was polling for another") {
  Script script({.records_waits = true});
  script.sync_device();
  for (int step = 0; step < 20; ++step) {
    const Nanoseconds ordered = script.now();
    script.on_thread(2);
    script.work(ordered - script.now());
    script.blocking_upload(8ms + step * 100us);
    const Nanoseconds uploaded = script.now();
    script.on_thread(1);
    script.work(uploaded - script.now() + 20us);
    script.kernel(compute, 2ms);
    script.sync_stream(compute);
  }
  CHECK(ms(script.predict(bandwidth(4)).low) <= about(20 * (8.95 / 4 + 2)));
}

TEST_CASE("a rank that waits on the host for another rank follows it") {
  Script script({.records_waits = true});
  // Rank r is process r and thread r + 1.
  const auto on_rank = [&](std::uint32_t rank, const auto& act) {
    const std::size_t first = script.records().size();
    script.on_thread(rank + 1);
    act();
    for (traces::Record& record : std::span(script.records()).subspan(first)) record.process = rank;
  };
  on_rank(1, [&] { script.records().push_back(script.records().front()); });
  std::vector<Script::Signal> signals;
  for (std::uint32_t turn = 0; turn < 20; ++turn) {
    on_rank(turn % 2, [&] {
      if (turn > 0) script.await(signals.back());
      script.blocking_upload(4ms);
      signals.push_back(script.signal());
    });
  }
  for (const std::uint32_t rank : {0U, 1U}) {
    on_rank(rank, [&] {
      script.records().push_back({.body = traces::RankRecord{rank, 2}});
      script.await(signals.back());
      script.kernel(rank == 0 ? compute : spare, 100us);
      for (traces::Record& record : std::span(script.records()).last(2)) {
        if (std::holds_alternative<traces::OpRecord>(record.body)) record.name = "ncclDevKernel_AllReduce_Sum_f32";
      }
    });
  }
  REQUIRE(script.trace().exchanges.size() == 1);
  CHECK(ms_at(4, script) == pace(20));
}

Script staging_like_cupy(bool recorded) {
  Script script({.records_waits = recorded});
  script.sync_device();
  for (int chunk = 0; chunk < 10; ++chunk) {
    script.staged_upload(compute, 6ms, 2ms);
    script.kernel(compute, 1ms);
    script.sync_stream(compute);
  }
  return script;
}

TEST_CASE("pinning spares a library's copy into its own pinned buffer, and a faster link does not") {
  const Script script = staging_like_cupy(true);
  CHECK(ms(script.predict({.pinned = true}).predicted) == about(10 * (2 + 1)));
  CHECK(ms_at(2, script) == about(10 * (6 + 1 + 1)));
  const traces::Trace trace = script.trace();
  const analysis::Analysis analysis = analysis::analyze(trace, program::default_window(trace), Script::system());
  CHECK(ms(analysis.path.by_cause[analysis::PathCause::staging]) == about(10 * 6));
  CHECK(analysis.copies.front().memory == traces::HostMemory::pageable);
}

TEST_CASE("pinning spares the refill of the host's caches after each staged copy") {
  const auto pinned = [](Nanoseconds upload, Nanoseconds work) {
    Script script({.records_waits = true});
    for (int chunk = 0; chunk < 10; ++chunk) {
      script.blocking_upload(upload, traces::HostMemory::pageable);
      script.work(work);
    }
    script.sync_device();
    return script.predict({.pinned = true});
  };
  CHECK(ms(pinned(8ms, 8ms).predicted) == about(10 * (4 + 8 - 0.2)));
  CHECK(reach(pinned(8ms, 8ms), "cold_caches").low == about(10 * (4 + 8 - 0.8)));
  CHECK(ms(pinned(8ms, 500us).predicted) == about(10 * (4 + 0.4)));
}

TEST_CASE("where staging was not recorded, the range of pinning spans it and real preparation") {
  const predict::Prediction prediction = staging_like_cupy(false).predict({.pinned = true});
  CHECK(ms(prediction.predicted) == about(10 * (6 + 2 + 1)));
  CHECK(ms(prediction.low) <= about(10 * (2 + 1)));
}

}  // namespace
}  // namespace linkcast::infer
