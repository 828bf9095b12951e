#include "sim/report/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "models/base/units.hpp"
#include "sim/program/summary.hpp"

namespace linkcast::report {
namespace {

using Within = PerfettoWriter::Within;

std::string_view route_of(traces::CopyKind copy) {
  switch (copy) {
    case traces::CopyKind::h2d: return "host to device";
    case traces::CopyKind::d2h: return "device to host";
    case traces::CopyKind::d2d: return "within the device";
    case traces::CopyKind::peer: return "to a peer";
    case traces::CopyKind::h2h: return "within the host";
    case traces::CopyKind::other: break;
  }
  return "of another kind";
}

// The profiler's own name for a copy is not used, because it may be missing, or say "Pageable" of a buffer that the
// what-if pins.
std::string name_of_copy(const traces::Op& op, std::optional<models::Method> method) {
  if (op.migration != traces::Migration::none) return fmt::format("Migration {}", route_of(op.copy));
  if (op.crosses_host_link() && method && method != models::Method::pinned) {
    return fmt::format("Copy {}, {}", route_of(op.copy), to_string(*method));
  }
  if (!op.crosses_host_link() || op.memory == traces::HostMemory::unknown)
    return fmt::format("Copy {}", route_of(op.copy));
  const bool pageable = op.memory == traces::HostMemory::pageable && !method;
  const std::string_view memory = op.memory == traces::HostMemory::managed ? "managed"
                                  : pageable                               ? "pageable"
                                                                           : "pinned";
  return fmt::format("Copy {}, {}", route_of(op.copy), memory);
}

// Each copy adds its mean rate for as long as it runs.
class LinkUse {
 public:
  void add(Interval time, std::uint64_t bytes) {
    if (time.length() <= Nanoseconds(0)) return;
    const double gigabytes_per_second = static_cast<double>(bytes) / static_cast<double>(time.length().count());
    steps_.push_back({std::max(time.start, Nanoseconds(0)), gigabytes_per_second, 1});
    steps_.push_back({std::max(time.end, Nanoseconds(0)), -gigabytes_per_second, -1});
  }

  std::vector<PerfettoWriter::Sample> samples() && {
    std::ranges::stable_sort(steps_, {}, &Step::time);
    std::vector<PerfettoWriter::Sample> samples(1);
    int running = 0;
    for (const Step& step : steps_) {
      if (step.time > samples.back().time) samples.push_back({step.time, samples.back().value});
      running += step.copies;
      // Rounding must not leave an idle link in use.
      samples.back().value = running == 0 ? 0 : samples.back().value + step.rate;
    }
    return samples;
  }

 private:
  struct Step {
    Nanoseconds time{};
    double rate = 0;
    int copies = 0;
  };

