#include "sim/analysis/analysis.hpp"

#include "models/base/busy_time.hpp"
#include "models/base/parallel_tasks.hpp"
#include "models/link_scaling.hpp"
#include "sim/analysis/ceiling.hpp"
#include "sim/analysis/possible_saving.hpp"
#include "sim/program/unseen_reads.hpp"
#include "sim/what_if/host.hpp"
#include "sim/what_if/host_route.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::analysis {
namespace {

Bottleneck largest_part(const TimeByCause& path) {
  // A run that takes no time is not bound by the link.
  if (path.total() == Nanoseconds(0)) return Bottleneck::gpu;
  return std::ranges::max(bottlenecks, {}, [&](Bottleneck part) { return path.of(part); });
}

// The function that takes over half of the host's part of the path, if any.
std::string_view slow_allocation_in(const CriticalPath& path) {
  for (const auto& [function, time] : path.allocations) {
    if (time > path.by_cause.of(Bottleneck::host) / 2) return function;
  }
  return {};
}

// Adds what the run on the `endless` link takes once the host need not stage its copies. Pinning spares all staging.
// A link that reads pageable memory spares only the driver's, since a library fills its own buffer on any link.
void add_staging(const replay::Replayer& replayer, const models::System& endless, bool target_stages,
                 what_if::WhatIf what_if, RunVerdict& verdict) {
  const replay::Recording& recording = replayer.recording();
  const traces::Trace& trace = recording.program.trace;
  std::vector<bool> pageable_calls(trace.calls.size());
  bool by_driver = false;
  bool by_library = false;
  for (const Index index : recording.program.launched) {
    const traces::Op& op = trace.ops[index];
    by_library |= recording.staged[index];
    if (!op.crosses_host_link() || op.memory != traces::HostMemory::pageable) continue;
    by_driver = true;
    if (op.call != none) pageable_calls[op.call] = true;
  }
  if (what_if.pinned || what_if.method || (!by_driver && !by_library)) return;
  what_if.pinned = true;
  verdict.without_staging = replayer.run(endless, what_if);
  verdict.library_stages = by_library;
  verdict.loader_pins = !what_if.loader.pinning && replay::loader_change(recording.loader, what_if).pinning;
  if (!by_driver || !target_stages) return;
  what_if.only_calls = std::move(pageable_calls);
  verdict.without_driver_staging =
      by_library || verdict.loader_pins ? replayer.length(endless, what_if) : verdict.without_staging;
}

// The share of the run in which a GPU moves data to or from another, without NCCL's waits for late ranks.
double share_of_exchanges(const traces::Trace& trace, const replay::SimulatedRun& run) {
  std::vector<Interval> moving;
  for (const auto& [index, time] : run.ops) {
    if (!trace.ops[index].is_nccl && trace.ops[index].copy != traces::CopyKind::peer) continue;
    const auto wait = run.peer_waits.find(index);
    const Nanoseconds waited = wait == run.peer_waits.end() ? Nanoseconds(0) : wait->second;
    moving.push_back({std::clamp(time.start + waited, time.start, time.end), time.end});
  }
  return Duration(BusyTime(std::move(moving)).during({{}, run.length})) / std::max(run.length, Nanoseconds(1));
}

std::string_view origin_of_peak(const LinkLoad& link, const what_if::WhatIf& what_if) {
  const bool is_on_host_link = link.from == "host" || link.to == "host";
  const bool is_changed = is_on_host_link == (what_if.link == models::host_link_key) &&
                          what_if.applies_to(link.from == "host" ? models::Direction::h2d : models::Direction::d2h);
  if (what_if.bandwidth_scale != 1 && is_changed) return "scaled";
  return replay::origin_in_words(*link.peak);
}

replay::SimulatedRun run_as_recorded(const program::Program& program, const graph::BuiltGraph& built) {
  const Interval span = program.span;
  replay::SimulatedRun run{.length = span.length()};
  for (Index index = 0; index < program.trace.ops.size(); ++index) {
    const traces::Op& op = program.trace.ops[index];
    if ((op.time.end > span.start && op.time.start < span.end) || contains(program.window, program.trace, op)) {
      run.ops.push_back({index, {op.time.start - span.start, op.time.end - span.start}});
    }
  }
  for (const graph::NcclNodes& kernel : built.nccl) {
    run.peer_waits[kernel.op] =
        built.graph.nodes()[kernel.moving].recorded.start - program.trace.ops[kernel.op].time.start;
  }
  return run;
}

void retime(const traces::Trace& trace, Analysis& analysis) {
  program::Summary& summary = analysis.summary;
  summary.span = analysis.run.length;
  summary.compute = analysis.time.compute();
  summary.exposed_transfer = analysis.time.exposed_transfer;
  summary.idle = analysis.time.idle.total();
  models::PerDirection<BusyTime> link;
  for (const auto& [op, time] : analysis.run.ops) {
    if (trace.ops[op].crosses_host_link()) link[program::direction_of(trace.ops[op])].add(time);
  }
  for (const models::Direction direction : models::directions) {
    summary.link_busy[direction] = link[direction].during({{}, summary.span});
  }
  summary.pageable_bytes = {};
  for (const CopyClass& copies : analysis.copies) {
    if (copies.memory == traces::HostMemory::pageable) summary.pageable_bytes[copies.direction] += copies.bytes;
  }
}

}  // namespace

