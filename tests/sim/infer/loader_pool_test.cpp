// Loaders that work in threads, and what only looks like one.

#include "models/base/rounding.hpp"
#include "sim/infer/workers.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::infer {
namespace {

// Threads of the program share the 60 ms of each batch, and keep two batches ready. A step takes 1 ms and its kernel.
struct PoolRun {
  static constexpr int warm_up = 8;
  static constexpr int steps = 100;

  int threads = 2;
  Nanoseconds kernel = 4ms;
  Nanoseconds dequeue = 10us;
  bool makes_calls = false;  // one of them, as each batch is done

  Script script() const {
    Script script;
    const Nanoseconds each = Nanoseconds(60ms) / threads;
    std::vector<Nanoseconds> ready;
    const auto order = [&] { ready.push_back(std::max(script.now(), ready.empty() ? 0ns : ready.back()) + each); };
    order();
    order();
    Nanoseconds start{};
    for (int batch = 0; batch < warm_up + steps; ++batch) {
      if (makes_calls) {
        script.on_thread(100);
        script.sleep_until(ready[batch] - 5us);
        script.query(0);
        script.on_thread(1);
      }
      const Nanoseconds asked = script.now();
      if (batch == warm_up) start = asked;
      script.block_until(ready[batch], traces::ThreadState::waiting);
      if (dequeue > 100us)
        script.records().push_back({.body = traces::ThreadSampleRecord{1, script.now(), traces::ThreadState::running}});
      script.work(dequeue);
      script.range("next_batch", asked);
      order();
      script.upload(compute, 1ms);
      script.kernel(compute, kernel);
      script.sync_stream(compute);
    }
    script.range("timed", start);
    for (int thread = 0; thread < threads; ++thread) {
      for (const Nanoseconds end : ready) {
        script.records().push_back(
            {.body = traces::BurstRecord{.thread = 100U + thread, .time = {end - each, end}, .work = each}});
      }
    }
    return script;
  }