  std::vector<Step> steps_;
};

}  // namespace

TimelineFile::TimelineFile(traces::OutputFile& file, const traces::Trace& trace) : trace_(trace), writer_(file) {}

void TimelineFile::add_recorded(const program::Window& window) {
  const Interval span = program::recorded_span(window, trace_);
  const auto shifted = [&](Interval time) { return Interval{time.start - span.start, time.end - span.start}; };
  const Run run = add_run(trace_, "Recorded", "measured", span.length());

  std::vector<Timed> timed;
  for (Index index = 0; index < trace_.ops.size(); ++index) {
    const traces::Op& op = trace_.ops[index];
    // Ops launched before the window are drawn if they still run in it, because the window's own ops wait for them.
    const bool earlier_launch = op.call != none && trace_.calls[op.call].time.start < span.start;
    if (contains(window, trace_, op) || (earlier_launch && op.time.end > span.start)) {
      timed.push_back({index, shifted(op.time)});
    }
  }
  add_streams(run, timed);
  add_link_use(run, timed);

  timed.clear();
  for (Index index = 0; index < trace_.calls.size(); ++index) {
    if (contains(window, trace_.calls[index])) timed.push_back({index, shifted(trace_.calls[index].time)});
  }
  add_calls(run, timed);
  add_ranges(run, span);
}

void TimelineFile::add_predicted(const replay::SimulatedRun& simulated, const what_if::WhatIf& what_if,
                                 const predict::Prediction& prediction) {
  const std::string name = fmt::format("Predicted for {}, within {} to {}", prediction.change,
                                       format_duration(prediction.low), format_duration(prediction.high));
  Run run = add_run(simulated.trace_or(trace_), name, "simulated", simulated.length);
  for (const models::Direction direction : models::directions) run.methods[direction] = what_if.method_for(direction);
  add_streams(run, simulated.ops);
  add_link_use(run, simulated.ops);
  add_calls(run, simulated.calls);
}

TimelineFile::Run TimelineFile::add_run(const traces::Trace& trace, std::string_view name, std::string_view origin,
                                        Nanoseconds length) {
  const std::string result = fmt::format("{} {}", format_duration(length), origin);
  const Run run{trace, writer_.add_process(fmt::format("{}: {}", name, result)), origin};
  writer_.add_slices(run.process, fmt::format("Whole run ({})", origin), {{{{}, length}, result}}, Within::beside);
  return run;
}

void TimelineFile::add_streams(const Run& run, std::span<const Timed> ops) {
  traces::NameTable copy_names;
  std::vector<Slices> by_stream(run.trace.streams.size());
  std::vector<const traces::Op*> example(run.trace.streams.size());
  for (const auto& [index, time] : ops) {
    const traces::Op& op = run.trace.ops[index];
    std::string_view name = op.kind == traces::OpKind::memset ? "Memset" : run.trace.names[op.name];
    if (op.kind == traces::OpKind::copy)
      name = copy_names[copy_names.intern(name_of_copy(op, run.methods[program::direction_of(op)]))];
    by_stream[op.stream].push_back({time, name, op.bytes});
    if (example[op.stream] == nullptr || op.migration == traces::Migration::none) example[op.stream] = &op;
  }

  // Stream ids repeat across the contexts that share a GPU. The whole trace decides, so that all runs name rows alike.
  std::map<std::pair<std::uint32_t, std::uint32_t>, int> uses;
  for (const traces::Stream& stream : run.trace.streams) ++uses[{stream.device, stream.id}];
  for (Index index = 0; index < by_stream.size(); ++index) {
    if (by_stream[index].empty()) continue;
    const traces::Stream& stream = run.trace.streams[index];
    std::string row = example[index]->migration == traces::Migration::none
                          ? fmt::format("stream {}", stream.id)
                          : fmt::format("migrations {}", route_of(example[index]->copy));
    if (uses[{stream.device, stream.id}] > 1) row += fmt::format(" of context {}", stream.context);
    writer_.add_slices(run.process, fmt::format("GPU {} {} ({})", stream.device, row, run.origin),
                       std::move(by_stream[index]), Within::beside);
  }
}

void TimelineFile::add_link_use(const Run& run, std::span<const Timed> ops) {
  std::map<std::uint32_t, models::PerDirection<LinkUse>> by_device;
  for (const auto& [index, time] : ops) {
    const traces::Op& op = run.trace.ops[index];
    models::PerDirection<LinkUse>& link = by_device[run.trace.streams[op.stream].device];
    if (op.crosses_host_link()) link[program::direction_of(op)].add(time, op.bytes);
  }
  for (auto& [device, link] : by_device) {
    for (const models::Direction direction : models::directions) {
      const std::string_view route =
          route_of(direction == models::Direction::h2d ? traces::CopyKind::h2d : traces::CopyKind::d2h);
      writer_.add_counter(run.process, fmt::format("GPU {} link, {} ({})", device, route, run.origin), "GB/s",
                          std::move(link[direction]).samples());
    }
  }
}

void TimelineFile::add_calls(const Run& run, std::span<const Timed> calls) {
  std::vector<Slices> by_thread(run.trace.threads.size());
  for (const auto& [index, time] : calls) {
    const traces::Call& call = run.trace.calls[index];
    by_thread[call.thread].push_back({time, run.trace.names[call.name]});
  }
  add_thread_rows(run, "calls", std::move(by_thread));
}

void TimelineFile::add_ranges(const Run& run, Interval span) {
  std::vector<Slices> by_thread(run.trace.threads.size());
  Slices stalls;  // these name no thread
  for (const traces::Range& range : run.trace.ranges) {
    const Interval part{std::max(range.time.start, span.start), std::min(range.time.end, span.end)};
    // Leave out a range that ends just as the window starts, or starts just as it ends.
    if (part.length() <= Nanoseconds(0) && part != range.time) continue;
    const Interval time{part.start - span.start, part.end - span.start};
    if (range.kind == traces::RangeKind::annotation) {
      by_thread[range.thread].push_back({time, run.trace.names[range.name]});
    } else {
      stalls.push_back({time, range.kind == traces::RangeKind::queue_full ? "Launch queue full" : "Profiler at work"});
    }
  }
  writer_.add_slices(run.process, fmt::format("Stalls ({})", run.origin), std::move(stalls), Within::beside);
  add_thread_rows(run, "ranges", std::move(by_thread));
}

void TimelineFile::add_thread_rows(const Run& run, std::string_view what, std::vector<Slices> by_thread) {
  const bool one_process = std::ranges::all_of(run.trace.threads, [&](const traces::Thread& thread) {
    return thread.process == run.trace.threads.front().process;
  });
  for (Index index = 0; index < by_thread.size(); ++index) {
    const traces::Thread& thread = run.trace.threads[index];
    std::string owner = one_process ? "Thread" : fmt::format("Process {} thread", thread.process);
    // Processes are numbered in the order of their files, in which rank 10 comes before rank 2.
    if (!one_process && std::ranges::count(run.trace.ranks, thread.process, &traces::Rank::process) == 1) {
      owner = fmt::format("Rank {} thread",
                          std::ranges::find(run.trace.ranks, thread.process, &traces::Rank::process)->number);
    }
    writer_.add_slices(run.process,
                       fmt::format("{} {} {} ({})", owner, static_cast<std::int64_t>(thread.id), what, run.origin),
                       std::move(by_thread[index]), Within::nested);
  }
}

}  // namespace linkcast::report
