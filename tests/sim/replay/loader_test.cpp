#include <numeric>
#include <random>

#include "models/base/rounding.hpp"
#include "sim/analysis/data_stalls.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::replay {
namespace {

// The time for each batch in the long run, for a consumer that spends `step` on it.
double pace_ms(const models::LoaderSetup& setup, const std::vector<models::BatchWork>& pattern, Duration step = {}) {
  constexpr int count = 2000;
  Script script({.profiler = traces::Profiler::pytorch});
  std::vector<models::BatchWork> batches;
  for (int batch = 0; batch < count; ++batch) {
    batches.push_back(pattern[batch % pattern.size()]);
    const Nanoseconds asked = script.now();
    script.work(1us);
    script.range("next_batch", asked);
    script.kernel(compute, rounded(step) + 1us);
    script.sync_stream(compute);
  }
  batches.front().start_up = Duration(0);
  const traces::Trace trace = script.trace();
  const Recording recording(trace, program::default_window(trace), Script::system());
  const std::span asked_for = std::span(batches).first(recording.loader.asks.size());
  return ms(Replayer(recording, infer::Hypothesis::likely, infer::schedule_batches(setup, asked_for)).control()) /
         count;
}

TEST_CASE("a loader runs at the pace of its slowest stage") {
  const std::vector<models::BatchWork> batch{{.fetch = 16ms, .preparation = 24ms, .pinning = 1ms}};
  CHECK(pace_ms({.workers = 4}, batch) == pace(40.0 / 4));
  CHECK(pace_ms({.workers = 4}, batch, 15ms) == pace(15));
  CHECK(pace_ms({.workers = 16, .cores = 2}, batch) == pace(24.0 / 2));
  CHECK(pace_ms({.workers = 16, .storage_streams = 2}, batch) == pace(16.0 / 2));
  CHECK(pace_ms({.workers = 80}, batch) == doctest::Approx(1).epsilon(0.03));
  CHECK(pace_ms({.workers = 0}, batch, 5ms) == pace(16 + 24 + 1 + 5));
}

TEST_CASE("a deeper queue evens out slow batches") {
  // One worker needs 5 ms on average, and the consumer 6.
  const std::vector<models::BatchWork> batches{
      {.preparation = 17ms}, {.preparation = 1ms}, {.preparation = 1ms}, {.preparation = 1ms}};
  CHECK(pace_ms({.workers = 1, .prefetch = 1}, batches, 6ms) == pace((17 + 3 * 6) / 4.0));
  CHECK(pace_ms({.workers = 1, .prefetch = 2}, batches, 6ms) == pace((17 + 2 * 6) / 4.0));
  CHECK(pace_ms({.workers = 1, .prefetch = 3}, batches, 6ms) == pace(6));
}

TEST_CASE("batches go to the workers in turn, even if one of them gets all the slow ones") {
  CHECK(pace_ms({.workers = 2}, {{.preparation = 18ms}, {.preparation = 2ms}}) == pace(18.0 / 2));
}

TEST_CASE("no work on an epoch begins before it is asked for") {
  const std::vector<models::BatchWork> epoch{{.preparation = 10ms, .start_up = 100ms}, {.preparation = 10ms}};
  CHECK(pace_ms({.workers = 1}, epoch) == pace((100 + 2 * 10) / 2.0));
  CHECK(pace_ms({.workers = 2}, epoch) == pace((100 + 10) / 2.0));
}

// The hit rate of a real LRU list, over shuffled epochs after the first.
double lru_hits(std::size_t items, std::size_t room) {
  constexpr int epochs = 10;
  std::vector<int> order(items);
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> last_use(items, -1);
  std::map<int, int> cached;  // items by their last use
  std::mt19937 random(1);
  double hits = 0;
  for (int epoch = 0, time = 0; epoch <= epochs; ++epoch) {
    std::ranges::shuffle(order, random);
    for (const int item : order) {
      hits += static_cast<double>(cached.erase(last_use[item]));
      cached[last_use[item] = time++] = item;
      if (cached.size() > room) cached.erase(cached.begin());
    }
  }
  return hits / static_cast<double>(epochs * items);
}

TEST_CASE("the LRU formula agrees with an LRU list") {
  for (const std::size_t percent : {0, 35, 65, 90, 100}) {
    const double share = static_cast<double>(percent) / 100;
    CHECK(std::abs(models::hit_rate(models::CachePolicy::lru, share) - lru_hits(2000, 20 * percent)) < 0.01);
  }
}

// A training loop behind a DataLoader. A step takes 5 ms, and a worker 16 + 24 ms for a batch.
struct LoaderRun {
  static constexpr int warm_up = 48;
  static constexpr int steps = 240;

