// A GPU whose clock differs from the host's. A failure prints its seed.

#include "tests/sim/support/dice.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::predict {
namespace {

using traces::Profiler;

// In a script an op starts 2 us after its launch began, and a sync returns 2 us after the op's end.
constexpr Nanoseconds unseen_error = 2us;

Script clocked_steps(Profiler profiler, std::uint32_t seed = 0, int steps = 40) {
  Dice dice(seed);
  Script script({.profiler = profiler});
  for (int step = 0; step < steps; ++step) {
    script.upload(compute, dice.between(1000, 9000) * 1us);
    script.kernel(compute, dice.between(100, 3000) * 1us);
    script.sync_stream(compute);
    script.work(dice.between(10, 500) * 1us);
  }
  return script;
}

std::vector<traces::OpRecord*> op_records(Script& script) {
  std::vector<traces::OpRecord*> ops;
  for (traces::Record& record : script.records()) {
    if (auto* op = std::get_if<traces::OpRecord>(&record.body)) ops.push_back(op);
  }
  return ops;
}

Script with_gpu_late(Script script, Nanoseconds offset, double drift = 0, std::uint32_t device = 0) {
  const Nanoseconds first = op_records(script).front()->time.start;
  const auto late = [&](Nanoseconds time) {
    return time + offset + std::chrono::round<Nanoseconds>((time - first) * drift);
  };
  for (traces::OpRecord* op : op_records(script)) {
    if (op->device == device) op->time = {late(op->time.start), late(op->time.end)};
  }
  return script;
}

// By call, how far each op is from where it was, largest first.
std::vector<Nanoseconds> clock_errors(const Script& found, const Script& truth) {
  std::map<Index, Nanoseconds> error;
  for (const traces::Op& op : found.trace().ops) error[op.call] = op.time.start;
  for (const traces::Op& op : truth.trace().ops) error[op.call] -= op.time.start;
  std::vector<Nanoseconds> errors;
  for (const auto& [call, time] : error) errors.push_back(abs(time));
  std::ranges::sort(errors, std::greater());
  return errors;
}

bool is_corrected(const Script& script) { return script.trace().warnings.contains("gpu_clock_corrected"); }

TEST_CASE("any offset and drift of a GPU's clock is taken out, as far as cause and effect show it") {
  for (std::uint32_t seed = 0; seed < seeds(60); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Script truth = clocked_steps(seed % 2 == 0 ? Profiler::linkcast : Profiler::pytorch, seed);
    const Nanoseconds offset = (static_cast<int>(dice.below(2001)) - 1000) * (dice.one_in(2) ? 100ns : 100'000ns);
    const double drift = dice.one_in(3) ? 0 : (static_cast<int>(dice.below(901)) - 450) * 1e-6;
    const Script skewed = with_gpu_late(truth, offset, drift);
    // The line leans on the first and the last sync, and an op lies before the first.
    CHECK(clock_errors(skewed, truth).front() <= unseen_error + 500ns);
    CHECK(ms_at(10, skewed) == doctest::Approx(ms_at(10, truth)).epsilon(0.003));
  }
}

TEST_CASE("the answer moves smoothly with the offset, early or late" * doctest::skip(is_sanitized)) {
  for (const Profiler profiler : {Profiler::linkcast, Profiler::pytorch}) {
    const Script truth = clocked_steps(profiler, 1, 10);
    const double expected = ms_at(10, truth);
    for (Nanoseconds offset = -60us; offset <= 60us; offset += 1500ns) {
      CAPTURE(offset.count());
      CHECK(ms_at(10, with_gpu_late(truth, offset)) == doctest::Approx(expected).epsilon(0.002));
    }
  }
}

TEST_CASE("a clock that contradicts nothing stays as it is") {
  const Script truth = clocked_steps(Profiler::pytorch);
  CHECK_FALSE(is_corrected(truth));
  CHECK(clock_errors(with_gpu_late(truth, 2us), truth).back() == 2us);
  CHECK(is_corrected(with_gpu_late(truth, 3us)));
  CHECK(is_corrected(with_gpu_late(truth, -3us)));
}

TEST_CASE("a few bad records neither move a good clock nor keep a late one from being fixed") {
  for (std::uint32_t seed = 0; seed < seeds(30); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Script truth = clocked_steps(seed % 2 == 0 ? Profiler::linkcast : Profiler::pytorch, seed);
    Script damaged = truth;
    constexpr std::size_t bad = 4;
    for (std::size_t count = 0; count < bad; ++count) {
      Interval& time = op_records(damaged)[dice.between(1, 79)]->time;
      const Nanoseconds error = (dice.one_in(2) ? 1us : -1us) * dice.between(20, 20'000);
      time = {time.start + error, time.end + error};
    }
    CHECK(clock_errors(damaged, truth)[bad] == 0ns);
    CHECK(clock_errors(with_gpu_late(damaged, 50us, 100e-6), truth)[bad] <= unseen_error + 500ns);
  }
}

TEST_CASE("a sync for another stream than the one last used says nothing of the clock") {
  Script script({.profiler = Profiler::pytorch});
  for (int step = 0; step < 20; ++step) {
    script.upload(uploads, 1ms);
    script.kernel(compute, 3ms);
    script.sync_stream(uploads);
  }
  CHECK_FALSE(is_corrected(script));
}

TEST_CASE("of syncs in a row, only the last is taken to cover the latest launch") {
  Script script({.profiler = Profiler::pytorch});
  for (int step = 0; step < 20; ++step) {
    script.kernel(compute, 1ms);
    script.kernel(spare, 1ms + 1us);
    script.sync_stream(compute);
    script.sync_stream(spare);
  }
  CHECK_FALSE(is_corrected(script));
}

TEST_CASE("events, blocking copies and a single device sync each show a late clock") {
  const auto steps_that = [](auto wait) {
    Script script;
    for (int step = 0; step < 5; ++step) {
      script.kernel(legacy, 1ms);
      wait(script, step == 4);
    }
    return script;
  };
  for (const Script& truth : {
           steps_that([](Script&script, bool) { script.sync_event(script.record(legacy)); }),
           steps_that([](Script&script, bool) { script.blocking_upload(1ms); }),
           steps_that([](Script&script, bool is_last) { is_last ? script.sync_device() : script.work(1us); }),
       }) {
    CHECK(clock_errors(with_gpu_late(truth, 50us), truth).front() == unseen_error);
  }
}

TEST_CASE("each GPU has a clock of its own") {
  Script truth;
  for (int step = 0; step < 10; ++step) {
    for (const Lane lane : {compute, spare}) {
      truth.kernel(lane, 1ms);
      op_records(truth).back()->device = lane == spare ? 1 : 0;
      truth.sync_stream(lane);
    }
  }
  CHECK(clock_errors(with_gpu_late(with_gpu_late(truth, 80us), -80us, 0, 1), truth).front() == unseen_error);
}

TEST_CASE("a trace with more bounds than the fit keeps is corrected as well") {
  Script truth;
  for (int step = 0; step < 5000; ++step) {
    truth.kernel(compute, 50us);
    truth.sync_stream(compute);
  }
  CHECK(clock_errors(with_gpu_late(truth, 50us, -300e-6), truth).front() <= unseen_error + 500ns);
}

}  // namespace
}  // namespace linkcast::predict
