// What must hold for any program, and for any trace however untidy. A failure prints its seed.

#include "tests/sim/dice.hpp"
#include "tests/sim/script.hpp"

namespace linkcast {
namespace {

// A script's calls must come in order of time.
void on_earliest_thread(Script& script, std::uint32_t threads) {
  std::map<Nanoseconds, std::uint32_t> by_clock;
  for (std::uint32_t thread = 1; thread <= threads; ++thread) {
    script.on_thread(thread);
    by_clock.emplace(script.now(), thread);
  }
  script.on_thread(by_clock.begin()->second);
}

// Each direction keeps to one stream, where the order of calls is also the order of readiness.
Script random_program(std::uint32_t seed, Script::Setup setup, std::uint32_t threads = 1) {
  Dice dice(seed);
  Script script(setup);
  script.upload(uploads, 1ms);
  Event event = script.record(uploads);
  for (int step = 0; step < 100; ++step) {
    on_earliest_thread(script, threads);
    const auto lane = static_cast<Lane>(dice.between(legacy, spare));
    const Nanoseconds time = dice.between(200, 5000) * 1us;
    switch (dice.below(8)) {
      case 0: script.upload(uploads, time); break;
      case 1: script.download(downloads, time); break;
      case 2: script.work(time); break;
      case 3: event = script.record(lane); break;
      case 4: script.wait(lane, event); break;
      case 5: dice.one_in(2) ? script.sync_event(event) : script.sync_stream(lane); break;
      default: script.kernel(lane, time); break;
    }
  }
  script.sync_device();
  return script;
}

Profiler either_profiler(std::uint32_t seed) { return seed % 2 == 0 ? Profiler::linkcast : Profiler::pytorch; }

TEST_CASE("with every wait recorded, a prediction matches a rerun on the other link") {
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    const Prediction slowed = random_program(seed, {}).predict(bandwidth(1.0 / 3));
    const Prediction sped_up = random_program(seed, {.link_slowdown = 3}).predict(bandwidth(3));
    CHECK(ms(slowed.predicted) == about(ms(sped_up.measured)));
    CHECK(ms(sped_up.predicted) == about(ms(slowed.measured)));
  }
}

TEST_CASE("the control gives back the recording, and no change is a speedup of exactly 1") {
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    const Prediction prediction = random_program(seed, {.profiler = either_profiler(seed)}, 1 + seed % 3).predict();
    CHECK(ms(prediction.replayed) == about(ms(prediction.measured)));
    CHECK(ms(prediction.baseline) == about(ms(prediction.measured)));
    CHECK(prediction.speedup() == 1);
  }
}

}  // namespace
}  // namespace linkcast
