// POSIX semaphores. Python makes its locks of them, and multiprocessing shares them between processes.
//
// A Python program takes and releases locks all the time, nearly always on one thread. So an unlock is only noted in
// memory, and is recorded by the next holder if that is another thread.

#include <fcntl.h>
#include <semaphore.h>

#include <cstdarg>

#include "calibrate/capture/old_glibc.hpp"
#include "calibrate/capture/preload/deadline.hpp"
#include "calibrate/capture/preload/next_function.hpp"
#include "calibrate/capture/preload/thread_log.hpp"

namespace linkcast::capture {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// Both tables are caches by address. A semaphore that has lost its place only has its next post taken for a signal.
struct SemaphoreUse {
  std::atomic<const sem_t*> address;
  std::atomic<std::uint32_t> holder;    // the thread that last took it
  std::atomic<std::uint32_t> unlocker;  // of an unlock that has not been recorded
  std::atomic<Nanoseconds> unlocked_at;
  std::atomic<bool> posted;  // the latest post was recorded
};
struct SharedName {
  std::atomic<const sem_t*> address;
  std::atomic<std::uint64_t> object;
};

void reset(SemaphoreUse& use, const sem_t* semaphore, bool posted) {
  use.address.store(semaphore, relaxed);
  use.holder.store(0, relaxed);
  use.unlocker.store(0, relaxed);
  use.posted.store(posted, relaxed);
}

SemaphoreUse& use_of(const sem_t* semaphore) {
  static constinit std::array<SemaphoreUse, 16384> uses{};
  SemaphoreUse& use = uses[mix(reinterpret_cast<std::uintptr_t>(semaphore)) % uses.size()];
  if (use.address.load(relaxed) != semaphore) reset(use, semaphore, true);
  return use;
}

// Named semaphores each have a page, and unnamed ones lie side by side. Neighbours of either kind never collide.
SharedName& name_slot(const sem_t* semaphore) {
  static constinit std::array<SharedName, 4096> names{};
  const auto address = reinterpret_cast<std::uintptr_t>(semaphore);
  return names[(address / 4096 + address % 4096 / sizeof(sem_t) * 31) % names.size()];
}

bool is_shared(const sem_t* semaphore) { return name_slot(semaphore).address.load(relaxed) == semaphore; }

void share(const sem_t* semaphore, std::uint64_t object) {
  name_slot(semaphore).object.store(object, relaxed);
  name_slot(semaphore).address.store(semaphore, relaxed);
}

void unshare(const sem_t* semaphore) {
  if (is_shared(semaphore)) name_slot(semaphore).address.store(nullptr, relaxed);
}

std::uint64_t object_of(const sem_t* semaphore) {
  return is_shared(semaphore) ? name_slot(semaphore).object.load(relaxed) : object_at(semaphore);
}

std::uint32_t value_of(sem_t* semaphore) {
  int value = 0;
  sem_getvalue(semaphore, &value);
  return std::max(value, 0);
}

// Says whether the count that this thread has just taken may have come from another.
bool note_taken(const sem_t* semaphore) {
  SemaphoreUse& use = use_of(semaphore);
  const std::uint32_t thread = own_thread();
  const std::uint32_t unlocker = use.unlocker.load(relaxed);
  use.holder.store(thread, relaxed);
  use.unlocker.store(0, relaxed);
  if (unlocker == 0) return use.posted.load(relaxed) || is_shared(semaphore);
  const Nanoseconds time = use.unlocked_at.load(relaxed);
  if (unlocker == thread || !is_stamped(time)) return false;
  log_entry({own_process(), traces::WakeRecord{unlocker, {time, time}, object_at(semaphore), 1, true}});
  return true;
}

void log_take_at_once(sem_t* semaphore) {
  if (!note_taken(semaphore)) return;
  const std::uint32_t left = value_of(semaphore);
  if (const Nanoseconds time = stamp(); is_stamped(time)) {
    log_entry(
        {own_process(),
         traces::WaitRecord{own_thread(), {time, time}, object_of(semaphore), 0, left, traces::WaitOn::semaphore}});
  }
}

template <class Function, class... Arguments>
int await_semaphore(Function next, sem_t* semaphore, Arguments... arguments) {
  if (!is_live()) return next(semaphore, arguments...);
  const bool is_empty = value_of(semaphore) == 0;
  BlockingCall call(traces::WaitOn::semaphore, object_of(semaphore));
  const int result = next(semaphore, arguments...);
  const bool from_another = result == 0 && note_taken(semaphore);
  if (result == 0) call.record.left = value_of(semaphore);
  // One that a signal handler interrupted took nothing, and so counts as timed out.
  if (call.returned() && (from_another || is_empty || call.record.time.length() >= traces::shortest_blocking_call)) {
    call.log(result != 0);
  }
  return result;
}

void log_post(sem_t* semaphore) {
  SemaphoreUse& use = use_of(semaphore);
  const std::uint32_t thread = own_thread();
  const bool unlocks = use.holder.load(relaxed) == thread;
  const bool defers = unlocks && !is_shared(semaphore) && value_of(semaphore) == 0;
  const Nanoseconds time = stamp();
  use.holder.store(0, relaxed);
  use.unlocked_at.store(time, relaxed);
  use.unlocker.store(defers ? thread : 0, relaxed);
  use.posted.store(!defers, relaxed);
  if (!is_stamped(time)) return;
  if (defers) return note_unlock(time, object_at(semaphore));
  log_entry({own_process(), traces::WakeRecord{thread, {time, time}, object_of(semaphore), 1, unlocks}});
}

}  // namespace

