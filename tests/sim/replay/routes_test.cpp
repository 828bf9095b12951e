// What-ifs on a machine's links and topology. Times in comments are milliseconds.

#include "models/yaml/system_file.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::replay {
namespace {

// The host links are those of Script::system(). GPUs 0 and 1 share a switch, and so do 2 and 3.
models::System box() {
  return yaml::parse_system(R"(
format: 1
name: box
host_link:
  pinned: {bandwidth: {value: 10 GB/s, origin: measured}, latency: 0}
  both_ways: {value: 100%, origin: measured}
  methods:
    staged: {bandwidth: 8 GB/s, latency: 0}
    zero_copy: {h2d: {bandwidth: {value: 5 GB/s, origin: measured}, latency: 0}}
host: {pageable: {bandwidth: 5 GB/s, latency: 0}, launch_latency: 2 us, sync_latency: 0}
links:
  memory: {bandwidth: {value: 32 GB/s, origin: measured}}
  uplink: {bandwidth: {value: 12.5 GB/s, origin: measured}}
  socket: {bandwidth: {value: 4 GB/s, origin: measured}}
  nvlink: {bandwidth: {value: 50 GB/s, origin: measured}}
  nvme: {bandwidth: {value: 2 GB/s, spread: 20%}, latency: {value: 1 ms, origin: measured}}
topology:
  - {link: memory, from: numa0, to: cpu0}
  - {link: memory, from: numa1, to: cpu1}
  - {link: socket, from: cpu0, to: cpu1}
  - {link: uplink, from: cpu0, to: switch0-1}
  - {link: host_link, from: switch0, to: gpu0-1}
  - {link: host_link, from: switch1, to: gpu2-3}
  - {link: nvlink, from: gpu0, to: gpu1}
  - {link: nvme, from: drive0, to: switch0}
)",
                            "box.yaml");
}

constexpr std::string_view data_at_home = "that the data is in the host memory of box (no --data-on drive0)";

predict::Prediction on_box(const Script& script, what_if::WhatIf what_if) {
  what_if.to = box();
  return script.predict(what_if);
}

double ms_on_box(const Script& script, const what_if::WhatIf& what_if) { return ms(on_box(script, what_if).predicted); }

predict::Prediction from_box(const Script& script, const what_if::WhatIf& what_if) {
  const traces::Trace trace = script.trace();
  return predict::predict(trace, program::default_window(trace), box(), what_if);
}

traces::OpRecord& last_op(Script& script) { return std::get<traces::OpRecord>(script.records().back().body); }

Script up_then_down() {
  Script script;
  script.upload(compute, 10ms);   // 100 MB
  script.download(compute, 4ms);  // 40 MB
  return script;
}

TEST_CASE("a change to the link can be kept to one direction") {
  CHECK(ms_on_box(up_then_down(), {.bandwidth_scale = 0.5, .direction = models::Direction::h2d}) == about(20 + 4));
  CHECK(ms_on_box(up_then_down(), {.bandwidth_scale = 0.5, .direction = models::Direction::d2h}) == about(10 + 8));
  CHECK(ms_on_box(up_then_down(), {.extra_latency = 3ms, .direction = models::Direction::d2h}) == about(10 + 7));
}

TEST_CASE("latency is scaled as the curve has it, and added as it is given") {
  Script script;
  for (int copy = 0; copy < 4; ++copy) script.upload(uploads, 2ms);
  // The curve says 2 + 2 for these copies, which took half of that.
  models::System source = Script::system();
  source.host_link.pinned.h2d.latency = {2ms, models::Origin::assumed, "", 0.5};
  const traces::Trace trace = script.trace();
  const auto with = [&](const what_if::WhatIf& what_if) {
    return predict::predict(trace, program::default_window(trace), source, what_if);
  };

  CHECK(ms(with({.extra_latency = 1ms}).predicted) == about(4 * (2 + 1)));
  const predict::Prediction tripled = with({.latency_scale = 3});
  CHECK(ms(tripled.predicted) == about(4 * 2 * (6 + 2) / 4.0));
  // It may be as little as 1, at both ends of the ratio.
  CHECK(ms(tripled.low) <= about(4 * 2 * (3 + 2) / 3.0));
  CHECK(tripled.assumptions == std::vector<std::string>{"upload latency of the system \"ideal\""});
}