Analyzer::Analyzer(const replay::Replayer& replayer)
    : program_(replayer.recording().program),
      source_(replayer.recording().source),
      replayer_(replayer),
      paths_(program_, replayer.built()) {}

CriticalPath Analyzer::path_on(const models::System& target, const what_if::WhatIf& what_if,
                               const replay::CopyModel& copies) const {
  const replay::KernelTimes kernels = replayer_.split_kernels(target, what_if);
  return paths_.simulated(replayer_.explain(target, what_if), copies, kernels);
}

// Decides the bottleneck with a second replay, on an infinitely fast link. The critical path alone would blame a link
// that is barely slower than the GPU, and miss one that staged copies wait for.
RunVerdict Analyzer::judge(models::System target, const what_if::WhatIf& what_if, const replay::CopyModel& copies,
                           const CriticalPath& critical) const {
  const TimeByCause& path = critical.by_cause;
  const models::System as_given = target;
  for (const models::Direction direction : models::directions) {
    models::scale_bandwidth(target.host_link, direction, what_if::endless_scale);
    what_if::spare_links_behind(target, what_if.data_on, direction);
  }
  RunVerdict verdict{.bound_by = largest_part(path),
                     .path = path,
                     .length = path.total(),
                     .has_host_link = source_.has_host_link() || what_if.to,
                     .lacks_ranks = program_.trace.ranks.size() < program_.trace.world_size,
                     .slow_allocation = std::string(slow_allocation_in(critical))};
  const replay::Recording& recording = replayer_.recording();
  verdict.hides_reads = !recording.host_use.all_kernels_described && !program::shows_host_allocations(program_.trace);
  if (const double latency_scale = endless_link(recording).latency_scale; latency_scale != 1) {
    verdict.with_endless_bandwidth = replayer_.length(target, what_if);
    for (const models::Direction direction : models::directions)
      models::scale_latency(target.host_link, direction, latency_scale);
  }
  std::optional<replay::Replayer> instant;
  if (recording.job.reaches_peers()) {
    verdict.with_endless_host_link = replayer_.length(target, what_if);
    instant.emplace(replayer_, without_exchanges(replayer_));
  }
  const TimeByCause endless = paths_
                                  .simulated((instant ? *instant : replayer_).explain(target, what_if), copies,
                                             replayer_.split_kernels(target, what_if))
                                  .by_cause;
  verdict.with_endless_link = endless.total();
  verdict.then_bound_by = largest_part(endless);
  add_staging(instant ? *instant : replayer_, target, what_if::needs_staging(as_given), what_if, verdict);

  const bool link_only_just_leads = verdict.bound_by == Bottleneck::link && verdict.link_saving() < least_link_saving;
  if (link_only_just_leads) {
    verdict.bound_by = verdict.then_bound_by;
    verdict.path = endless;
  }
  if (path.total() - endless.total() > endless.of(verdict.then_bound_by)) verdict.bound_by = Bottleneck::link;
  verdict.possible_saving = find_possible_saving({replayer_, what_if, as_given, target}, verdict, endless);
  return verdict;
}

// The critical path and the stalls must tell one story. The path may run through a loader that only just leads, or
// through a second producer, which the stalls know nothing of. The path without the loader shows which it is.
void Analyzer::add_stalls(const models::System& target, const what_if::WhatIf& what_if, const replay::CopyModel& copies,
                          Analysis& analysis) const {
  std::optional<DataStalls>& stalls = analysis.stalls = split_stalls(replayer_, target, what_if);
  RunVerdict& verdict = analysis.verdict;
  if (!stalls || verdict.bound_by != Bottleneck::loader || stalls->loader >= least_link_saving * Duration(stalls->run))
    return;
  verdict.path = Analyzer(*with_instant_loader(replayer_, what_if)).path_on(target, what_if, copies).by_cause;
  verdict.bound_by = largest_part(verdict.path);
  if (verdict.bound_by == Bottleneck::loader) stalls.reset();
}

