#include "sim/advise/advice.hpp"

#include "models/yaml/catalog.hpp"
#include "tests/models/two_sockets.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::advise {
namespace {

template <class Round>
Script ten_times(Round round, Script::Setup setup = {}) {
  Script script(setup);
  for (int index = 0; index < 10; ++index) round(script, index);
  script.sync_device();
  return script;
}

Advice advice_for(const Script& script, const models::System& from = Script::system()) {
  const traces::Trace trace = script.trace();
  return advise(trace, program::default_window(trace), from);
}

// The best first.
std::vector<Suggestion> suggested(Remedy remedy, const Advice& advice) {
  std::vector<Suggestion> found = advice.suggestions;
  std::erase_if(found, [&](const Suggestion& suggestion) { return suggestion.remedy != remedy; });
  return found;
}

// 0 if it is not suggested.
double ms_after(Remedy remedy, const Script& script, const models::System& from = Script::system()) {
  const std::vector<Suggestion> found = suggested(remedy, advice_for(script, from));
  return found.empty() ? 0 : ms(found.front().prediction.predicted);
}

TEST_CASE("advice pins one place at a time, and then all") {
  const Script script = ten_times([](Script& s, int index) {
    const Nanoseconds start = s.now();
    s.upload(compute, 4ms, traces::HostMemory::pageable);
    s.range(index % 2 == 0 ? "load#1" : "load#2", start);
    s.kernel(compute, 3ms);
    s.download(compute, 2ms, traces::HostMemory::pageable);
    s.sync_stream(compute);
  });
  const Advice advice = advice_for(script);
  const std::vector<Suggestion> pins = suggested(Remedy::pin, advice);
  REQUIRE(pins.size() >= 2);
  CHECK(ms(pins[0].prediction.predicted) == about(10 * (2 + 3 + 1)));
  CHECK(pins[0].prediction.predicted == script.predict({.pinned = true}).predicted);
  CHECK(pins[0].places.size() == 2);
  CHECK(ms(pins[1].prediction.predicted) == about(10 * (2 + 3 + 2)));
  CHECK(describe(pins[1].places.at(0)) == "10 uploads of 19.07 MiB by cudaMemcpyAsync in \"load\", stream 3");
  CHECK_FALSE(pins[1].assumes_independence);
  // Pinned and overlapped, only the first upload and the last download show.
  CHECK(advice.suggestions.front().title == "Pin and overlap these copies with compute");
  CHECK(ms(advice.suggestions.front().prediction.predicted) == about(2 + 30 + 1));
  CHECK(advice.suggestions.front().assumes_independence);
  CHECK(std::ranges::is_sorted(advice.suggestions, std::greater(), &Suggestion::gain));
  CHECK(suggested(Remedy::drop_sync, advice).empty());
}

TEST_CASE("overlapped uploads run one round ahead, and no further") {
  for (const traces::Profiler profiler : {traces::Profiler::linkcast, traces::Profiler::pytorch}) {
    const auto serial = [](Script& s, int /*index*/) {
      s.upload(compute, 2ms);
      s.sync_stream(compute);
      s.kernel(compute, 3ms);
    };
    CHECK(ms_after(Remedy::overlap, ten_times(serial, {.profiler = profiler})) == about(2 + 10 * 3));
  }
  // The sixth upload starts as the fourth kernel ends, at 1 + 4 * 4. With more buffers the run would take 26 ms.
  const Script uneven = ten_times([](Script& s, int index) {
    s.upload(compute, index < 5 ? 1ms : 4ms);
    s.kernel(compute, index < 5 ? 4ms : 1ms);
  });
  CHECK(ms_after(Remedy::overlap, uneven) == about(17 + 5 * 4 + 1));
}

TEST_CASE("overlapped downloads are read one round late") {
  const auto loop = [](Nanoseconds download) {
    return ten_times([=](Script& s, int /*index*/) {
      s.kernel(compute, 3ms);
      s.download(compute, download);
      s.sync_stream(compute);
    });
  };
  CHECK(ms_after(Remedy::overlap, loop(2ms)) == about(10 * 3 + 2));
  CHECK(ms_after(Remedy::overlap, loop(5ms)) == about(3 + 10 * 5));
}

TEST_CASE("merged copies lose their calls and syncs, but not the work between them") {
  const auto loop = [](Nanoseconds gap, traces::HostMemory memory) {
    return ten_times([=](Script& s, int /*index*/) {
      for (int piece = 0; piece < 20; ++piece) {
        if (piece > 0) s.work(gap);
        s.upload(compute, 50us, memory);
        s.sync_stream(compute);
      }
      s.kernel(compute, 4ms);
      s.sync_stream(compute);
    });
  };
  CHECK(ms_after(Remedy::merge, loop(25us, traces::HostMemory::pinned)) == about(10 * (1 + 4)));
  CHECK(ms_after(Remedy::merge, loop(25us, traces::HostMemory::pageable)) == about(10 * (1 + 4)));
  CHECK(ms_after(Remedy::merge, loop(500us, traces::HostMemory::pinned)) == 0);
}

TEST_CASE("without a sync the host runs ahead, and the GPU keeps its order") {
  const Script beside = ten_times([](Script& s, int index) {
    if (index > 0) s.work(2ms);
    s.kernel(compute, 3ms);
    s.download(compute, 100ns);
    s.sync_stream(compute);
  });
  CHECK(ms_after(Remedy::drop_sync, beside) == about(10 * 3));
  const Script across_streams = ten_times([](Script& s, int index) {
    if (index > 0) s.work(1ms);
    s.upload(uploads, 2ms);
    s.sync_stream(uploads);
    s.kernel(compute, 3ms);
    s.sync_stream(compute);
  });
  CHECK(ms_after(Remedy::drop_sync, across_streams) == about(10 * (2 + 3)));
}

TEST_CASE("a sync is kept if the host goes on to reuse a staging buffer, or to wake another thread") {
  const Script::Setup capture{.records_waits = true};
  const Script staged = ten_times(
      [](Script& s, int /*index*/) {
        s.staged_upload(compute, 3ms, 2ms);
        s.kernel(compute, 3ms);
        s.sync_stream(compute);
      },
      capture);
  CHECK(suggested(Remedy::drop_sync, advice_for(staged)).empty());

  const auto handing_over = [&](bool wakes) {
    return ten_times(
        [=](Script& s, int /*index*/) {
          s.kernel(compute, 3ms);
          s.sync_stream(compute);
          if (wakes) {
            const Script::Signal done = s.signal();
            s.on_thread(2);
            s.await(done);
            s.kernel(spare, 1ms);
            s.on_thread(1);
          }
          s.work(2ms);
        },
        capture);
  };
  CHECK(suggested(Remedy::drop_sync, advice_for(handing_over(false))).at(0).title == "Drop this sync");
  CHECK(suggested(Remedy::drop_sync, advice_for(handing_over(true))).empty());
}

TEST_CASE("machines are suggested by what they add") {
  const Script script = ten_times([](Script& s, int /*index*/) {
    s.upload(compute, 40ms);
    s.kernel(compute, 10ms);
  });
  const Advice advice = advice_for(script);
  CHECK(ms(advice.ceiling.predicted) == about(10 * 10));
  const predict::Prediction best = suggested(Remedy::faster_link, advice).at(0).prediction;
  const predict::Prediction asked = script.predict({.to = yaml::load_system("gh200")});
  CHECK(std::tie(best.low, best.predicted, best.high) == std::tie(asked.low, asked.predicted, asked.high));

  // The copies ran at 10 GB/s, and the near node gives 20.
  const auto with_socket = [](const std::string& rate) {
    return two_sockets("links: {socket: {h2d: {bandwidth: " + rate + "}}}\n");
  };
  CHECK(ms_after(Remedy::near_numa, script, with_socket("10 GB/s")) == about(10 * (20 + 10)));
  CHECK(ms_after(Remedy::near_numa, script, with_socket("15 GB/s")) == 0);
  CHECK(suggested(Remedy::near_numa, advice).empty());
}

TEST_CASE("workers are suggested while the loader holds the run up") {
  // Each of the workers takes 20 ms for a batch, and the GPU takes 4 ms.
  const auto fed_by = [](int workers) {
    Script script({.profiler = traces::Profiler::pytorch});
    const Nanoseconds start = script.now();
    for (int batch = 0; batch < 400; ++batch) {
      script.next_batch(start + 20ms * (batch / workers + 1));
      script.kernel(compute, 4ms);
      script.sync_stream(compute);
    }
    return script;
  };
  const Script two = fed_by(2);
  const Advice advice = advice_for(two);
  REQUIRE(advice.suggestions.size() == 2);
  CHECK(advice.suggestions[0].title == "Add loader workers: num_workers=8 in place of 2");
  CHECK(ms(advice.suggestions[0].prediction.predicted) == doctest::Approx(400 * 4).epsilon(0.02));
  const predict::Prediction& four = advice.suggestions[1].prediction;
  CHECK(ms(four.predicted) == doctest::Approx(400 * 20 / 4.0).epsilon(0.02));
  const predict::Prediction asked = two.predict({.loader = {.workers = 4}});
  CHECK(std::tie(four.low, four.predicted, four.high) == std::tie(asked.low, asked.predicted, asked.high));
  CHECK(advice.untried.empty());

  CHECK(suggested(Remedy::add_workers, advice_for(fed_by(4))).size() == 1);
  const Advice enough = advice_for(fed_by(8));
  CHECK(enough.suggestions.empty());
  CHECK(enough.untried.empty());

  // Waits without a rhythm may be one worker's or those of several in turn.
  const Advice unknown = advice_for(fed_by(1));
  CHECK(suggested(Remedy::add_workers, unknown).empty());
  REQUIRE(unknown.untried.size() == 1);
  CHECK(unknown.untried.front().find("--recorded-workers") != std::string::npos);
}

TEST_CASE("host code that holds the run up is named, though no remedy is tried on it") {
  const auto beside = [](Nanoseconds kernel) {
    return advice_for(ten_times([=](Script& s, int /*index*/) {
      s.work(900ms);
      s.kernel(compute, kernel);
      s.sync_stream(compute);
    }));
  };
  const Advice advice = beside(100ms);
  REQUIRE(advice.untried.size() == 1);
  CHECK(advice.untried.front().starts_with("The host's code and calls take 89% of the critical path."));
  // Dropping the sync hides most of it.
  CHECK(beside(800ms).untried.empty());
}

TEST_CASE("a gain within the noise is no advice") {
  const Advice advice = advice_for(ten_times([](Script& s, int /*index*/) {
    s.upload(compute, 50us);
    s.kernel(compute, 10ms);
  }));
  CHECK(ms(advice.noise) == about(1.005));
  CHECK(advice.tried > 0);
  CHECK(advice.suggestions.empty());
}

}  // namespace
}  // namespace linkcast::advise