  double step_ms(const what_if::LoaderChange& change) const {
    return ms(script().predict_range("timed", {.loader = change}).predicted) / steps;
  }
};

TEST_CASE("threads of the program that make its batches are its workers") {
  CHECK(PoolRun{}.step_ms({.workers = 3}) == pace(60.0 / 3));
  CHECK(PoolRun{}.step_ms({.workers = 24}) == pace(5));
  CHECK(PoolRun{}.step_ms({.workers = 24, .cores = 4}) == pace(60.0 / 4));
  CHECK(PoolRun{}.step_ms({.preparation_speed = 2}) == pace(30.0 / 2));
  CHECK(PoolRun{.threads = 20}.step_ms({.workers = 4}) == pace(60.0 / 4));
}

TEST_CASE("a loader's own CUDA calls do not hold a run to the recorded pace") {
  CHECK(PoolRun{.makes_calls = true}.step_ms({.workers = 24}) == pace(5));
}

TEST_CASE("a slow hand-over from threads that keep up is not the making of a batch") {
  const PoolRun fed{.threads = 4, .kernel = 28ms, .dequeue = 1ms};
  CHECK(fed.step_ms({.workers = 8}) == pace(1 + 1 + 28));
  CHECK(fed.step_ms({.workers = 1}) == pace(60));
  CHECK(PoolRun{.threads = 8, .kernel = 8ms, .dequeue = 3ms}.step_ms({.workers = 1}) == pace(60));
}

TEST_CASE("some of a pool's threads fetch while others prepare") {
  CHECK(PoolRun{}.step_ms({.workers = 8, .cores = 2, .storage_streams = 2, .recorded_fetch_share = 0.5}) ==
        pace(30.0 / 2));
}

// Busy for `share` of each 100 ms.
void add_bystander(Script& script, std::uint32_t process, double share) {
  for (Nanoseconds start = 1s; start < script.now(); start += 100ms) {
    const Nanoseconds work = scaled(100ms, share);
    script.records().push_back(
        {.process = process, .body = traces::BurstRecord{.thread = 300, .time = {start, start + work}, .work = work}});
  }
}

TEST_CASE("a child process that hardly works does not displace a pool") {
  Script script = PoolRun{.threads = 4, .kernel = 28ms}.script();
  add_bystander(script, 2, 0.01);
  CHECK(ms(script.predict_range("timed", {.loader = {.workers = 1}}).predicted) / PoolRun::steps == pace(60));
}

TEST_CASE("the range allows that a pool has more threads than run at once") {
  Script script = PoolRun{}.script();
  for (traces::Record record : std::vector(script.records())) {
    auto* burst = std::get_if<traces::BurstRecord>(&record.body);
    if (burst == nullptr) continue;
    burst->thread += 2;
    script.records().push_back(record);
  }
  for (traces::Record& record : script.records()) {
    if (auto* burst = std::get_if<traces::BurstRecord>(&record.body)) burst->work /= 2;
  }
  CHECK(ms(script.predict_range("timed", {.loader = {.workers = 3}}).low) / PoolRun::steps <= pace(60.0 / 3));
}

// The program makes each batch in 1 ms of a step of 30, with the help of `team` threads.
Script making_its_own(int team) {
  Script script;
  for (int step = 0; step < 100; ++step) {
    const Interval making{script.now(), script.now() + 1ms};
    script.records().push_back({.body = traces::ThreadSampleRecord{1, making.start, traces::ThreadState::running}});
    script.sleep_until(making.end);
    script.range("next_batch", making.start);
    for (int thread = 0; thread < team; ++thread) {
      script.records().push_back({.body = traces::BurstRecord{.thread = 100U + thread, .time = making, .work = 1ms}});
    }
    script.upload(compute, 1ms);
    script.kernel(compute, 28ms);
    script.sync_stream(compute);
  }
  return script;
}

TEST_CASE("neither a fork-join team nor a busy bystander is a pool") {
  const what_if::WhatIf slower{.loader = {.preparation_speed = 0.1}};
  CHECK(ms(making_its_own(15).predict(slower).predicted) / 100 == pace(10 + 29));
  Script script = making_its_own(0);
  add_bystander(script, 0, 0.15);
  CHECK(ms(script.predict(slower).predicted) / 100 == pace(10 + 29));
}

// Thread 300, for as long as the script runs.
void add_uploader(Script& script, Nanoseconds upload, double busy_share) {
  add_bystander(script, 0, busy_share);
  const Nanoseconds end = script.now();
  script.on_thread(300);
  while (script.now() < end) {
    script.upload(uploads, upload);
    script.work(30ms);
  }
}

TEST_CASE("a loader whose own threads upload is not taken for the program's work") {
  Script script = making_its_own(0);
  add_uploader(script, 2ms, 0.01);
  CHECK_THROWS_WITH(script.predict({.loader = {.workers = 4}}), doctest::Contains("a decoder on the GPU"));
}

TEST_CASE("a pool is the loader unless busier threads upload the batches") {
  const auto with_uploader = [](Nanoseconds upload, double busy_share) {
    Script script = PoolRun{.kernel = 99ms}.script();  // whose threads work for 60% of the time
    add_uploader(script, upload, busy_share);
    return script.predict_range("timed", {.loader = {.workers = 4}});
  };
  CHECK_THROWS_WITH(with_uploader(2ms, 0.8), doctest::Contains("a decoder on the GPU"));
  CHECK(with_uploader(2ms, 0.1).speedup() == pace(1));
  CHECK(with_uploader(10us, 0.8).speedup() == pace(1));
}

TEST_CASE("a launcher is no worker, even if the program has a thread without an id") {
  const auto workers_with = [](std::uint64_t other_process_id) {
    traces::Trace trace = PoolRun().script().trace();
    for (traces::Thread& thread : trace.threads) thread.id += 1000;
    const program::Window window = program::default_window(trace);
    const std::uint32_t own = trace.threads.front().process;
    trace.threads.push_back({.process = own, .id = 0});
    trace.threads.push_back(
        {.process = own + 1, .id = other_process_id, .bursts = {{.time = window.host, .work = 1s}}});
    return find_worker_processes(program::Program(trace, window)).size();
  };
  CHECK(workers_with(900) == 0);
  CHECK(workers_with(2000) == 1);
}

}  // namespace
}  // namespace linkcast::infer
