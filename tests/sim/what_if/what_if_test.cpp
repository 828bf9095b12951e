// How each what-if re-times a copy. Times in comments are milliseconds.

#include "tests/sim/support/script.hpp"

namespace linkcast::what_if {
namespace {

models::System with_rates(double pinned_gb_per_s, double pageable_gb_per_s) {
  models::System system = Script::system();
  for (const models::Direction direction : models::directions) {
    system.host_link.pinned[direction].bandwidth.value = {1e9 * pinned_gb_per_s};
    system.host.pageable[direction].bandwidth.value = {1e9 * pageable_gb_per_s};
  }
  return system;
}

double ms_with(const WhatIf& what_if, const Script& script) { return ms(script.predict(what_if).predicted); }

TEST_CASE("another system changes each direction by its own curve") {
  Script script;
  script.upload(compute, 10ms);
  script.download(compute, 10ms);
  models::System target = with_rates(20, 5);
  target.host_link.pinned.d2h.bandwidth.value = {5e9};
  target.host_link.pinned.d2h.latency.value = 1ms;

  CHECK(ms_with({.to = target}, script) == about(5 + (1 + 20)));
  // Scaling comes on top, and leaves the latency alone.
  CHECK(ms_with({.to = target, .bandwidth_scale = 2}, script) == about(2.5 + (1 + 10)));
}

TEST_CASE("the recording system is the other end of the ratio") {
  Script script;
  script.upload(uploads, 10ms);  // 100 MB
  const traces::Trace trace = script.trace();
  const auto from = [&](const std::optional<models::System>& source) {
    return ms(predict::predict(trace, program::default_window(trace), source, {.to = with_rates(40, 5)}).predicted);
  };
  // A copy that got half of a stated 20 GB/s gets half of the target's 40 too.
  CHECK(from(with_rates(20, 5)) == about(5));
  // Unstated, the link is what the trace shows.
  CHECK(from(std::nullopt) == about(2.5));
}

TEST_CASE("a limit on both directions together slows only the overlap") {
  Script script;
  script.upload(uploads, 30ms);
  script.download(downloads, 10ms);
  models::System half_duplex = Script::system();
  for (const models::Direction direction : models::directions) half_duplex.host_link.both_ways[direction].value = 0.5;

  // Both run at half speed until the download ends at 20; the upload then has 20 to go.
  CHECK(ms_with({.to = half_duplex}, script) == about(20 + 20));
}

TEST_CASE("a pageable copy is bound by the host until the link is slower still") {
  Script script;
  script.upload(uploads, 100ms, traces::HostMemory::pageable);  // 500 MB

  CHECK(ms_at(4, script) == about(100));
  CHECK(ms_at(0.625, script) == about(100));  // the link needs 80
  CHECK(ms_at(0.25, script) == about(200));
  CHECK(ms_with({.to = with_rates(40, 10)}, script) == about(50));
}

TEST_CASE("pinning makes a pageable copy as fast as the link") {
  Script script;

  SUBCASE("and an asynchronous call stops blocking") {
    script.upload(uploads, 20ms, traces::HostMemory::pageable);
    script.kernel(compute, 8ms);
    CHECK(ms_with({}, script) == about(20 + 8));
    CHECK(ms_with({.pinned = true}, script) == about(10));
  }
  SUBCASE("but cudaMemcpy still blocks") {
    script.blocking_upload(20ms, traces::HostMemory::pageable);
    script.kernel(compute, 8ms);
    CHECK(ms_with({.pinned = true}, script) == about(10 + 8));
  }
}

TEST_CASE("repeats change only the copies that can be repeated, from the count that was recorded") {
  const auto repeated = [](std::uint32_t recorded, std::uint32_t wanted) {
    Script script;
    script.upload(compute, 8ms);
    const std::uint64_t correlation = std::get<traces::OpRecord>(script.records().back().body).correlation;
    script.records().push_back({.body = traces::RepeatRecord{correlation, recorded}});
    script.download(compute, 5ms);
    return ms_with({.copy_repeats = wanted}, script);
  };
  CHECK(repeated(1, 4) == about(32 + 5));
  CHECK(repeated(4, 1) == about(2 + 5));
}

TEST_CASE("the staging on either side of a pageable copy's record changes with the copy") {
  Script script;
  script.download(compute, 10ms, traces::HostMemory::pageable);
  auto& copy = std::get<traces::OpRecord>(script.records().back().body);
  copy.time = {copy.time.start + 1ms, copy.time.end - 2ms};
  script.records().push_back({.body = traces::RepeatRecord{copy.correlation, 1}});
  script.kernel(compute, 5ms);

  CHECK(ms_with({.copy_repeats = 4}, script) == about(4 * 10 + 5));
  // The link's time for one staging buffer, 0.1 ms, is the only part that a faster host leaves alone.
  CHECK(ms_with({.to = with_rates(10, 10 / 1.5)}, script) == about(0.1 + 9.9 * 0.75 + 5));
}

TEST_CASE("a comparison of machines that pageable copies decide is pointed out") {
  const auto warns = [](Nanoseconds pinned_download, const WhatIf& what_if) {
    Script script;
    script.upload(compute, 10ms, traces::HostMemory::pageable);  // 50 MB
    script.download(compute, pinned_download);                   // 10 MB a millisecond
    return script.predict(what_if).warnings.contains(traces::warning::mostly_pageable);
  };
  const models::System target = with_rates(20, 5);

  CHECK(warns(4ms, {.to = target}));
  CHECK(warns(4ms, {.to = target, .pinned = true, .direction = models::Direction::d2h}));
  CHECK_FALSE(warns(6ms, {.to = target}));
  CHECK_FALSE(warns(4ms, {.to = target, .pinned = true}));
  CHECK_FALSE(warns(4ms, {}));

  Script few_bytes;
  few_bytes.upload(compute, 100us, traces::HostMemory::pageable);
  few_bytes.kernel(compute, 100ms);
  CHECK_FALSE(few_bytes.predict({.to = target}).warnings.contains(traces::warning::mostly_pageable));
}

TEST_CASE("pinning removes the staging before a copy, though the previous copy ended during it") {
  Script script;
  for (int column = 0; column < 10; ++column) script.upload(uploads, 10ms, traces::HostMemory::pageable);
  // A call returns once its last buffer is filled, and so the next call begins before that buffer has crossed the link.
  for (traces::Record& record : script.records()) {
    if (auto* copy = std::get_if<traces::OpRecord>(&record.body))
      copy->time = {copy->time.start + 500us, copy->time.end + 20us};
  }

  CHECK(ms_with({.pinned = true}, script) == about(10 * 5));
}

TEST_CASE("one copy's hiccup is in the control but not in the prediction") {
  Script script;
  for (int chunk = 0; chunk < 10; ++chunk) script.upload(uploads, 2ms);
  std::get<traces::OpRecord>(script.records().back().body).time.end += 30ms;

  const predict::Prediction prediction = script.predict(bandwidth(0.5));
  CHECK(ms(prediction.replayed) == about(10 * 2 + 30));
  CHECK(ms(prediction.predicted) == about(10 * 4));
}

TEST_CASE("the profiler's stall is in the control but not in the baseline") {
  Script script;
  script.upload(compute, 4ms);
  script.sync_device();
  script.work(3ms);
  const Interval stall{script.now(), script.now() + 20ms};
  script.records().push_back({.body = traces::RangeRecord{traces::RangeKind::profiler_stall, 1, stall}});
  script.sleep_until(stall.end);
  script.kernel(compute, 5ms);

  const predict::Prediction prediction = script.predict();
  CHECK(ms(prediction.replayed) == about(4 + 3 + 20 + 5));
  CHECK(ms(prediction.baseline) == about(4 + 3 + 5));
}

TEST_CASE("an assumed figure widens the range and is named, if the run depends on it") {
  Script script;
  script.upload(uploads, 40ms);
  models::System target = with_rates(20, 5);
  for (const models::Direction direction : models::directions)
    target.host_link.pinned[direction].bandwidth.spread = 0.2;

  const predict::Prediction prediction = script.predict({.to = target});
  CHECK(reach(prediction, "link_figure").low <= about(20 / 1.2));
  CHECK(reach(prediction, "link_figure").high >= about(20 / 0.8));
  CHECK(prediction.assumptions == std::vector<std::string>{"upload bandwidth of the system \"ideal\""});
  CHECK(script.predict({.to = with_rates(20, 5)}).high < prediction.high);
}

TEST_CASE("a run without copies is unmoved, and says why") {
  Script script;
  script.kernel(compute, 5ms);

  const predict::Prediction prediction = script.predict(bandwidth(0.1));
  CHECK(prediction.speedup() == 1);
  CHECK(prediction.warnings.contains(traces::warning::no_link_traffic));
}

TEST_CASE("a rate that the stand-in for the recording machine lends is called assumed") {
  const auto basis = [](traces::HostMemory memory) {
    Script script;
    script.upload(uploads, 4ms, memory);
    script.records().push_back({.body = traces::GpuRecord{.max_shared_bytes = 228 << 10}});
    const traces::Trace trace = script.trace();
    return predict::predict(trace, program::default_window(trace), std::nullopt, {}).upload_rate_basis;
  };
  CHECK(basis(traces::HostMemory::pageable) == "assumed");
  CHECK(basis(traces::HostMemory::pinned) == "fitted");
}

}  // namespace
}  // namespace linkcast::what_if
