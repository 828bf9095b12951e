// What must hold for any program, and for any trace however untidy. A failure prints its seed.

#include <array>

#include "models/yaml/catalog.hpp"
#include "sim/advise/advice.hpp"
#include "sim/graph/other_hypotheses.hpp"
#include "sim/predict/fingerprint.hpp"
#include "tests/sim/support/dice.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::predict {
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

void damage(Interval& time, Dice& dice) {
  if (dice.one_in(10)) time.start -= dice.below(3000) * 1us;
  if (dice.one_in(10)) time.end += dice.below(3000) * 1us;
  if (dice.one_in(10)) time.end = time.start;
}

void damage(traces::OpRecord& op, Dice& dice) {
  damage(op.time, dice);
  if (dice.one_in(10)) op.correlation = dice.below(100);
  if (dice.one_in(10)) op.bytes = dice.below(2);
  if (dice.one_in(4)) op.memory = static_cast<traces::HostMemory>(dice.below(4));
  if (dice.one_in(10)) op.stream.id = dice.below(8);
  op.device = dice.one_in(20) ? 1 : 0;
  op.shape = {.blocks = dice.below(300), .threads_per_block = 1024};
}

void damage(traces::Record& record, Dice& dice) {
  constexpr std::array functions{"cudaGraphLaunch", "cudaMemcpy",         "cudaFree",  "cudaEventQuery",
                                 "cudaStreamQuery", "cudaLaunchHostFunc", "cudaMalloc"};
  if (auto* op = std::get_if<traces::OpRecord>(&record.body)) damage(*op, dice);
  if (auto* call = std::get_if<traces::CallRecord>(&record.body)) {
    damage(call->time, dice);
    if (dice.one_in(10)) record.name = functions[dice.below(functions.size())];
    if (dice.one_in(10)) call->stream.reset();
    call->not_ready = dice.one_in(2);
  }
}

traces::Profiler either_profiler(std::uint32_t seed) {
  return seed % 2 == 0 ? traces::Profiler::linkcast : traces::Profiler::pytorch;
}

TEST_CASE("with every wait recorded, a prediction matches a rerun on the other link") {
  for (std::uint32_t seed = 0; seed < seeds(30); ++seed) {
    CAPTURE(seed);
    const Prediction slowed = random_program(seed, {}).predict(bandwidth(1.0 / 3));
    const Prediction sped_up = random_program(seed, {.link_slowdown = 3}).predict(bandwidth(3));
    CHECK(ms(slowed.predicted) == about(ms(sped_up.measured)));
    CHECK(ms(sped_up.predicted) == about(ms(slowed.measured)));
  }
}

TEST_CASE("the control gives back the recording, and no change is a speedup of exactly 1") {
  for (std::uint32_t seed = 0; seed < seeds(30); ++seed) {
    CAPTURE(seed);
    const Prediction prediction = random_program(seed, {.profiler = either_profiler(seed)}, 1 + seed % 3).predict();
    CHECK(ms(prediction.replayed) == about(ms(prediction.measured)));
    CHECK(ms(prediction.baseline) == about(ms(prediction.measured)));
    CHECK(prediction.speedup() == 1);
    CHECK(prediction.speedup_low == 1);
    CHECK(prediction.speedup_high == 1);
  }
}

TEST_CASE("a change of 0.01% leaves the speed-up's range within 0.1% of 1, while the time's range stays open") {
  for (std::uint32_t seed = 0; seed < seeds(10); ++seed) {
    CAPTURE(seed);
    const Script script = random_program(seed, {.profiler = either_profiler(seed)}, 1 + seed % 3);
    const Prediction prediction =
        script.predict(seed < 5 ? bandwidth(1.0001) : what_if::WhatIf{.kernel_speed = 1.0001});
    CHECK(prediction.speedup_low > 0.999);
    CHECK(prediction.speedup_high < 1.001);
    CHECK(ms(prediction.high) > 1.005 * ms(prediction.low));
  }
}

TEST_CASE("a hypothesis that is taken to give the likely graph does give it") {
  std::array<int, 2> found{};  // how many were not taken to, and how many were
  for (std::uint32_t seed = 0; seed < seeds(48); ++seed) {
    CAPTURE(seed);
    const traces::Trace trace = random_program(seed, {.profiler = either_profiler(seed)}, 1 + seed % 3).trace();
    const replay::Recording recording(trace, program::default_window(trace), std::nullopt);
    const graph::BuiltGraph likely = graph::build_work_graph(recording.program, recording.loaders);
    const std::set<infer::Hypothesis> alike = graph::hypotheses_alike(recording.program, recording.loaders, likely);
    for (const infer::Hypothesis other : {infer::Hypothesis::loose, infer::Hypothesis::tight}) {
      ++found[alike.count(other)];
      if (!alike.contains(other)) continue;
      CHECK(fingerprint(graph::build_work_graph(recording.program, recording.loaders, other)) == fingerprint(likely));
    }
  }
  CHECK(found[0] > 0);
  CHECK(found[1] > 0);
}

