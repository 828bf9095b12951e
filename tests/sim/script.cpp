#include "tests/sim/script.hpp"

#include <algorithm>
#include <utility>

#include "traces/trace_builder.hpp"

namespace linkcast {
namespace {

constexpr std::uint64_t pinned_bytes_per_ns = 10;
constexpr std::uint64_t pageable_bytes_per_ns = 5;
constexpr std::size_t launch_queue_depth = 1021;

StreamKey key(Lane lane) { return {1, lane}; }

}  // namespace

System Script::system() {
  System system{.name = "ideal"};
  for (const Direction direction : directions) {
    system.host_link.pinned[direction].bandwidth.value = {1e9 * pinned_bytes_per_ns};
    system.host_link.both_ways[direction].value = 1;
    system.host.pageable[direction].bandwidth.value = {1e9 * pageable_bytes_per_ns};
  }
  system.host.launch_latency.value = call_time;
  return system;
}

Script::Script(Setup setup) : setup_(setup) {
  records_.push_back({.body = SessionRecord{.profiler = setup.profiler}});
  if (setup.profiler != Profiler::linkcast) return;
  records_.push_back({.body = StreamRecord{key(legacy), StreamKind::legacy}});
  records_.push_back({.body = StreamRecord{key(blocking), StreamKind::blocking}});
  for (const Lane lane : {uploads, compute, downloads, spare}) {
    records_.push_back({.body = StreamRecord{key(lane), StreamKind::non_blocking}});
  }
}

void Script::call(std::string_view function, CallRecord details, Nanoseconds until) {
  details.blocked_before = std::exchange(blocked_, 0ns);
  if (setup_.profiler != Profiler::linkcast) details = {};
  details.thread = thread_;
  details.time = {now(), std::max(now(), until) + call_time};
  details.correlation = ++correlation_;
  records_.push_back({.name = function, .body = details});
  sleep_until(details.time.end);
}

Nanoseconds Script::drained(Lane lane) {
  return lane == legacy || lane == blocking ? std::max(lane_free_[legacy], lane_free_[blocking]) : lane_free_[lane];
}

void Script::launch(std::string_view function, std::string_view name, Lane lane, OpRecord op, Nanoseconds time) {
  std::vector<Nanoseconds>& ends = op_ends_[lane];
  const Nanoseconds room = ends.size() < launch_queue_depth ? 0ns : ends[ends.size() - launch_queue_depth];
  const Nanoseconds start = std::max({now(), room, drained(lane), engine_free_[op.copy]}) + call_time;
  op.time = {start, start + time};
  op.stream = key(lane);
  ends.push_back(lane_free_[lane] = op.time.end);
  if (op.kind == OpKind::copy) engine_free_[op.copy] = op.time.end;

  const bool blocks = function == "cudaMemcpy" || op.memory == HostMemory::pageable;
  call(function, {}, blocks ? op.time.end : room);
  op.correlation = correlation_;
  records_.push_back({.name = name, .body = op});
}

void Script::copy(std::string_view function, Lane lane, CopyKind direction, Nanoseconds time, HostMemory memory) {
  const bool pinned = memory == HostMemory::pinned;
  const std::uint64_t bytes = time.count() * (pinned ? pinned_bytes_per_ns : pageable_bytes_per_ns);
  launch(function, direction == CopyKind::h2d ? "upload" : "download", lane,
         {.kind = OpKind::copy, .copy = direction, .memory = memory, .bytes = bytes},
         pinned ? time * setup_.link_slowdown : time);
}

void Script::kernel(Lane lane, Nanoseconds time) { launch("cudaLaunchKernel", "kernel", lane, {}, time); }

void Script::upload(Lane lane, Nanoseconds time, HostMemory memory) {
  copy("cudaMemcpyAsync", lane, CopyKind::h2d, time, memory);
}

void Script::download(Lane lane, Nanoseconds time, HostMemory memory) {
  copy("cudaMemcpyAsync", lane, CopyKind::d2h, time, memory);
}

void Script::blocking_upload(Nanoseconds time, HostMemory memory) {
  copy("cudaMemcpy", legacy, CopyKind::h2d, time, memory);
}

void Script::host_function(Lane lane, Nanoseconds time) {
  lane_free_[lane] = std::max(now(), drained(lane)) + time;
  call("cudaLaunchHostFunc", {.stream = key(lane)});
}

Event Script::record(Lane lane) {
  const Event event = event_times_.size();
  event_times_.push_back(lane_free_[lane] = drained(lane));
  call("cudaEventRecord", {.stream = key(lane), .event = event});
  return event;
}

void Script::wait(Lane lane, Event event) {
  lane_free_[lane] = std::max(lane_free_[lane], event_times_[event]);
  call("cudaStreamWaitEvent", {.stream = key(lane), .event = event});
}

void Script::sync_event(Event event) { call("cudaEventSynchronize", {.event = event}, event_times_[event]); }

void Script::sync_stream(Lane lane) { call("cudaStreamSynchronize", {.stream = key(lane)}, drained(lane)); }

void Script::sync_device(std::string_view function) {
  Nanoseconds idle{};
  for (const auto& [lane, free] : lane_free_) idle = std::max(idle, free);
  call(function, {.stream = key(legacy)}, idle);
}

bool Script::query(Event event) {
  const bool ready = event_times_[event] <= now();
  call("cudaEventQuery", {.event = event, .not_ready = !ready});
  return ready;
}

void Script::poll(Event event) {
  while (!query(event)) work(10us);
}

void Script::block_until(Nanoseconds time, ThreadState state) {
  if (time <= now()) return;
  records_.push_back({.body = ThreadSampleRecord{thread_, (now() + time) / 2, state}});
  blocked_ += time - now();
  sleep_until(time);
}

void Script::range(std::string_view name, Nanoseconds start) {
  records_.push_back({.name = name, .body = RangeRecord{.thread = thread_, .time = {start, now()}}});
}

void Script::next_batch(Nanoseconds ready) {
  const Nanoseconds asked = now();
  sleep_until(ready);
  work(10us);
  range("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", asked);
}

Trace Script::trace() const {
  TraceBuilder builder;
  for (const Record& record : records_) builder.add(record);
  return std::move(builder).finish();
}

Prediction Script::predict(const WhatIf& what_if) const {
  const Trace recording = trace();
  return linkcast::predict(recording, default_window(recording), system(), what_if);
}

Prediction Script::predict_range(std::string_view name, const WhatIf& what_if) const {
  const Trace recording = trace();
  return linkcast::predict(recording, range_window(recording, name), system(), what_if);
}

}  // namespace linkcast