void Analyzer::describe_run(const replay::Retiming& change, const replay::KernelTimes& kernels,
                            const what_if::WhatIf& what_if, Analysis& analysis) const {
  const traces::Trace& trace = program_.trace;
  analysis.summary = program::summarize(trace, program_.window);
  replayer_.recording().host_use.amend(analysis.summary.warnings);
  analysis.host_kernels = list_host_kernels(replayer_.recording());
  const auto time_of = [&](std::span<const replay::SimulatedRun::Timed> ops) {
    return break_down(trace, replayer_.recording().host_use, kernels, analysis.run, analysis.path, ops);
  };
  analysis.time = time_of(analysis.run.ops);
  const std::vector<std::uint32_t>& devices = replayer_.recording().job.devices;
  std::map<std::uint32_t, std::vector<replay::SimulatedRun::Timed>> by_device;
  for (const replay::SimulatedRun::Timed& op : analysis.run.ops) {
    if (devices.size() > 1) by_device[trace.streams[trace.ops[op.index].stream].device].push_back(op);
  }
  for (const std::uint32_t device : devices) by_device.try_emplace(device);
  analysis.gpus.resize(devices.size());
  parallel_for(devices.size(), usable_cores(), {}, [&](std::size_t gpu) {
    analysis.gpus[gpu] = {devices[gpu], devices.size() == 1 ? analysis.time : time_of(by_device.at(devices[gpu]))};
  });
  analysis.links = load_links(trace, program_.window, analysis.run, replayer_.recording().job, change.target);
  for (LinkLoad& link : analysis.links) {
    if (link.peak) link.peak_origin = origin_of_peak(link, what_if);
  }
  analysis.copies = classify_copies(trace, program_.window, analysis.run, change.copies, replayer_.recording().staged);
  analysis.steps = time_steps(program_, program::find_main_loop(trace, program_.window), analysis.run);
}

Analysis Analyzer::recorded() const {
  const what_if::WhatIf as_it_is;
  const replay::Retiming change(replayer_.recording(), source_.system, as_it_is);
  Analysis analysis;
  const replay::KernelTimes kernels = replayer_.split_recorded_kernels();
  Nanoseconds replayed{};
  const auto find_verdict = [&] {
    analysis.verdict = judge(source_.system, as_it_is, change.copies, path_on(source_.system, as_it_is, change.copies));
    add_stalls(source_.system, as_it_is, change.copies, analysis);
  };
  const auto describe_recording = [&] {
    {
      const engine::ExplainedTimeline control = replayer_.explain_control();
      replayed = control.timeline.back().end;
      analysis.path = paths_.recorded(control.reasons, change.copies, kernels);
    }
    analysis.run = run_as_recorded(program_, replayer_.built());
    describe_run(change, kernels, as_it_is, analysis);
  };
  in_parallel("analyzing", {find_verdict, describe_recording});
  analysis.verdict.exchange_share = share_of_exchanges(program_.trace, analysis.run);
  analysis.measured_links = measure_links(replayer_.recording(), change.target);
  traces::count_warning(analysis.summary.warnings, traces::warning::control_off,
                        replay::is_control_off(replayed, analysis.run.length) ? 1 : 0);
  return analysis;
}

Analysis Analyzer::predicted(const what_if::WhatIf& what_if) const {
  what_if::check_has_timeline(what_if);
  if (const auto changed = replayer_.under(what_if); changed.get() != &replayer_)
    return Analyzer(*changed).predicted(what_if);
  const models::System target = replayer_.target_of(source_.system, what_if);
  const replay::Retiming change(replayer_.recording(), target, what_if);
  const replay::KernelTimes kernels = replayer_.split_kernels(target, what_if);
  Analysis analysis{.change = describe(what_if)};
  {
    const engine::ExplainedTimeline run = replayer_.explain(target, what_if);
    analysis.path = paths_.simulated(run, change.copies, kernels);
    analysis.run = replay::lay_out_run(replayer_, run.timeline);
  }
  const auto find_verdict = [&] {
    analysis.verdict = judge(target, what_if, change.copies, analysis.path);
    add_stalls(target, what_if, change.copies, analysis);
  };
  const auto describe_prediction = [&] {
    std::ranges::stable_sort(analysis.run.ops, {}, [](const replay::SimulatedRun::Timed& op) { return op.time.start; });
    describe_run(change, kernels, what_if, analysis);
  };
  in_parallel("analyzing", {find_verdict, describe_prediction});
  analysis.verdict.exchange_share = share_of_exchanges(program_.trace, analysis.run);
  retime(program_.trace, analysis);
  return analysis;
}

Analysis analyze(const traces::Trace& trace, const program::Window& window, const std::optional<models::System>& from,
                 const std::optional<what_if::WhatIf>& what_if) {
  const replay::Recording recording(trace, window, from);
  const replay::Replayer replayer(recording);
  const Analyzer analyzer(replayer);
  return what_if ? analyzer.predicted(*what_if) : analyzer.recorded();
}

}  // namespace linkcast::analysis