TEST_CASE("the narrowest link on the route sets the rate") {
  const Script script = up_then_down();
  CHECK(ms_on_box(script, {}) == about(14));
  CHECK(ms_on_box(script, {.bandwidth_scale = 4}) == about(140 / 12.5));
  CHECK(on_box(script, {.bandwidth_scale = 4}).warnings.contains(traces::warning::another_link_limits));
  CHECK_FALSE(on_box(script, {.bandwidth_scale = 1.2}).warnings.contains(traces::warning::another_link_limits));
  CHECK(ms_on_box(script, {.bandwidth_scale = 0.4, .link = "uplink"}) == about(140 / 5.0));
  CHECK(ms_on_box(script, {.extra_latency = 5ms, .link = "socket"}) == about(14));
  CHECK(ms_on_box(script, {.extra_latency = 5ms, .link = "socket", .data_on = "numa1"}) == about(140 / 4.0 + 2 * 5));
  CHECK(on_box(script, {.data_on = "numa1"}).upload_rate.bytes_per_second == 4e9);
}

TEST_CASE("data on a drive comes at the drive's rate, and slower through host memory") {
  what_if::WhatIf what_if{.data_on = "drive0", .direction = models::Direction::h2d, .gpudirect = true};
  const predict::Prediction direct = on_box(up_then_down(), what_if);
  CHECK(ms(direct.predicted) == about(1 + 100 / 2.0 + 4));
  CHECK(ms(direct.high) >= about(1 + 100 / 1.6 + 4));
  CHECK(direct.assumptions == std::vector<std::string>{"nvme upload bandwidth of the system \"box\""});

  // A quarter of the second leg's 10 is not hidden.
  what_if.gpudirect = false;
  CHECK(ms_on_box(up_then_down(), what_if) == about(1 + 50 + 2.5 + 4));
}

TEST_CASE("how much of a stop in host memory is hidden is an assumption, and part of the range") {
  models::System machine = box();
  machine.links.at("nvme").pinned.h2d.bandwidth = {{2e9}, models::Origin::measured};
  const predict::Prediction staged =
      up_then_down().predict({.to = machine, .data_on = "drive0", .direction = models::Direction::h2d});
  // From all of the second leg's 10 to half of it.
  CHECK(reach(staged, "link_figure").low == about(1 + 50 + 4));
  CHECK(reach(staged, "link_figure").high == about(1 + 50 + 5 + 4));
  CHECK(staged.assumptions ==
        std::vector<std::string>{"overlap of copies into and out of the host memory of the system \"box\""});
}

TEST_CASE("GPUDirect does away with a pageable buffer") {
  Script script;
  script.upload(uploads, 20ms, traces::HostMemory::pageable);  // 100 MB
  script.kernel(compute, 15ms);
  what_if::WhatIf fast_drive{.bandwidth_scale = 50, .link = "nvme", .data_on = "drive0", .gpudirect = true};
  CHECK(ms_on_box(script, fast_drive) == about(15));  // beside 1 + 10 for the upload
  fast_drive.gpudirect = false;
  CHECK(ms_on_box(script, fast_drive) >= about(20 + 15));
}

TEST_CASE("a change that cannot take effect is pointed out") {
  const Script script = up_then_down();
  CHECK(on_box(script, {.bandwidth_scale = 2, .link = "nvlink"}).warnings.contains(traces::warning::no_link_traffic));
  CHECK_FALSE(
      on_box(script, {.bandwidth_scale = 2, .link = "uplink"}).warnings.contains(traces::warning::no_link_traffic));

  CHECK(on_box(script, {}).assumptions == std::vector<std::string>{std::string(data_at_home)});
  CHECK(on_box(script, {.data_on = "numa0"}).assumptions.empty());

  models::System faster = box();
  CHECK_FALSE(script.predict({.to = faster}).warnings.contains(traces::warning::another_link_limits));
  faster.host_link.pinned.h2d.bandwidth.value = {20e9};
  CHECK(script.predict({.to = faster}).warnings.contains(traces::warning::another_link_limits));
}

