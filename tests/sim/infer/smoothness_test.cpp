// A small change in a trace or a what-if makes a small change in the answer.

#include "sim/predict/predictor.hpp"
#include "tests/sim/support/dice.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::infer {
namespace {

// A PyTorch trace of 100 steps. The request for each batch takes `request(step)`, and an upload 1 ms.
template <class Length>
Script with_requests(Length request) {
  Script script({.profiler = traces::Profiler::pytorch});
  script.sync_device();
  for (int step = 0; step < 100; ++step) {
    script.next_batch(script.now() + request(step));
    script.upload(compute, 1ms);
    script.kernel(compute, 500us);
    script.sync_stream(compute);
  }
  return script;
}

double ms_without_range(const Script& script, const what_if::WhatIf& what_if) {
  const traces::Trace trace = script.trace();
  return ms(predict::Predictor(trace, program::default_window(trace), Script::system()).time(what_if));
}

TEST_CASE("there is no length of request at which the answer jumps" * doctest::skip(is_sanitized)) {
  for (const int period : {1, 4, 8}) {
    for (const double scale : {0.25, 4.0}) {
      double previous = 0;
      for (Nanoseconds length = 0us; length < 1500us; length += 10us) {
        CAPTURE(period);
        CAPTURE(length.count());
        const auto request = [&](int step) { return step % period == 0 ? length : 0us; };
        const double time = ms_without_range(with_requests(request), bandwidth(scale));
        // From work to waiting, a step changes by 3 ms at most. No 10 us of the request take over a twelfth of that.
        if (length > 0us) CHECK(std::abs(time - previous) < 100 * 3 / 12.0);
        previous = time;
      }
    }
  }
}

TEST_CASE("jitter in a loader's requests moves the answer by little") {
  for (std::uint32_t seed = 0; seed < seeds(20); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const int workers = static_cast<int>(dice.between(1, 4));
    const Nanoseconds wait = dice.between(0, 3000) * 1us;
    const auto request = [&](int step) { return 50us + (step % workers == 0 ? wait : 0us); };
    const Script clean = with_requests(request);
    const Script jittered = with_requests([&](int step) { return request(step) + dice.below(4000) * 1ns - 2us; });
    for (const double scale : {0.25, 4.0}) {
      CHECK(ms_without_range(jittered, bandwidth(scale)) == pace(ms_without_range(clean, bandwidth(scale))));
    }
  }
}

TEST_CASE("a loader that is 0.01% faster gives 1.00x, and a deeper queue is no slower") {
  for (std::uint32_t seed = 0; seed < seeds(20); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const auto longest = dice.between(100, 8000);
    const Script script = with_requests([&](int) { return dice.one_in(3) ? dice.below(longest) * 1us : 50us; });
    const what_if::LoaderChange facts{.recorded_workers = static_cast<int>(dice.between(1, 4)),
                                      .recorded_fetch_share = 0.5};
    what_if::WhatIf faster{.loader = facts};
    faster.loader.preparation_speed = 1.0001;
    what_if::WhatIf deeper{.loader = facts};
    deeper.loader.prefetch = 3;
    const double baseline = ms_without_range(script, {});
    CHECK(ms_without_range(script, faster) == about(baseline));
    CHECK(ms_without_range(script, deeper) <= about(baseline));
  }
}

}  // namespace
}  // namespace linkcast::infer