LINKCAST_INTERPOSE int sem_init(sem_t* semaphore, int shared, unsigned value) noexcept {
  if (is_live()) {
    reset(use_of(semaphore), semaphore, false);
    unshare(semaphore);
    if (shared != 0) share(semaphore, object_id(Space::shared_address, reinterpret_cast<std::uintptr_t>(semaphore)));
  }
  return LINKCAST_NEXT(sem_init)(semaphore, shared, value);
}

LINKCAST_INTERPOSE sem_t* sem_open(const char* name, int flags, ...) noexcept {
  mode_t mode = 0;
  unsigned value = 0;
  if ((flags & O_CREAT) != 0) {
    va_list arguments;
    va_start(arguments, flags);
    mode = va_arg(arguments, mode_t);
    value = va_arg(arguments, unsigned);
    va_end(arguments);
  }
  sem_t* semaphore = LINKCAST_NEXT(sem_open)(name, flags, mode, value);
  if (semaphore != SEM_FAILED && is_live()) share(semaphore, object_named(name));
  return semaphore;
}

LINKCAST_INTERPOSE int sem_wait(sem_t* semaphore) { return await_semaphore(LINKCAST_NEXT(sem_wait), semaphore); }

LINKCAST_INTERPOSE int sem_timedwait(sem_t* semaphore, const timespec* until) {
  return await_semaphore(LINKCAST_NEXT(sem_timedwait), semaphore, until);
}

LINKCAST_INTERPOSE int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* until) {
  if (const auto next = LINKCAST_NEXT(sem_clockwait)) return await_semaphore(next, semaphore, clock, until);
  const timespec converted = on_clock(CLOCK_REALTIME, clock, *until);
  return await_semaphore(LINKCAST_NEXT(sem_timedwait), semaphore, &converted);
}

LINKCAST_INTERPOSE int sem_trywait(sem_t* semaphore) noexcept {
  const int result = LINKCAST_NEXT(sem_trywait)(semaphore);
  if (result == 0 && is_live()) log_take_at_once(semaphore);
  return result;
}

LINKCAST_INTERPOSE int sem_post(sem_t* semaphore) noexcept {
  if (is_live()) log_post(semaphore);
  return LINKCAST_NEXT(sem_post)(semaphore);
}

}  // namespace linkcast::capture