  int workers = 4;
  int prefetch = 2;
  Nanoseconds fetch = 16ms;
  Nanoseconds preparation = 24ms;
  int slow_every = 0;   // such a batch takes four times as long
  Nanoseconds pause{};  // before the timed steps
  traces::HostMemory memory = traces::HostMemory::pinned;
  Nanoseconds upload = 1ms;
  Nanoseconds unmapping{};  // host work right after the upload
  traces::Profiler profiler = traces::Profiler::linkcast;

  // Gives the time at which the worker is done. Its batches run together in one burst while it stays busy.
  Nanoseconds make(int batch, Nanoseconds ordered, std::vector<traces::BurstRecord>& bursts) const {
    if (bursts.empty() || bursts.back().time.end < ordered) {
      bursts.push_back({.thread = 100U + batch % workers, .time = {ordered, ordered}});
    }
    const int factor = slow_every > 0 && batch % slow_every == 0 ? 4 : 1;
    bursts.back().asleep += factor * fetch;
    bursts.back().work += factor * (fetch + preparation);
    return bursts.back().time.end += factor * (fetch + preparation);
  }

  void ask(Script& script, const std::vector<Nanoseconds>& ready, int batch) const {
    const Nanoseconds asked = script.now();
    if (workers == 0) {
      script.block_until(asked + fetch, traces::ThreadState::sleeping);
      script.work(preparation);
      script.record(compute);  // as letting go of the last pinned batch does
      script.range("next_batch", asked);
    } else if (profiler == traces::Profiler::linkcast) {
      script.block_until(ready[batch], traces::ThreadState::waiting);
      script.work(10us);
    } else {
      script.next_batch(ready[batch]);
    }
  }

  Script script() const {
    Script script({.profiler = profiler});
    std::vector<std::vector<traces::BurstRecord>> bursts(workers);
    std::vector<Nanoseconds> ready;
    const auto order_up_to = [&](int end) {
      for (auto batch = static_cast<int>(ready.size()); workers > 0 && batch < end; ++batch) {
        ready.push_back(make(batch, script.now(), bursts[batch % workers]));
      }
    };
    order_up_to(workers * prefetch);
    Nanoseconds start{};
    for (int batch = 0; batch < warm_up + steps; ++batch) {
      if (batch == warm_up) {
        script.work(pause);
        start = script.now();
      }
      ask(script, ready, batch);
      order_up_to(batch + 1 + workers * prefetch);
      script.upload(compute, upload, memory);
      if (unmapping > 0ns) script.work(unmapping);
      script.kernel(compute, 4ms);
      script.sync_stream(compute);
    }
    script.range("timed", start);
    // Without annotations, PyTorch is known by its kernels.
    for (traces::Record& record : script.records()) {
      const auto* op = std::get_if<traces::OpRecord>(&record.body);
      if (op != nullptr && op->kind == traces::OpKind::kernel) record.name = "at::native::kernel";
    }
    for (int worker = 0; worker < workers && profiler == traces::Profiler::linkcast; ++worker) {
      for (const traces::BurstRecord& burst : bursts[worker])
        script.records().push_back({.process = 100U + worker, .body = burst});
    }
    return script;
  }

  predict::Prediction predict(const what_if::LoaderChange& change) const {
    return script().predict_range("timed", {.pinned = change.pinning, .loader = change});
  }
  double step_ms(const what_if::LoaderChange& change = {}) const { return ms(predict(change).predicted) / steps; }

