#pragma once

#include <vector>

#include "sim/infer/hypothesis.hpp"
#include "sim/program/program.hpp"

namespace linkcast::infer {

// Blocking and waking a thread takes 50 to 100 us on the H100 hosts, so a shorter gap has no room for a wait.
inline constexpr Nanoseconds shortest_wait = std::chrono::microseconds(100);

// A stretch of a host thread's time that is not its own work. In a replay its length is an outcome: it ends when the
// thread has reached it and its cause has happened. Everything between a thread's waits and calls is work.
//
// A wait of no length is a dependency that had time to spare in the recording.
struct HostWait {
  enum class For : std::uint8_t {
    thread,         // `source` is the thread that ended it, at the point that it had reached at `signalled`
    host_function,  // the GPU reached a callback in one of its streams
    batch,          // of a loader; `source` is its position in HostModel::batches
    clock,          // something outside the program, which keeps its recorded time
    nothing,        // the thread woke, did nothing that others can see, and waited again
    staging,        // no wait, but a memcpy to or from the pinned buffer of op `source`, which pinning would spare
  };

  Index thread = 0;
  Interval time;
  For what = For::thread;
  Index source = none;
  Nanoseconds signalled{};
  Index op = none;  // beside a thread, an op whose end it waited for too
  bool inferred = true;

  bool operator==(const HostWait&) const = default;
};

// The time between a step and its thread's previous one.
inline Interval gap_before(const program::Program& program, Index step) {
  const program::Step& next = program.steps[step];
  const Nanoseconds since = next.previous == none ? program.window.host.start : program.time_of(next.previous).end;
  return {std::min(since, program.time_of(next).start), program.time_of(next).start};
}

}  // namespace linkcast::infer
