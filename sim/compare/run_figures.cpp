#include "sim/compare/run_figures.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <boost/core/demangle.hpp>
#include <numeric>
#include <set>

#include "models/base/busy_time.hpp"
#include "models/base/rounding.hpp"
#include "models/topology.hpp"
#include "sim/predict/fitted_errors.hpp"
#include "sim/predict/noise.hpp"

namespace linkcast::compare {
namespace {

// A mangled name can refer back to its own parts, and each reference can double the demangled length.
std::string plain_kernel_name(const std::string& name) {
  constexpr std::size_t most_references = 32;
  if (!name.starts_with("_Z")) return name;
  std::size_t references = 0;
  bool in_reference = false;  // such as S_, S2_ and T0_
  for (const char letter : name) {
    if (letter == '_' && in_reference) ++references;
    const bool is_digit = (letter >= '0' && letter <= '9') || (letter >= 'A' && letter <= 'Z');
    in_reference = letter == 'S' || letter == 'T' || (in_reference && is_digit);
  }
  return references <= most_references ? boost::core::demangle(name.c_str()) : name;
}

std::string kind_of_copy(const traces::Op& op) {
  if (op.kind == traces::OpKind::memset) return "Memsets";
  if (op.copy == traces::CopyKind::peer) return "Copies between GPUs";
  if (op.copy == traces::CopyKind::d2d) return "Copies within a GPU";
  if (!op.crosses_host_link()) return "Other copies";
  const std::string way = op.copy == traces::CopyKind::h2d ? "Uploads" : "Downloads";
  return op.memory == traces::HostMemory::unknown ? way : fmt::format("{}, {}", way, to_string(op.memory));
}

std::string describe_profiler(const traces::Trace& trace) {
  constexpr std::array<std::string_view, traces::host_event_kinds> options{"CPU operators", "shapes", "stacks",
                                                                           "memory"};
  std::set<traces::HostEvent> logged;
  for (const traces::Thread& thread : trace.threads) {
    for (const traces::HostEvents& events : thread.events) logged.insert(events.kind);
  }
  std::vector<std::string_view> names;
  names.reserve(logged.size());
  for (const traces::HostEvent kind : logged) names.push_back(options[static_cast<std::size_t>(kind)]);
  constexpr std::array<std::string_view, 5> profilers{"an unknown profiler", "linkcast capture", "torch.profiler",
                                                      "Nsight Systems", "XLA's profiler"};
  if (names.empty() && trace.profiler == traces::Profiler::pytorch) names.emplace_back("CUDA activity only");
  return fmt::format("{}{}{}", profilers[static_cast<std::size_t>(trace.profiler)], names.empty() ? "" : " with ",
                     fmt::join(names, " and "));
}

// Stretches of a run, such as its steps, and what each counts for in a mean over them.
struct Stretches {
  std::vector<Interval> on_gpu;    // from the start of the window, back to back
  std::vector<Interval> launched;  // the same in the host's time, if that is known
  std::vector<double> weights;