TEST_CASE("replicas keep pace with the one whose route is slowest") {
  models::System machine = box();
  machine.links.at("socket").pinned.h2d.bandwidth.value = {100e9};
  for (models::Connection& connection : machine.topology) {
    if (connection.to == "switch1") connection.from = "cpu1";
  }
  Script script;
  script.upload(compute, 10ms);
  what_if::WhatIf what_if{.to = machine, .extra_latency = 30ms, .link = "socket", .data_on = "numa0", .replicas = 2};
  CHECK(ms(script.predict(what_if).predicted) == about(2 * 100 / 12.5));
  what_if.replicas = 3;  // the third is on the other socket
  CHECK(ms(script.predict(what_if).predicted) == about(10 + 30));
}

TEST_CASE("what stands in for the recording machine lends no measurements") {
  Script script;
  for (int copy = 0; copy < 4; ++copy) script.upload(compute, 20ms, traces::HostMemory::pageable);
  const traces::Trace trace = script.trace();
  const predict::Prediction pinned =
      predict::predict(trace, program::default_window(trace), std::nullopt, {.pinned = true});
  CHECK(pinned.upload_rate_basis == "assumed");
  CHECK(pinned.assumptions == std::vector<std::string>{"upload bandwidth of " + pinned.source.name});
  CHECK(pinned.source.host.pageable.h2d.bandwidth.origin == models::Origin::measured);
}

