#include "calibrate/capture/recorder.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "calibrate/capture/old_glibc.hpp"
#include "calibrate/capture/preload/exports.hpp"
#include "traces/marks.hpp"

namespace linkcast::capture {
namespace {

using namespace std::chrono_literals;

struct ThisThread {
  Lane* lane = nullptr;
  std::uint32_t process = 0;
  std::uint32_t id = 0;
  bool launcher_stalled = false;
};
thread_local ThisThread this_thread;

// Holds the thread's entry in Channel::lanes, to free it when the thread ends.
pthread_key_t lane_owner_key;

void release_lane(void* owner) {
  this_thread.lane = nullptr;
  static_cast<std::atomic<std::uint32_t>*>(owner)->store(0);
}

// The forking thread's lane stays with the parent.
void forget_lane_after_fork() {
  this_thread = {};
  pthread_setspecific(lane_owner_key, nullptr);
}

}  // namespace

Recorder* Recorder::get() {
  static Channel* const channel = Channel::attach();
  if (channel == nullptr) return nullptr;
  static Recorder recorder(*channel);
  return &recorder;
}

Recorder::Recorder(Channel& channel) : channel_(channel) {
  pthread_key_create(&lane_owner_key, release_lane);
  pthread_atfork(nullptr, nullptr, forget_lane_after_fork);
}

std::uint64_t Recorder::thread_id() {
  if (this_thread.id == 0) this_thread.id = gettid();
  return this_thread.id;
}

void Recorder::count_cuda_process() {
  ++progress().cuda_processes;
  if (!settings().records_host) return;
  const auto logs_waits = reinterpret_cast<decltype(&linkcast_logs_waits)>(dlsym(RTLD_DEFAULT, "linkcast_logs_waits"));
  const bool is_watched = logs_waits != nullptr && logs_waits();
  if (!is_watched && now() < progress().closes.load()) ++progress().unwatched_processes;
}

Lane* Recorder::own_lane() {
  if (this_thread.lane != nullptr) return this_thread.lane;
  this_thread.process = getpid();
  const std::optional<std::uint32_t> index = lanes_.claim(channel_.lanes, this_thread.process, settings().launcher);
  if (!index) return nullptr;
  pthread_setspecific(lane_owner_key, &channel_.lanes.processes[*index]);
  return this_thread.lane = lanes_[*index];
}

void Recorder::emit(std::string_view name, const traces::Record::Body& body, Nanoseconds patience) {
  if (!settings().record) return;
  Lane* lane = own_lane();
  const traces::Record record{this_thread.process, name, body};
  for (Nanoseconds waited{}; lane != nullptr; waited += 1ms) {
    if (lane->push(record)) {
      this_thread.launcher_stalled = false;
      return;
    }
    // A launcher that was killed must not cost the program its patience once per record.
    if (waited >= patience || this_thread.launcher_stalled) break;
    std::this_thread::sleep_for(1ms);
  }
  if (patience > 0ns) this_thread.launcher_stalled = true;
  ++progress().dropped_records;
}

void Recorder::fail(std::string_view what, std::string_view detail) {
  if (progress().failures++ > 0) return;
  std::snprintf(progress().first_failure.data(), progress().first_failure.size(), "%.*s: %.*s",
                static_cast<int>(what.size()), what.data(), static_cast<int>(detail.size()), detail.data());
}

// Threads and processes race to open it, and the one whose call began first need not be the first to get here.
void Recorder::open_window(Nanoseconds time) {
  if (time < settings().opens_after) return;
  for (Nanoseconds seen = progress().opened; time < seen;) {
    if (!progress().opened.compare_exchange_weak(seen, time)) continue;
    if (settings().duration != never) progress().close_by(time + settings().duration);
    return;
  }
}

bool Recorder::in_window(Nanoseconds time) const {
  return time >= channel_.progress.opened.load() && time < channel_.progress.closes.load();
}

bool Recorder::admits_call(Nanoseconds time) {
  if (!settings().record) return false;
  if (!has_range()) open_window(time);
  return in_window(time);
}

void Recorder::pass_landmark(Nanoseconds time) {
  const std::uint64_t number = ++progress().landmarks;
  const LandmarkSpan timed = settings().timed;
  if (settings().record ? !in_window(time) : number < timed.first || number > timed.last) return;

  if (std::uint64_t unset = 0; progress().first.number.compare_exchange_strong(unset, number)) {
    progress().first.time = time;
  }
  progress().repeated_bytes_by_last = progress().repeated_bytes.load();
  // Threads pass landmarks at once; each field only ever grows.
  for (Nanoseconds seen = progress().last.time; seen < time;) progress().last.time.compare_exchange_weak(seen, time);
  for (std::uint64_t seen = progress().last.number; seen < number;) {
    progress().last.number.compare_exchange_weak(seen, number);
  }
}

bool Recorder::between_landmarks() const {
  const std::uint64_t passed = channel_.progress.landmarks;
  return settings().record ? in_window(now()) : passed >= settings().timed.first && passed < settings().timed.last;
}

bool Recorder::open_range(std::string_view name, std::uint64_t scope) {
  const bool chosen = name == (has_range() ? settings().range.data() : traces::marked_window);
  if (!chosen && !settings().record) return false;
  const Nanoseconds time = now();
  if (chosen) ++progress().open_ranges;
  if (chosen && has_range()) {
    open_window(time);
    pass_landmark(time);
  }
  // Ranges that open before the first CUDA call are kept too: they may enclose the whole run.
  const bool awaits_first_call = !has_range() && time >= settings().opens_after && progress().opened.load() == never;
  if (in_window(time) || awaits_first_call) emit(name, traces::RangeMarkRecord{true, thread_id(), scope, time});
  return chosen;
}

void Recorder::close_range(std::uint64_t scope, bool chosen) {
  if (!chosen && !settings().record) return;
  const Nanoseconds time = now();
  if (chosen) {
    if (has_range()) pass_landmark(time);
    if (in_window(time)) progress().range_ended = time;
    --progress().open_ranges;
  }
  const bool awaits_range = has_range() && progress().opened.load() == never;
  if (!awaits_range && time >= settings().opens_after && time < progress().closes.load()) {
    emit({}, traces::RangeMarkRecord{false, thread_id(), scope, time});
  }
}

}  // namespace linkcast::capture
