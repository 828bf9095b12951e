// Condition variables, barriers and futexes: a signal ends only waits that have begun.

#include "calibrate/capture/preload/conditions.hpp"

#include <dlfcn.h>
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "calibrate/capture/old_glibc.hpp"
#include "calibrate/capture/preload/deadline.hpp"
#include "calibrate/capture/preload/next_function.hpp"
#include "calibrate/capture/preload/thread_log.hpp"

namespace linkcast::capture {
namespace {

constexpr std::uint32_t everyone = std::numeric_limits<std::uint32_t>::max();

// Since Python 3.7 the GIL lies inside _PyRuntime, which holds no other condition variable.
std::uintptr_t python_runtime = 0;
std::size_t python_runtime_bytes = 0;

bool is_gil(const pthread_cond_t* condition) {
  return reinterpret_cast<std::uintptr_t>(condition) - python_runtime < python_runtime_bytes;
}

// Most signals find nobody waiting, and are not recorded. Conditions that share a count only record more.
std::atomic<std::uint32_t>& waiters_at(const pthread_cond_t* condition) {
  static constinit std::array<std::atomic<std::uint32_t>, 16384> counts{};
  return counts[mix(reinterpret_cast<std::uintptr_t>(condition)) % counts.size()];
}

template <class Function, class... Arguments>
int await_condition(Function next, pthread_cond_t* condition, Arguments... arguments) {
  if (!is_live()) return next(condition, arguments...);
  BlockingCall call(is_gil(condition) ? traces::WaitOn::gil : traces::WaitOn::condition, object_at(condition));
  ++waiters_at(condition);
  const int result = next(condition, arguments...);
  --waiters_at(condition);
  if (call.returned()) call.log(result == ETIMEDOUT);
  return result;
}

void log_signal(const pthread_cond_t* condition, std::uint32_t count) {
  if (!is_gil(condition) && is_live() && waiters_at(condition).load(std::memory_order_relaxed) > 0) {
    log_wake(stamp(), object_at(condition), count);
  }
}

using SystemCall = long (*)(long, long, long, long, long, long, long);

[[gnu::noinline]] long call_futex(long address, long operation, long value, long timeout, long other, long mask) {
  const auto call_next = [&] {
    return LINKCAST_NEXT_AS(SystemCall, "syscall")(SYS_futex, address, operation, value, timeout, other, mask);
  };
  // A futex that is not private may be shared with a fork, which has it at the same address.
  const std::uint64_t object = (operation & FUTEX_PRIVATE_FLAG) != 0 ? object_id(Space::address, address, own_process())
                                                                     : object_id(Space::shared_address, address);
  const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) {
    BlockingCall call(traces::WaitOn::condition, object);
    const long result = call_next();
    const int error = result < 0 ? errno : 0;
    if (call.returned() && error != EAGAIN) call.log(error == ETIMEDOUT);
    return result;
  }
  if (command != FUTEX_WAKE && command != FUTEX_WAKE_BITSET) return call_next();
  const Nanoseconds time = stamp();
  const long woken = call_next();
  if (woken > 0) log_wake(time, object, static_cast<std::uint32_t>(woken));
  return woken;
}

}  // namespace

void find_gil() {
  void* runtime = dlsym(RTLD_DEFAULT, "_PyRuntime");
  Dl_info place{};
  void* symbol = nullptr;
  if (runtime == nullptr) {
    dlerror();  // or the program's next call of it would report our failure
  } else if (dladdr1(runtime, &place, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr) {
    python_runtime = reinterpret_cast<std::uintptr_t>(runtime);
    python_runtime_bytes = static_cast<const ElfW(Sym)*>(symbol)->st_size;
  }
}

LINKCAST_INTERPOSE int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return await_condition(LINKCAST_NEXT(pthread_cond_wait), condition, mutex);
}

LINKCAST_INTERPOSE int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                              const timespec* until) {
  return await_condition(LINKCAST_NEXT(pthread_cond_timedwait), condition, mutex, until);
}

LINKCAST_INTERPOSE int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                              const timespec* until) {
  if (const auto next = LINKCAST_NEXT(pthread_cond_clockwait)) {
    return await_condition(next, condition, mutex, clock, until);
  }
  constexpr unsigned monotonic_bit = 2;  // where glibc 2.25 to 2.29 keep the condition's own clock
  const bool is_monotonic = (__atomic_load_n(&condition->__data.__wrefs, __ATOMIC_RELAXED) & monotonic_bit) != 0;
  const timespec converted = on_clock(is_monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME, clock, *until);
  return await_condition(LINKCAST_NEXT(pthread_cond_timedwait), condition, mutex, &converted);
}

LINKCAST_INTERPOSE int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  log_signal(condition, 1);
  return LINKCAST_NEXT(pthread_cond_signal)(condition);
}

LINKCAST_INTERPOSE int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  log_signal(condition, everyone);
  return LINKCAST_NEXT(pthread_cond_broadcast)(condition);
}

// glibc gives the special result to the last thread to arrive.
LINKCAST_INTERPOSE int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  BlockingCall call(traces::WaitOn::condition, object_at(barrier));
  const int result = LINKCAST_NEXT(pthread_barrier_wait)(barrier);
  if (!call.returned()) return result;
  if (result == PTHREAD_BARRIER_SERIAL_THREAD) {
    log_wake(call.record.time.start, call.record.object, everyone);
  } else {
    call.log();
  }
  return result;
}

// Declared with all the arguments that a system call can have, so that any but a futex is passed on by a jump.
LINKCAST_INTERPOSE long any_system_call(long number, long a, long b, long c, long d, long e, long f) asm("syscall");
long any_system_call(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_futex && is_live()) return call_futex(a, b, c, d, e, f);
  return LINKCAST_NEXT_AS(SystemCall, "syscall")(number, a, b, c, d, e, f);
}

}  // namespace linkcast::capture