TEST_CASE("what a machine lacks is refused") {
  const Script script = up_then_down();
  const auto refusal = [&](const what_if::WhatIf& what_if) -> std::string {
    try {
      script.predict(what_if);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "";
  };
  CHECK(refusal({.replicas = 2}).starts_with("of the recording machine only the host link is known"));
  CHECK(refusal({.to = box(), .replicas = 5}).starts_with("box has 4 GPUs, and 5 are needed"));
  CHECK(refusal({.to = box(), .link = "uplnk"}) == "box has no link \"uplnk\"; did you mean uplink?");
  CHECK(refusal({.to = box(), .data_on = "cxl0"}).find("cxl0") != std::string::npos);
  CHECK(
      refusal({.to = box(), .method = models::Method::zero_copy}).starts_with("box has no d2h figures for zero_copy"));
}

TEST_CASE("replicas share a switch, and then the host's memory") {
  Script script;
  script.upload(compute, 10ms);
  script.kernel(compute, 30ms);
  CHECK(ms_on_box(script, {.replicas = 2}) == about(2 * 100 / 12.5 + 30));
  CHECK(ms_on_box(script, {.replicas = 4}) == about(2 * 100 / 12.5 + 30));
  CHECK(ms_on_box(script, {.bandwidth_scale = 0.5, .link = "memory", .replicas = 4}) == about(4 * 100 / 16.0 + 30));
  // Out of step, each would find the links free.
  CHECK(reach(on_box(script, {.replicas = 2}), "replica_timing").low == about(10 + 30));

  // Not so if there is nothing to do but copy.
  Script copying;
  copying.upload(compute, 10ms);
  CHECK(reach(on_box(copying, {.replicas = 2}), "replica_timing").low == about(16));
}

TEST_CASE("the GPUs of a trace share what their device numbers make them share") {
  const auto uploading_on = [](std::initializer_list<std::uint32_t> devices) {
    Script script;
    for (const std::uint32_t device : devices) {
      script.upload(uploads, 10ms);
      traces::OpRecord& op = last_op(script);
      op.device = op.stream.context = device;
      op.time = {script.now(), script.now() + 10ms};
    }
    return on_box(script, {});
  };
  CHECK(ms(uploading_on({0, 1}).predicted) == about(2 * 100 / 12.5));
  CHECK(ms(uploading_on({0, 2}).predicted) == about(10));
  // Numbers that the box lacks start again from 0, and too many GPUs get a host link each.
  CHECK(ms(uploading_on({4, 6}).predicted) == about(16));
  CHECK(ms(uploading_on({0, 1, 2, 3, 4}).predicted) == about(10));
}

TEST_CASE("a peer copy is re-timed on its own route") {
  const auto to_peer = [](std::uint32_t peer) {
    Script script;
    script.upload(compute, 4ms);
    traces::OpRecord& op = last_op(script);
    op.copy = traces::CopyKind::peer;
    op.peer_device = peer;
    op.bytes = 100'000'000;
    return script;
  };
  // Without a way on the recording machine, the target's curve stands alone.
  CHECK(ms_on_box(to_peer(1), {}) == about(100 / 50.0));
  CHECK(ms_on_box(to_peer(2), {}) == about(100 / 10.0));
  // With one, the copy goes on taking twice what the curve says.
  CHECK(ms(from_box(to_peer(1), {.bandwidth_scale = 0.25, .link = "nvlink"}).predicted) == about(2 * 100 / 12.5));
  CHECK(ms(from_box(to_peer(1), {.peer_access = false}).predicted) == about(2 * (10 + 5)));
  CHECK(from_box(to_peer(1), {}).warnings == traces::Warnings{{"peer_traffic", 1}});

  // A target of one GPU becomes two cards without peer access, so the copy crosses both of their links.
  CHECK(ms(from_box(to_peer(1), {.to = Script::system()}).predicted) == about(2 * (10 + 5)));

  const predict::Prediction kept = on_box(to_peer(0), {});
  CHECK(ms(kept.predicted) == about(4));
  CHECK(kept.warnings.contains(traces::warning::peer_traffic));
}

TEST_CASE("one copy engine serves the directions in turn, and four run two uploads side by side") {
  Script opposed;
  opposed.upload(uploads, 10ms);
  opposed.download(downloads, 4ms);
  CHECK(ms_on_box(opposed, {}) == about(10));
  CHECK(ms_on_box(opposed, {.copy_engines = 1}) == about(14));

  Script queued;
  queued.upload(uploads, 10ms);
  queued.upload(compute, 2ms);
  queued.kernel(compute, 20ms);
  CHECK(ms_on_box(queued, {.copy_engines = 3}) == about(10 + 2 + 20));
  CHECK(ms_on_box(queued, {.copy_engines = 4}) == about(2 * 2 + 20));
}

TEST_CASE("kernel speed leaves copies alone") {
  Script script = up_then_down();
  script.kernel(compute, 12ms);
  CHECK(ms_on_box(script, {.kernel_speed = 4}) == about(14 + 3));
}

TEST_CASE("another method takes each copy's place, and the range covers how it might overlap") {
  Script serial;
  serial.upload(compute, 10ms);
  serial.kernel(compute, 8ms);
  const predict::Prediction read_by_kernel = on_box(serial, {.method = models::Method::zero_copy});
  CHECK(ms(read_by_kernel.predicted) == about(20 + 8));
  CHECK(reach(read_by_kernel, "method_overlap").low == about(20));

  Script overlapped;
  overlapped.upload(uploads, 10ms);
  overlapped.kernel(compute, 8ms);
  const predict::Prediction pageable = on_box(overlapped, {.method = models::Method::pageable});
  CHECK(ms(pageable.predicted) == about(20));
  CHECK(reach(pageable, "method_overlap").high >= about(20 + 8));

  const predict::Prediction staged = on_box(serial, {.method = models::Method::staged});
  CHECK(ms(staged.predicted) == about(12.5 + 8));
  CHECK(staged.assumptions ==
        std::vector<std::string>{std::string(data_at_home), "staged upload bandwidth of the system \"box\""});
  CHECK(ms_on_box(serial, {.bandwidth_scale = 0.5, .method = models::Method::staged}) == about(20 + 8));
}

TEST_CASE("a call goes on blocking where its method keeps the host busy") {
  Script script;
  script.upload(uploads, 20ms, traces::HostMemory::pageable);  // 100 MB
  script.download(downloads, 8ms, traces::HostMemory::pageable);
  script.kernel(compute, 30ms);
  CHECK(ms_on_box(script, {.method = models::Method::staged}) == about(12.5 + 5 + 30));
  CHECK(ms_on_box(script, {.method = models::Method::pinned}) == about(30));
  CHECK(ms_on_box(script, {.pinned = true, .direction = models::Direction::h2d}) == about(8 + 30));
}

}  // namespace
}  // namespace linkcast::replay