  analysis::DataStalls stalls() const {
    const traces::Trace trace = script().trace();
    const Recording recording(trace, program::range_window(trace, "timed"), Script::system());
    return analysis::split_stalls(Replayer(recording), recording.source.system, {}).value_or(analysis::DataStalls());
  }
};

TEST_CASE("a starved loader gains from workers until the step sets the pace") {
  CHECK(LoaderRun{}.step_ms({.workers = 0}) == pace(40 + 5));
  CHECK(LoaderRun{}.step_ms({.workers = 2}) == pace(40.0 / 2));
  CHECK(LoaderRun{}.step_ms({.workers = 6}) == pace(40.0 / 6));
  CHECK(LoaderRun{}.step_ms({.workers = 16}) == pace(5));
  CHECK(LoaderRun{}.predict({.workers = 4}).speedup() == 1);
}

TEST_CASE("a capture shows how much a loader that kept up had to spare") {
  CHECK(LoaderRun{.workers = 12}.step_ms({.workers = 8}) == pace(5));
  CHECK(LoaderRun{.workers = 12}.step_ms({.workers = 4}) == pace(40.0 / 4));
}

TEST_CASE("looks that fall into step with a worker's sleeps do not change its time") {
  for (const double found_asleep : {0.1, 2.0}) {
    Script script = LoaderRun{.workers = 12}.script();
    for (traces::Record& record : script.records()) {
      if (auto* burst = std::get_if<traces::BurstRecord>(&record.body)) {
        burst->asleep = scaled(16ms, found_asleep);
        burst->work = 24ms + burst->asleep;
      }
    }
    const what_if::WhatIf slower{.loader = {.workers = 4, .storage_speed = 0.25}};
    CHECK(ms(script.predict_range("timed", slower).predicted) / LoaderRun::steps == pace((64 + 24) / 4.0));
  }
}

TEST_CASE("batches that the program made itself can be given to workers") {
  CHECK(LoaderRun{.workers = 0}.step_ms({.workers = 4}) == pace(40.0 / 4));
  CHECK(LoaderRun{.workers = 0}.step_ms({.workers = 16}) == pace(5));
  CHECK(LoaderRun{.workers = 0}.step_ms({.storage_speed = 2}) == pace(8 + 24 + 5));
}

TEST_CASE("uneven batches give what a rerun with another queue or other workers gives") {
  const LoaderRun recorded{.workers = 10, .slow_every = 13};
  // The first 20 batches were ordered before the window, so the slow ones among them are not seen.
  const auto rerun = [](int workers, int prefetch) {
    return doctest::Approx(LoaderRun{.workers = workers, .prefetch = prefetch, .slow_every = 13}.step_ms())
        .epsilon(0.08);
  };
  CHECK(recorded.step_ms({.prefetch = 1}) == rerun(10, 1));
  CHECK(recorded.step_ms({.prefetch = 6}) == rerun(10, 6));
  CHECK(recorded.step_ms({.workers = 4}) == rerun(4, 2));
}

TEST_CASE("a queue that filled during a pause is a head start, which a deeper queue does not lengthen") {
  for (const traces::Profiler profiler : {traces::Profiler::linkcast, traces::Profiler::pytorch}) {
    const LoaderRun run{.pause = 100ms, .profiler = profiler};
    // Eight batches are there. The other 232 take 58 rounds, and three steps follow the first of the last round.
    CHECK(ms(run.predict({.storage_speed = 1.0001, .recorded_fetch_share = 0.4}).predicted) == about(58 * 40 + 4 * 5));
    CHECK(run.predict({.prefetch = 8}).speedup() == about(1));
  }
}

TEST_CASE("another decoder changes the preparation alone") {
  const LoaderRun run;
  CHECK(run.step_ms({.preparation_speed = 2}) == pace((16 + 12) / 4.0));
  CHECK(run.step_ms({.storage_speed = 0.5, .preparation_speed = 0.5}) == pace((32 + 48) / 4.0));
}

TEST_CASE("storage and caches change the fetch alone") {
  const LoaderRun run;
  CHECK(run.step_ms({.storage_speed = 0.25}) == pace((64 + 24) / 4.0));
  CHECK(run.step_ms({.storage_speed = 0.25, .recorded_fetch_share = 0.1}) == pace((16 + 36) / 4.0));
  CHECK(
      run.step_ms({.cache_share = 0.5, .cache_policy = models::CachePolicy::never_evict, .recorded_cache_share = 0}) ==
      pace((8 + 24) / 4.0));
  // LRU over half of the data serves 15.3% of the reads.
  CHECK(run.step_ms({.cache_share = 0.5, .recorded_cache_share = 0}) == pace((16 * 0.847 + 24) / 4));
  CHECK(run.step_ms({.cache_policy = models::CachePolicy::never_evict, .recorded_cache_share = 0.5}) ==
        pace((16 * 0.5 / 0.847 + 24) / 4));
  // A quarter is here, half on the two other nodes, and a quarter in storage.
  CHECK(run.step_ms({.cache_share = 0.25, .cache_nodes = 3, .remote_speed = 4, .recorded_cache_share = 0}) ==
        pace((16 * (0.5 / 4 + 0.25) + 24) / 4));
}

TEST_CASE("workers gain nothing beyond the cores and the storage") {
  CHECK(LoaderRun{}.step_ms({.workers = 16, .cores = 3}) == pace(24.0 / 3));
  CHECK(LoaderRun{}.step_ms({.workers = 16, .storage_streams = 2}) == pace(16.0 / 2));
  // Unless they are given, the range reaches up to a host that has no more of either than it was seen to use.
  const predict::Prediction open = LoaderRun{}.predict({.workers = 16});
  CHECK(ms(open.high) / LoaderRun::steps >= pace(10));
}

TEST_CASE("jobs divide the cores, unless they share one preparation") {
  CHECK(LoaderRun{}.step_ms({.jobs = 4, .cores = 4}) == pace(24));
  CHECK(LoaderRun{}.step_ms({.jobs = 4, .shared_preparation = true, .cores = 4}) == pace(24.0 / 4));
}

TEST_CASE("a pinning thread takes the copy through the host out of the step") {
  const LoaderRun pageable{.workers = 12, .memory = traces::HostMemory::pageable};
  CHECK(pageable.step_ms({.pinning = true}) == pace(0.5 + 4));
  CHECK(LoaderRun{}.predict({.pinning = true}).speedup() == 1);
}

TEST_CASE("the one pinning thread sets the pace of large batches") {
  const LoaderRun large{.workers = 12, .memory = traces::HostMemory::pageable, .upload = 4ms};
  CHECK(large.step_ms() == pace(4 + 4));
  CHECK(large.step_ms({.pinning = true}) == doctest::Approx((1.5 + 0.8) * 4).epsilon(0.05));
}

TEST_CASE("a pinning thread also unmaps the batch, but half of that still holds the program up") {
  const auto saved_beyond_pinned_buffers = [](Nanoseconds host_work) {
    const LoaderRun run{.workers = 12, .memory = traces::HostMemory::pageable, .unmapping = host_work};
    // Naming the calls pins their buffers without a thread.
    const what_if::WhatIf buffers{.pinned = true, .only_calls = std::vector(run.script().trace().calls.size(), true)};
    const Nanoseconds pinned = run.script().predict_range("timed", buffers).predicted;
    return ms(pinned) / LoaderRun::steps - run.step_ms({.pinning = true});
  };
  // The upload takes 1 ms, so 0.8 ms of the work after it is unmapping.
  CHECK(saved_beyond_pinned_buffers(3ms) == doctest::Approx(0.8 / 2).epsilon(0.03));
  CHECK(std::abs(saved_beyond_pinned_buffers(0ms)) < 0.03);
}

TEST_CASE("a loader that would keep up has filled its queue before the window") {
  // A batch takes 40 ms, which a window that began with the recorded, empty queue would first have to wait for.
  CHECK(LoaderRun{.workers = 2}.step_ms({.workers = 16}) == doctest::Approx(5).epsilon(0.005));
  // It is the cores that are behind here, however many workers share them.
  CHECK(LoaderRun{.workers = 2}.step_ms({.workers = 16, .cores = 2}) == doctest::Approx(24.0 / 2).epsilon(0.05));
}

TEST_CASE("a PyTorch trace shows a starved loader's workers by the rhythm of its waits") {
  const LoaderRun starved{.profiler = traces::Profiler::pytorch};
  CHECK(starved.step_ms({.workers = 2}) == pace(40.0 / 2));
  CHECK(starved.step_ms({.workers = 6}) == pace(40.0 / 6));
  CHECK(starved.step_ms({.storage_speed = 2, .recorded_fetch_share = 0.4}) == pace((8 + 24) / 4.0));
}

// One worker needs 20 ms for a batch. The main thread uploads it, and a second thread launches the backward pass.
// Every tenth time that thread wakes `late`, and a third makes a call `stray` after the upload.
double relayed_ms_with_eight_workers(traces::Profiler profiler, Nanoseconds late, Nanoseconds stray) {
  Script script({.profiler = profiler});
  const Nanoseconds start = script.now();
  for (int step = 0; step < 100; ++step) {
    script.on_thread(1);
    script.next_batch(start + (step + 1) * 20ms);
    script.upload(compute, 1ms);
    const Nanoseconds forward = script.now();
    script.on_thread(3);
    script.sleep_until(forward + (step % 10 == 9 ? stray : 15ms));
    script.query(0);
    script.on_thread(2);
    script.block_until(forward + 50us + (step % 10 == 9 ? late : 0ns), traces::ThreadState::waiting);
    script.kernel(compute, 4ms);
    script.on_thread(1);
    script.sleep_until(forward + 300us);
    script.sync_device();
  }
  const what_if::WhatIf more{.loader = {.workers = 8, .recorded_workers = 1}};
  return ms(script.predict(more).predicted);
}

TEST_CASE("a handoff does not hold a run to the recorded pace because of a stray call or a late wake-up") {
  CHECK(relayed_ms_with_eight_workers(traces::Profiler::pytorch, 0ns, 20us) < 100 * 5.5);
  CHECK(relayed_ms_with_eight_workers(traces::Profiler::linkcast, 200us, 15ms) < 100 * 5.5);
}

TEST_CASE("what a trace does not show of a loader is asked for") {
  const auto names = [](const char* words) { return doctest::Contains(words); };
  const LoaderRun starved{.profiler = traces::Profiler::pytorch};
  const LoaderRun fed{.workers = 12, .profiler = traces::Profiler::pytorch};
  CHECK_THROWS_WITH(starved.predict({.storage_speed = 2}), names("--recorded-fetch-share"));
  CHECK_THROWS_WITH(fed.predict({.workers = 4}), names("--recorded-workers"));
  CHECK_THROWS_WITH(fed.predict({.workers = 4, .recorded_workers = 12}), names("the loader kept up"));
  CHECK_THROWS_WITH(LoaderRun{}.predict({.cache_share = 0.5}), names("--recorded-cache-share"));
  CHECK_THROWS_WITH(LoaderRun{}.predict({.cache_share = 0.5, .recorded_cache_share = 1}), names("all cached"));
  CHECK_THROWS_WITH(LoaderRun{}.predict({.cache_nodes = 2, .recorded_cache_share = 0}), names("--remote-cache-speed"));
  CHECK_THROWS_WITH(LoaderRun{}.predict({.jobs = 2}), names("--loader-cores"));
  CHECK_THROWS_WITH(LoaderRun{.workers = 0}.predict({.prefetch = 4}), names("--loader-workers"));
}

TEST_CASE("stalls are what a step loses to fetch, then to preparation, then to transfer") {
  const auto each = [](Nanoseconds time) { return ms(time) / LoaderRun::steps; };
  // 10 ms as recorded, 24 / 4 without fetching, 5 without a loader and 4 without the upload.
  const analysis::DataStalls starved = LoaderRun{}.stalls();
  CHECK(starved.workers == 4);
  CHECK(starved.batches == LoaderRun::steps);
  CHECK(each(starved.loader) == pace(10 - 5));
  CHECK(each(starved.fetch.value_or(0ns)) == pace(10 - 6));
  CHECK(each(starved.transfer) == pace(5 - 4));

  const analysis::DataStalls fed = LoaderRun{.workers = 12}.stalls();
  CHECK(fed.loader == 0ns);
  CHECK(each(fed.transfer) == pace(1));

  const analysis::DataStalls imported = LoaderRun{.profiler = traces::Profiler::pytorch}.stalls();
  CHECK(each(imported.loader) == pace(10 - 5));
  CHECK(!imported.fetch);
}

}  // namespace
}  // namespace linkcast::replay
