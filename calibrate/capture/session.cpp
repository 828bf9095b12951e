#include "calibrate/capture/session.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <set>
#include <thread>
#include <utility>

#include "calibrate/capture/libraries.hpp"

namespace linkcast::capture {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds poll_period = 2ms;
constexpr Nanoseconds delivery_timeout = 5s;  // for the last records after the window closes
constexpr Nanoseconds range_timeout = 10s;    // a range that has not come back by then is taken to be over
constexpr Nanoseconds stop_timeout = 10s;     // between SIGTERM and SIGKILL
constexpr Nanoseconds stall_timeout = 10min;  // without a landmark, in a rerun that has to be stopped

// Standard error may be on the disk that has just filled, which must not end the launcher before its program.
template <class... Arguments>
void tell(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  std::fprintf(stderr, "linkcast: %s\n", fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

std::string_view inherited(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

Settings settings_for(const Launch& launch) {
  Settings settings{.launcher = getpid(),
                    .mark_repeatable = launch.copy_repeats.has_value(),
                    .copy_repeats = launch.copy_repeats.value_or(1),
                    .opens_after = now() + launch.extent.delay,
                    .duration = launch.extent.duration.value_or(never)};
  launch.extent.range.copy(settings.range.data(), settings.range.size() - 1);
  return settings;
}

ChildProcess start_program(const Launch& launch, const SharedChannel& channel, std::string_view preload = "") {
  std::vector<std::string> variables{fmt::format("{}={}", channel_variable, channel.id()),
                                     "CUDA_INJECTION64_PATH=" + launch.library.string(),
                                     "NVTX_INJECTION64_PATH=" + launch.library.string()};
  if (!preload.empty()) {
    // The user's own libraries stay first, and their settings last, where they win.
    variables.push_back(fmt::format("LD_PRELOAD={}:{}", inherited("LD_PRELOAD"), preload));
    // AddressSanitizer otherwise refuses to start behind any preloaded library.
    variables.push_back(fmt::format("ASAN_OPTIONS=verify_asan_link_order=0:{}", inherited("ASAN_OPTIONS")));
  }
  return {launch.command, variables, launch.role};
}

bool all_delivered(const Progress& progress) { return progress.finished_processes >= progress.cuda_processes; }

// Closes the window once its range is over, and says whether the last records are in.
bool recording_is_over(Channel& channel) {
  Progress& progress = channel.progress;
  const bool is_between_ranges = progress.open_ranges <= 0;
  const Nanoseconds ended = progress.range_ended;
  const bool range_is_over = is_between_ranges && ended != never && now() - ended > range_timeout;
  if (range_is_over && channel.settings.duration == never && progress.closes.load() == never) {
    tell("the range has not come back for {} s, so the capture ends; --duration records across longer pauses",
         range_timeout / 1s);
    progress.close_by(now());
  }
  const Nanoseconds closes = progress.closes;
  return now() >= closes && (all_delivered(progress) || now() - closes > delivery_timeout);
}

// A wrapper script does not pass signals on, so the processes that have recorded are told too.
void signal_program(const ChildProcess& program, const Channel& channel, int signal) {
  std::set<std::uint32_t> others(channel.lanes.processes.begin(), channel.lanes.processes.end());
  for (const std::uint32_t process : others) {
    if (process != 0 && !program.reaches(static_cast<pid_t>(process))) kill(static_cast<pid_t>(process), signal);
  }
  program.send(signal);
}

Outcome await_end(ChildProcess& program, Channel& channel, bool stop) {
  const Progress& progress = channel.progress;
  Outcome outcome{.stopped = stop && !program.poll()};
  channel.release_lanes_of_dead_processes();
  if (stop) signal_program(program, channel, SIGTERM);
  // The next run must not be timed while this one's workers still use the link.
  for (const Nanoseconds since = now(); !program.poll() || (stop && program.has_survivors());) {
    std::this_thread::sleep_for(5 * poll_period);
    if (stop && now() - since > stop_timeout) program.send(SIGKILL);
    if (program.poll() && now() - since > 2 * stop_timeout) break;  // zombies that nobody reaps
  }
  outcome.exit_status = outcome.stopped ? 0 : program.poll().value_or(0);
  outcome.failure = progress.first_failure.data();
  outcome.landmarks = progress.landmarks;
  outcome.span = {progress.first.number, progress.last.number};
  outcome.span_time = {progress.first.time, progress.last.time};
  outcome.repeated_bytes = progress.repeated_bytes_by_last;
  return outcome;
}

std::string explain_empty(const Launch& launch, const Progress& progress, const Collected& collected) {
  if (!collected.write_error.empty()) return collected.write_error;
  if (progress.failures > 0) return progress.first_failure.data();
  if (progress.cuda_processes == 0) {
    return "the program never started CUDA; check that it uses the GPU, keeps its environment and enters no container";
  }
  if (progress.opened.load() == never && !launch.extent.range.empty() && progress.landmarks == 0) {
    return fmt::format("the program opened no NVTX range named '{}'; check the name", launch.extent.range);
  }
  if (progress.opened.load() == never && launch.extent.delay > 0ns) {
    return "nothing started after the delay; shorten --delay";
  }
  if (!all_delivered(progress)) return "the program died before any GPU record was delivered; let it run longer";
  return "no GPU work was seen; check that the program launches some in the window, and runs no other profiler";
}

void report(const traces::OutputFile& file, const Progress& progress, const Collected& collected,
            const std::string& sampling_problem) {
  traces::WarningDetails details;
  for (const std::string_view name : {traces::warning::counters_coarse, traces::warning::counters_missing}) {
    if (!sampling_problem.empty()) details.emplace(name, sampling_problem);
  }
  if (!collected.write_error.empty()) tell("capture stopped: {}", collected.write_error);
  if (progress.failures > 0) tell("warning: {}", progress.first_failure.data());
  for (const auto& [name, count] : collected.warnings) {
    const bool is_measured = !collected.warnings.contains(traces::warning::counters_missing);
    if (name == traces::warning::host_memory_mapped && is_measured) continue;
    tell("warning: {}", traces::describe_warning(name, count, details));
  }
  if (collected.write_error.empty()) {
    tell("recorded {} device operations and {} calls in {}", collected.ops, collected.calls, file.path().string());
  }
}

}  // namespace

Outcome record_run(const Launch& launch, traces::OutputFile& file) {
  // A size limit or a closed pipe must fail a write and no more. A handler, unlike SIG_IGN, is not passed on to the
  // program.
  for (const int signal : {SIGXFSZ, SIGPIPE}) std::signal(signal, [](int) {});
  require_same_build(launch.library);
  std::optional<PreloadName> preload;
  if (launch.record_waits && !launch.library.empty()) {
    const std::filesystem::path library = launch.library.parent_path() / "liblinkcast_preload.so";
    require_same_build(library);
    preload.emplace(library);
  }
  counters::CounterFeed counters(
      launch.library.empty() ? counters::SamplingTool()
                             : counters::find_sampling_tool(launch.library.parent_path().parent_path() / "bin"));
  Settings settings = settings_for(launch);
  settings.records_host = preload && !preload->get().empty();
  const SharedChannel shared(settings);
  Channel& channel = shared.get();
  Collector collector(shared, counters, file);
  if (!launch.record_waits) collector.warn(traces::warning::waits_off);
  if (preload && !settings.records_host) {
    tell("warning: waits are not recorded: {}", preload->problem());
    collector.warn(traces::warning::preload_missing);
  }
  ChildProcess program = start_program(launch, shared, preload ? preload->get() : "");

  while (!program.poll() && !recording_is_over(channel)) {
    collector.collect();
    std::this_thread::sleep_for(poll_period);
  }
  const Collected collected = collector.finish(all_delivered(channel.progress));
  // Processes that outlive the command have nobody to record for.
  channel.progress.close_by(now());
  if (file.published()) report(file, channel.progress, collected, counters.problem());

  // A full disk is no reason to end the user's own run.
  const bool stop =
      launch.stop_after_window && (collected.write_error.empty() || launch.role == ChildProcess::Role::subject);
  if (!stop && !program.poll()) tell("the capture is over; the program runs on");
  Outcome outcome = await_end(program, channel, stop);
  if (!file.published()) outcome.why_empty = explain_empty(launch, channel.progress, collected);
  return outcome;
}

Outcome time_run(const Launch& launch, LandmarkSpan span) {
  Settings settings = settings_for(launch);
  settings.record = false;
  settings.mark_repeatable = false;
  settings.duration = never;
  settings.timed = span;
  const SharedChannel shared(settings);
  Channel& channel = shared.get();
  ChildProcess program = start_program(launch, shared);

  // A server that has run out of work would never reach the last landmark.
  std::uint64_t landmarks = 0;
  for (Nanoseconds gives_up = now() + launch.extent.delay + stall_timeout;
       launch.stop_after_window && !program.poll() && channel.progress.last.number < span.last && now() < gives_up;) {
    std::this_thread::sleep_for(5 * poll_period);
    if (const std::uint64_t passed = channel.progress.landmarks; std::exchange(landmarks, passed) != passed) {
      gives_up = std::max(gives_up, now() + stall_timeout);
    }
  }
  return await_end(program, channel, launch.stop_after_window);
}

}  // namespace linkcast::capture