TEST_CASE("replays that share a condensed graph end where their own timelines do") {
  const std::array<what_if::WhatIf, 5> what_ifs{
      what_if::WhatIf(), bandwidth(0.3), {.pinned = true}, {.kernel_speed = 2}, {.to = yaml::load_system("gh200")}};
  const std::array<replay::Perturbation, 6> perturbations{
      {{}, {.copy_time = 1.5}, {.kernel_time = 1.5}, {.host_time = 1.5}, {.profiler_cost = 0.5}, {.cache_refill = 4}}};
  for (std::uint32_t seed = 0; seed < seeds(4); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    // Mostly kernels of one stream, which are condensed.
    Script script({.profiler = either_profiler(seed)});
    for (int step = 0; step < 6; ++step) {
      script.upload(uploads, dice.between(200, 5000) * 1us);
      script.wait(compute, script.record(uploads));
      for (int kernel = 0; kernel < 20; ++kernel) {
        script.work(dice.between(1, 200) * 1us);
        script.kernel(compute, dice.between(1, 200) * 1us);
      }
      if (dice.one_in(2)) script.sync_stream(compute);
    }
    traces::Trace trace = script.trace();
    for (traces::Op& op : trace.ops) {
      if (op.crosses_host_link() && dice.one_in(2)) op.memory = traces::HostMemory::pageable;
    }
    const replay::Recording recording(trace, program::default_window(trace), Script::system());
    const replay::Replayer replayer(recording);
    for (const what_if::WhatIf& what_if : what_ifs) {
      const models::System target = replayer.target_of(recording.source.system, what_if);
      for (const replay::Perturbation& perturbation : perturbations) {
        CHECK(replayer.length(target, what_if, perturbation) ==
              replayer.timeline(target, what_if, perturbation).back().end);
      }
    }
  }
}

TEST_CASE("a range depends neither on the number of threads nor on what else was asked") {
  const std::array<what_if::WhatIf, 3> what_ifs{
      bandwidth(0.5), {.to = yaml::load_system("dgx-h100")}, {.pinned = true}};
  const auto answer = [](const Prediction& one) {
    return std::tuple(one.low, one.high, one.speedup_low, one.speedup_high, one.assumptions);
  };
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    const traces::Trace trace = random_program(seed, {.profiler = either_profiler(seed)}, 1 + seed % 3).trace();
    const Predictor predictor(trace, program::default_window(trace), std::nullopt);
    std::vector<Prediction> together;
    std::vector<RangeRequest> requests;
    together.reserve(what_ifs.size());
    for (const what_if::WhatIf& what_if : what_ifs) {
      requests.push_back({&together.emplace_back(predictor.without_range(what_if))});
    }
    RangeFinder().find(predictor.replayer(), requests, {.threads = 7});

    const RangeFinder one_by_one;
    for (const Prediction& expected : together) {
      Prediction alone = predictor.without_range(expected.what_if);
      one_by_one.find(predictor.replayer(), std::array{RangeRequest{&alone}}, {.threads = 1});
      CHECK(answer(alone) == answer(expected));
    }
  }
}

TEST_CASE("an untidy trace gives an answer within its range, and owns up to a control that is off") {
  for (std::uint32_t seed = 0; seed < seeds(60); ++seed) {
    CAPTURE(seed);
    Script script = random_program(seed, {.profiler = either_profiler(seed)}, 1 + seed % 3);
    Dice dice(seed);
    std::erase_if(script.records(), [&](const traces::Record&) { return dice.one_in(15); });
    for (traces::Record& record : script.records()) damage(record, dice);
    script.records().push_back({.body = traces::GpuRecord{.multiprocessors = 100, .max_threads = 2048}});
    const traces::Trace trace = script.trace();
    program::Window window = program::default_window(trace);
    if (dice.one_in(2)) window.host = {window.host.start + 5ms, window.host.end - 5ms};

    const Prediction prediction = predict(trace, window, std::nullopt, {.bandwidth_scale = 0.5, .pinned = seed < 20});
    CHECK(prediction.low >= 0ns);
    CHECK(prediction.low <= prediction.predicted);
    CHECK(prediction.predicted <= prediction.high);
    CHECK(prediction.speedup_low > 0);
    CHECK(prediction.speedup_low <= prediction.speedup());
    CHECK(prediction.speedup() <= prediction.speedup_high);
    CHECK(prediction.predicted > prediction.measured / 4);
    CHECK(prediction.predicted < prediction.measured * 4);
    const bool control_is_close = abs(prediction.replayed - prediction.measured) < prediction.measured / 20;
    CHECK((control_is_close || prediction.warnings.contains(traces::warning::control_off)));

    if (seed % 5 > 0) continue;
    for (const advise::Suggestion& suggestion : advise::advise(trace, window, std::nullopt).suggestions) {
      CHECK(suggestion.prediction.low <= suggestion.prediction.predicted);
      CHECK(suggestion.prediction.predicted > prediction.measured / 4);
    }
  }
}

}  // namespace
}  // namespace linkcast::predict
