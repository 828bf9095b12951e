#include "calibrate/capture/preload/thread_log.hpp"

#include <pthread.h>
#include <unistd.h>

#include <utility>

#include "calibrate/capture/old_glibc.hpp"
namespace linkcast::capture {
namespace {

struct ThreadLog {
  WaitLane* lane = nullptr;
  std::uint32_t lane_index = 0;
  std::uint32_t id = 0;
  bool busy = false;      // a signal handler must not write to the lane that its thread is writing to
  bool laneless = false;  // none was left or could be mapped, or the thread has ended or is not the program's
  Nanoseconds unlocked_at{};
  std::uint64_t unlocked = 0;
};
constinit thread_local ThreadLog thread_log;

Channel* attached = nullptr;
constinit MappedLanes<Channel::WaitLanes> lanes;
std::uint32_t process_id = 0;
pthread_key_t thread_end_key;

template <class Write>
void with_lane(Write write) {
  ThreadLog& log = thread_log;
  if (log.busy || log.laneless) return;
  log.busy = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (log.lane == nullptr) {
    const KeepErrno keep;
    if (const auto index = lanes.claim(attached->wait_lanes, process_id, attached->settings.launcher)) {
      log.lane_index = *index;
      log.lane = lanes[*index];
      log.lane->end_wait();  // that of a thread which an exec ended
      begin_thread_log();
    } else {
      log.laneless = true;
      ++attached->progress.unwatched_threads;
    }
  }
  if (log.lane != nullptr) write(*log.lane);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  log.busy = false;
}

// Runs however the thread ends: by returning, through pthread_exit or cancelled.
void end_thread_log(void* /*unused*/) {
  const Nanoseconds time = stamp();
  if (!is_live()) return;
  if (is_stamped(time)) {
    log_wake(thread_log.unlocked_at, thread_log.unlocked);
    log_wake(time, object_id(Space::thread_exit, pthread_self(), process_id));
  }
  thread_log.laneless = true;
  if (WaitLane* lane = std::exchange(thread_log.lane, nullptr)) {
    lane->end_wait();
    attached->wait_lanes.processes[thread_log.lane_index] = 0;
  }
}

// An exec ends the process's threads without a word.
void release_lanes_from_before_exec() {
  for (std::uint32_t index = 0; index < attached->wait_lanes.used; ++index) {
    if (attached->wait_lanes.processes[index] == process_id) attached->wait_lanes.processes[index] = 0;
  }
}

}  // namespace

constinit std::atomic<Channel*> live_channel = nullptr;

void start_logging() {
  attached = Channel::attach();
  if (attached == nullptr) return;
  if (!attached->settings.records_host || now() >= attached->progress.closes.load() ||
      pthread_key_create(&thread_end_key, end_thread_log) != 0) {
    std::exchange(attached, nullptr)->detach();
    return;
  }
  process_id = getpid();
  release_lanes_from_before_exec();
  live_channel = attached;
}

void restart_logging_after_fork() {
  thread_log = {};
  process_id = getpid();
}

void begin_thread_log() { pthread_setspecific(thread_end_key, &thread_log); }

void ignore_this_thread() { thread_log.laneless = true; }

void log_unfinished_waits(Nanoseconds time) {
  for (std::uint32_t index = 0; index < attached->wait_lanes.used; ++index) {
    if (attached->wait_lanes.processes[index] != process_id || lanes[index] == nullptr) continue;
    if (const auto wait = lanes[index]->take_unfinished({attached->progress.opened, time})) {
      log_entry({process_id, *wait});
    }
  }
}

std::uint32_t own_process() { return process_id; }

std::uint32_t own_thread() {
  if (thread_log.id == 0) thread_log.id = gettid();
  return thread_log.id;
}

void log_entry(const WaitLane::Entry& entry) {
  with_lane([&](WaitLane& lane) {
    if (!lane.push(entry)) ++attached->progress.dropped_waits;
  });
}

void log_wake(Nanoseconds time, std::uint64_t object, std::uint32_t count) {
  if (is_stamped(time)) log_entry({process_id, traces::WakeRecord{own_thread(), {time, time}, object, count}});
}

void note_unlock(Nanoseconds time, std::uint64_t object) {
  thread_log.unlocked_at = time;
  thread_log.unlocked = object;
}

BlockingCall::BlockingCall(traces::WaitOn on, std::uint64_t object)
    : record{.time = {stamp()}, .object = object, .on = on} {
  if (is_live()) with_lane([&](WaitLane& lane) { lane.begin_wait(own_thread(), on, object, record.time.start); });
}

bool BlockingCall::returned() {
  record.time.end = stamp();
  // After the window, the wait stays noted for the launcher to find.
  if (is_live() && thread_log.lane != nullptr) thread_log.lane->end_wait();
  if (!is_stamped(record.time.end)) return false;
  record.thread = own_thread();
  if (!is_stamped(record.time.start)) record.time.start = attached->progress.opened;
  record.time.start = std::min(record.time.start, record.time.end);
  return true;
}

void BlockingCall::log(bool timed_out) {
  if (timed_out) record.end = traces::WaitEnd::timed_out;
  log_entry({process_id, record});
}

}  // namespace linkcast::capture
