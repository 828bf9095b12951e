#include "sim/analysis/analysis.hpp"

#include "tests/sim/support/script.hpp"

namespace linkcast::analysis {
namespace {

TEST_CASE("the median of two steps lies between them") {
  using namespace std::chrono_literals;
  CHECK(Steps{"step", {{{0ms, 2ms}}, {{2ms, 10ms}}}}.median_time() == 5ms);
}

// Each round is a range "step#N".
template <class Round>
Script in_steps(Round round, Script::Setup setup = {}) {
  Script script(setup);
  for (const char* name : {"step#1", "step#2", "step#3", "step#4", "step#5"}) {
    const Nanoseconds start = script.now();
    round(script);
    script.range(name, start);
  }
  script.sync_device();
  return script;
}

Analysis analysis_of(const Script& script, const std::optional<what_if::WhatIf>& what_if = {}) {
  const traces::Trace trace = script.trace();
  Analysis analysis = analyze(trace, program::default_window(trace), Script::system(), what_if);
  const Breakdown& time = analysis.time;
  CHECK(time.compute() + time.exposed_transfer + time.idle.total() == analysis.summary.span);
  CHECK(analysis.path.by_cause.total() == analysis.summary.span);
  return analysis;
}

Script serial_steps(Nanoseconds upload, Nanoseconds kernel, Nanoseconds host,
                    traces::HostMemory memory = traces::HostMemory::pinned) {
  return in_steps([=](Script& s) {
    s.upload(compute, upload, memory);
    s.kernel(compute, kernel);
    s.sync_stream(compute);
    const Nanoseconds start = s.now();
    s.work(host);
    s.range("log", start);
  });
}

TEST_CASE("a serial run is split into its parts, as recorded and as predicted") {
  const Script script = serial_steps(60ms, 30ms, 10ms);
  for (const int scale : {1, 4}) {
    const Analysis analysis = analysis_of(script, scale == 1 ? std::nullopt : std::optional(bandwidth(scale)));
    const double upload = 60.0 / scale;
    CHECK(ms(analysis.time.exposed_transfer) == about(5 * upload));
    CHECK(ms(analysis.time.compute_only) == about(5 * 30));
    CHECK(ms(analysis.time.idle[PathCause::host]) == about(5 * 10));
    CHECK(analysis.time.overlap() == 0);
    CHECK(ms(analysis.path.by_cause[PathCause::upload]) == about(5 * upload));
    REQUIRE(analysis.path.by_range.size() >= 2);
    CHECK(analysis.path.by_range[0].name == "step");
    CHECK(analysis.path.by_range[1].name == "log");
    CHECK(ms(analysis.path.by_range[1].time[PathCause::host]) == about(5 * 10));

    REQUIRE(analysis.links.size() == 1);
    CHECK(analysis.links[0].peak->value.bytes_per_second == doctest::Approx(scale * 10e9));
    CHECK(analysis.links[0].use_over(analysis.run.length).value_or(0) == about(upload / (upload + 40)));
    CHECK(analysis.steps.each.size() == 5);
    CHECK(ms(analysis.steps.median_time()) == about(upload + 40));
    CHECK(analysis.steps.mean_bytes(models::Direction::h2d) == 600'000'000);
  }
}

TEST_CASE("the verdict names the limit, and what a link could save") {
  const auto verdict = [](const Script& script) { return analysis_of(script).verdict.sentence(); };
  CHECK(verdict(serial_steps(600ms, 300ms, 100ms)) ==
        "Bound by the link: a faster one would save at most 60%, and then the GPU is the limit.");
  CHECK(verdict(serial_steps(100ms, 800ms, 100ms)) ==
        "Bound by the GPU: a faster link would save at most 10%. If kernels read host memory directly, the link may "
        "matter more; this trace cannot tell.");
  CHECK(verdict(serial_steps(100ms, 400ms, 500ms)) ==
        "Bound by the host (50% of the critical path) and the GPU (40%): a faster link would save at most 10%.");
  CHECK(verdict(serial_steps(800ms, 100ms, 100ms, traces::HostMemory::pageable))
            .starts_with("Bound by the host, which stages pageable memory"));
}

TEST_CASE("a link that only just leads the GPU is not blamed") {
  const auto pipeline = [](Nanoseconds upload) {
    Script script;
    for (int round = 0; round < 100; ++round) {
      script.upload(uploads, upload);
      script.wait(compute, script.record(uploads));
      script.kernel(compute, 10ms);
    }
    script.sync_device();
    return analysis_of(script);
  };
  const Analysis close = pipeline(10200us);
  CHECK(ms(close.path.by_cause[PathCause::upload]) == about(100 * 10.2));
  CHECK(close.verdict.bound_by == Bottleneck::gpu);

  // All kernels but the last run beside an upload.
  const Analysis far = pipeline(20ms);
  CHECK(far.verdict.bound_by == Bottleneck::link);
  CHECK(ms(far.verdict.with_endless_link) == about(100 * 10));
  CHECK(ms(far.time.hidden_transfer) == about(99 * 10));
  CHECK(far.time.overlap() == about(99.0 * 10 / (100 * 20)));
}

TEST_CASE("the time that a changed loader adds or saves is the loader's") {
  // Each of two workers takes 20 ms for a batch. The host then works for 1 ms, and the GPU for 2 ms.
  Script script({.profiler = traces::Profiler::pytorch});
  const Nanoseconds start = script.now();
  for (int batch = 0; batch < 200; ++batch) {
    script.next_batch(start + 20ms * (batch / 2 + 1));
    script.work(1ms);
    script.kernel(compute, 2ms);
    script.sync_stream(compute);
  }
  CHECK(analysis_of(script).verdict.bound_by == Bottleneck::loader);
  for (const int workers : {0, 1, 4, 16}) {
    CAPTURE(workers);
    const Analysis analysis = analysis_of(script, what_if::WhatIf{.loader = {.workers = workers}});
    // Workers that fall behind are all of the path. Otherwise the host's work is on it, and without workers the
    // batches.
    const bool falls_behind = workers == 1 || workers == 4;
    const TimeByCause& path = analysis.path.by_cause;
    const double loader = falls_behind ? 200.0 * 20 / workers : workers == 0 ? 200 * 20 : 0;
    CHECK(ms(path[PathCause::loader]) == doctest::Approx(loader).scale(ms(path.total())).epsilon(0.04));
    if (!falls_behind) CHECK(ms(path[PathCause::host]) == doctest::Approx(200 * 1).epsilon(0.03));
    CHECK(analysis.verdict.bound_by == (workers == 16 ? Bottleneck::gpu : Bottleneck::loader));
  }
}

TEST_CASE("a loader that only just leads the GPU is not blamed") {
  // Two workers deliver a batch every 10 ms, and the GPU takes 9.8 ms for one.
  Script script({.profiler = traces::Profiler::pytorch});
  const Nanoseconds start = script.now();
  for (int batch = 0; batch < 200; ++batch) {
    script.next_batch(start + 20ms * (batch / 2 + 1));
    script.kernel(compute, 9800us);
  }
  script.sync_device();
  const Analysis analysis = analysis_of(script);
  CHECK(analysis.path.by_cause.of(Bottleneck::loader) > analysis.run.length / 2);
  CHECK(analysis.verdict.bound_by == Bottleneck::gpu);
}

TEST_CASE("pinned copies are shown as such in the predicted run") {
  const Script script = serial_steps(40ms, 10ms, 0ms, traces::HostMemory::pageable);
  CHECK(analysis_of(script).copies.at(0).memory == traces::HostMemory::pageable);
  const Analysis pinned = analysis_of(script, what_if::WhatIf{.pinned = true});
  REQUIRE(pinned.copies.size() == 1);
  CHECK(pinned.copies[0].memory == traces::HostMemory::pinned);
  CHECK(pinned.copies[0].up_to_bytes == 256 * mebibyte);
  CHECK(ms(pinned.copies[0].time) == about(5 * 20));
  CHECK(pinned.summary.pageable_bytes.h2d == 0);
}

TEST_CASE("a range that repeats around little of the work is no step") {
  Script script;
  for (int kernel = 0; kernel < 10; ++kernel) script.kernel(compute, 1ms);
  for (const char* name : {"aten::item, op_id = 7", "aten::item, seq = 2, op_id = 8"}) {
    const Nanoseconds start = script.now();
    script.download(compute, 1ms);
    script.sync_stream(compute);
    script.range(name, start);
  }
  const Analysis analysis = analysis_of(script);
  CHECK(analysis.steps.each.empty());
  CHECK(analysis.path.by_range.at(1).name == "aten::item");
  CHECK(ms(analysis.path.by_range.at(1).time[PathCause::download]) == about(2));
}

}  // namespace
}  // namespace linkcast::analysis