  static std::size_t index_in(const std::vector<Interval>& times, Nanoseconds time) {
    const auto found = std::ranges::upper_bound(times, time, {}, &Interval::end);
    return found != times.end() && found->start <= time ? found - times.begin() : times.size();
  }
  double weight_of(const traces::Trace& trace, const replay::SimulatedRun::Timed& op) const {
    const Index call = trace.ops[op.index].call;
    const std::size_t index = call != none && !launched.empty() ? index_in(launched, trace.calls[call].time.start)
                                                                : index_in(on_gpu, op.time.end - Nanoseconds(1));
    return index < weights.size() ? weights[index] : 0;
  }
};

// Returns the path's time by cause.
analysis::TimeByCause add_path(const traces::Trace& trace, const analysis::CriticalPath& path,
                               const Stretches& stretches, Unit& unit) {
  std::map<analysis::PathCause, Duration> causes;
  std::map<traces::NameId, Duration> ranges;
  for (const analysis::PathSegment& segment : path.segments) {
    auto stretch = std::ranges::upper_bound(stretches.on_gpu, segment.time.start, {}, &Interval::end);
    for (; stretch != stretches.on_gpu.end() && stretch->start < segment.time.end; ++stretch) {
      const Duration shared = std::min(stretch->end, segment.time.end) - std::max(stretch->start, segment.time.start);
      const Duration time = shared * stretches.weights[stretch - stretches.on_gpu.begin()];
      causes[segment.cause] += time;
      ranges[segment.range == none ? none : trace.ranges[segment.range].name] += time;
    }
  }
  analysis::TimeByCause by_cause;
  for (const auto& [cause, time] : causes) {
    unit.causes[std::string(analysis::info_of(cause).label)].time = time;
    by_cause[cause] = rounded(time);
  }
  for (const auto& [name, time] : ranges)
    unit.ranges[name == none ? "" : std::string(program::without_number(trace.names[name]))].time += time;
  return by_cause;
}

void add_ops(const traces::Trace& trace, const analysis::Analysis& recorded, const Stretches& stretches, Unit& unit) {
  constexpr std::uint64_t largest_class = std::uint64_t{1} << 63;
  const auto gpus = static_cast<double>(std::max<std::size_t>(recorded.gpus.size(), 1));
  std::map<traces::NameId, Amount> kernels;
  for (const replay::SimulatedRun::Timed& timed : recorded.run.ops) {
    const double weight = stretches.weight_of(trace, timed);
    if (weight == 0) continue;
    const traces::Op& op = trace.ops[timed.index];
    // An NCCL kernel that waits for a late rank has not become slower.
    const auto wait = recorded.run.peer_waits.find(timed.index);
    const Nanoseconds waited = wait == recorded.run.peer_waits.end() ? Nanoseconds(0) : wait->second;
    const Duration time = weight * Duration(std::clamp(timed.time.length() - waited, {}, timed.time.length()));
    const double bytes = weight * static_cast<double>(op.bytes);
    if (gpus > 1) unit.gpus[models::gpu_name(trace.streams[op.stream].device)].time += time;
    if (op.kind == traces::OpKind::kernel) {
      kernels[op.name] += {weight / gpus, 0, time / gpus};
      unit.kernel_time += time / gpus;
      unit.launches += weight / gpus;
      continue;
    }
    const std::uint64_t size = op.bytes == 0 ? 0 : std::bit_ceil(std::min(op.bytes, largest_class));
    unit.copies[{kind_of_copy(op), size}] += {weight / gpus, bytes / gpus, time / gpus};
    if (op.copy == traces::CopyKind::h2d) unit.h2d_bytes += bytes;
  }
  for (const auto& [name, amount] : kernels) unit.kernels[plain_kernel_name(std::string(trace.names[name]))] += amount;
}

// Without steps, the noise is how much each kind of work drifted within the run, by its share of the critical path.
double drift_of_run(const predict::Noise& noise, const analysis::TimeByCause& path) {
  using analysis::Bottleneck;
  const Duration drift = noise.copies * path.of(Bottleneck::link) + noise.kernels * path.of(Bottleneck::gpu) +
                         noise.host * (path.of(Bottleneck::host) + path.of(Bottleneck::loader));
  return drift / std::max(path.total(), Nanoseconds(1));
}

// A host keeps its speed for much of a run, and has another in the next. So the steps of one run agree better than two
// runs do. Predictions allow for that with figures fitted to reruns, and so does this. Steps that scatter less than
// those figures show a quiet host, whose runs differ no more than its steps.
double between_runs(Duration on_host, Duration on_link, const StepTime& step) {
  constexpr double of_host = std::midpoint(predict::fitted::host_slower, predict::fitted::host_faster);
  constexpr double of_link = std::midpoint(predict::fitted::copies_slower, predict::fitted::copies_faster);
  const Duration usual = (of_host * on_host + of_link * on_link) / predict::deviations_in_range;
  return std::min(step.scatter, usual / std::max(step.mean.time, Duration(1)));
}

// What the profiler cost is itself an estimate.
Estimate with_profiler_doubt(Estimate unprofiled, Duration measured, const traces::Trace& trace) {
  const double cost = abs(measured - unprofiled.time) / std::max(unprofiled.time, Duration(1));
  unprofiled.deviation =
      std::hypot(unprofiled.deviation, cost * trace.recorder.costs.spread / predict::deviations_in_range);
  return unprofiled;
}

template <class Measure>
StepTime estimate_from(const analysis::Steps& steps, std::size_t skipped, Measure measure) {
  std::vector<Nanoseconds> times;
  for (const analysis::Steps::One& step : std::span(steps.each).subspan(skipped)) times.push_back(measure(step.time));
  return estimate_step(times);
}

// Only slow steps at the very start are warm-up. One that follows an ordinary step is a stall, and counts. The first
// step is always skipped, since it lacks the wait before it.
std::size_t steps_to_skip(const analysis::Steps& steps) {
  const Nanoseconds usual = steps.median_time();
  std::size_t skipped = 1;
  while (skipped < steps.warm_up && steps.each[skipped].time.length() > stall_factor * usual) ++skipped;
  return std::min(skipped, steps.each.size() - 1);
}

// The window opens at the first CUDA call, which may come well into the only step.
Duration time_before_window(const program::Program& program, std::string_view step) {
  const Nanoseconds opens = program.window.host.start;
  for (const traces::Range& range : program.trace.ranges) {
    const bool is_cut = range.time.start < opens && opens < range.time.end;
    if (is_cut && program::without_number(program.trace.names[range.name]) == step) return opens - range.time.start;
  }
  return {};
}

RunSteps measure_steps(const predict::Predictor& predictor, const analysis::Analysis& recorded, const BusyTime& busy,
                       double drift) {
  const program::Program& program = predictor.program();
  const analysis::Steps& steps = recorded.steps;
  RunSteps result{.name = steps.name, .skipped = steps_to_skip(steps)};
  const auto length = std::mem_fn(&Interval::length);
  const StepTime measured = estimate_from(steps, result.skipped, length);
  Unit& unit = result.each;
  unit.measured = measured.mean;
  const StepTime gpu_busy = estimate_from(steps, result.skipped, [&](Interval step) { return busy.during(step); });
  unit.gpu_busy = gpu_busy.mean;

  const program::MainLoop loop = program::find_main_loop(program.trace, program.window);
  const replay::Replayer& replayer = predictor.replayer();
  const analysis::Steps simulated = analysis::time_steps(
      program, loop, replay::lay_out_run(replayer, replayer.timeline(predictor.source().system, {})));
  unit.unprofiled = simulated.each.size() == steps.each.size() ? estimate_from(simulated, result.skipped, length).mean
                                                               : unit.measured;
  if (steps.each.size() == 1 && !program.window.cut_from) {
    const Duration early = time_before_window(program, steps.name);
    for (Estimate* estimate : {&unit.measured, &unit.unprofiled}) estimate->time += early;
  }
  if (unit.measured.freedom == 0) unit.measured.deviation = unit.unprofiled.deviation = unit.gpu_busy.deviation = drift;
  unit.unprofiled = with_profiler_doubt(unit.unprofiled, unit.measured.time, program.trace);

  // The weights are those of the mean: each place in the pattern counts alike, however often it comes.
  Stretches stretches{.weights = std::vector<double>(steps.each.size())};
  if (loop.steps.size() == steps.each.size()) stretches.launched = loop.steps;
  std::vector<double> counts(measured.period);
  for (std::size_t index = 0; index < steps.each.size(); ++index) {
    const Interval time = steps.each[index].time;
    stretches.on_gpu.push_back(time);
    result.times.push_back(time.length());
    if (index < result.skipped) continue;
    if (std::ranges::binary_search(measured.one_offs, index - result.skipped)) {
      result.one_offs.push_back({index + 1, time.length()});
    } else {
      stretches.weights[index] = 1 / static_cast<double>(measured.period);
      ++counts[index % measured.period];
    }
  }
  for (std::size_t index = 0; index < steps.each.size(); ++index)
    stretches.weights[index] /= std::max(1.0, counts[index % measured.period]);
  using analysis::Bottleneck;
  const analysis::TimeByCause path = add_path(program.trace, recorded.path, stretches, unit);
  unit.measured.between_runs = unit.unprofiled.between_runs =
      between_runs(path.of(Bottleneck::host) + path.of(Bottleneck::loader), path.of(Bottleneck::link), measured);
  unit.gpu_busy.between_runs = between_runs(path[analysis::PathCause::staging], path.of(Bottleneck::link), gpu_busy);
  add_ops(program.trace, recorded, stretches, unit);
  return result;
}

}  // namespace

Duration time_outside_steps(const RunFigures& run) {
  Duration time = run.whole.measured.time;
  for (const Nanoseconds step : std::span(run.steps->times).subspan(run.steps->skipped)) time -= step;
  // The skipped steps count only for what they took beyond an ordinary one.
  return std::max(Duration(0), time - static_cast<double>(run.steps->skipped) * run.steps->each.measured.time);
}

Usage usage_of(const analysis::Analysis& analysis, const models::System& recorded_on) {
  const Nanoseconds length = std::max(analysis.run.length, Nanoseconds(1));
  Usage usage{.length = analysis.run.length,
              .time = analysis.time,
              .stalls = analysis.stalls,
              .bound_by = analysis.verdict.bound_by,
              .verdict = analysis.verdict.sentence()};
  Duration hidden{};
  Duration transfers{};
  for (const analysis::Analysis::OfGpu& gpu : analysis.gpus) {
    usage.gpu_idle += (1 - Duration(gpu.time.compute()) / length) / static_cast<double>(analysis.gpus.size());
    hidden += gpu.time.hidden_transfer;
    transfers += gpu.time.transfer();
  }
  if (transfers > Duration(0)) usage.overlap = hidden / transfers;
  for (const analysis::LinkLoad& link : analysis.links)
    usage.link_use = std::max(usage.link_use, link.use_over(length));
  const auto uploaded = static_cast<double>(analysis.summary.bytes.h2d);
  // What kernels read in place crosses the link too.
  double read = 0;
  for (const analysis::HostKernel& kernel : analysis.host_kernels) read += static_cast<double>(kernel.bytes.h2d);
  usage.upload_rate = {1e9 * (uploaded + read) / Duration(length).count()};
  if (read > 0) {
    const double peak = recorded_on.host_link.pinned.h2d.bandwidth.value.bytes_per_second;
    const double use = usage.upload_rate.bytes_per_second / (peak * static_cast<double>(analysis.gpus.size()));
    usage.link_use = std::max(usage.link_use.value_or(0), use);
  }
  return usage;
}

RunFigures measure_run(const predict::Predictor& predictor, const analysis::Analysis& recorded) {
  const traces::Trace& trace = predictor.program().trace;
  RunFigures run{.gpus = recorded.gpus.size(),
                 .profiler = describe_profiler(trace),
                 .usage = usage_of(recorded, predictor.source().system),
                 .warnings = recorded.summary.warnings,
                 .warning_details = trace.warning_details};
  BusyTime busy;
  for (const replay::SimulatedRun::Timed& op : recorded.run.ops) busy.add(op.time);
  const Interval whole{{}, recorded.run.length};
  const predict::Noise& noise = predictor.noise();
  const double drift = drift_of_run(noise, recorded.path.by_cause);
  run.whole = {.measured = {whole.length(), drift},
               .unprofiled = with_profiler_doubt({predictor.common().baseline, drift}, whole.length(), trace),
               .gpu_busy = {busy.during(whole), std::max(noise.copies, noise.kernels)}};
  const Stretches all{.on_gpu = {whole}, .weights = {1}};
  add_path(trace, recorded.path, all, run.whole);
  add_ops(trace, recorded, all, run.whole);
  if (recorded.steps.each.empty()) return run;

  run.steps = measure_steps(predictor, recorded, busy, drift);
  // Steps that differ show noise in the whole run too.
  for (const auto field : {&Unit::measured, &Unit::unprofiled}) {
    const Estimate& step = run.steps->each.*field;
    if (step.deviation > (run.whole.*field).deviation)
      run.whole.*field = {(run.whole.*field).time, step.deviation, step.freedom};
    (run.whole.*field).between_runs = step.between_runs;
  }
  return run;
}

}  // namespace linkcast::compare
