#pragma once

#include <cstdint>
#include <ctime>

namespace linkcast::capture {

// The same moment on another clock. Before glibc 2.30 a wait cannot name its clock, but a program that looks
// sem_clockwait or pthread_cond_clockwait up finds this library's, so those fall back on the older waits.
inline timespec on_clock(clockid_t wanted, clockid_t given, const timespec& moment) {
  constexpr std::int64_t second = 1'000'000'000;
  if (wanted == given) return moment;
  timespec from{};
  timespec to{};
  clock_gettime(given, &from);  // first, so that the time between the readings never shortens a wait
  clock_gettime(wanted, &to);
  // With a second borrowed, this is never negative.
  const std::int64_t nanoseconds = second + moment.tv_nsec + to.tv_nsec - from.tv_nsec;
  std::time_t seconds = 0;
  if (__builtin_add_overflow(moment.tv_sec, to.tv_sec - from.tv_sec - 1 + nanoseconds / second, &seconds)) {
    return moment;  // it means "never" on any clock
  }
  return {.tv_sec = seconds, .tv_nsec = nanoseconds % second};
}

}  // namespace linkcast::capture
