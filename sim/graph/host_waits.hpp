#pragma once

#include <map>

#include "sim/graph/program.hpp"
#include "sim/graph/stance.hpp"

namespace linkcast {

// The gap before a step was not all work: the thread was waiting for something that has its own pace.
struct HostWait {
  Nanoseconds own_work{};  // what the gap would have taken had there been nothing to wait for

  // A step of another thread ended the wait, or the end of an op did,
  Index released_by = none;
  Index released_by_op = none;
  std::optional<Nanoseconds> after_release;  // what the thread takes from there, if not all the time recorded
  // or a producer outside the trace, such as a loader's workers, had an item ready at this time.
  std::optional<Nanoseconds> item_ready;
  // The producer began that item when it had finished the last one and its queue had room, which this step made.
  Index room_made_by = none;
};

using HostWaits = std::map<Index, HostWait>;

// Tells waiting from working in the gaps between steps. The result is keyed by the step that follows the gap.
//
// A gap is a wait for a loader if a request to a DataLoader with workers or to tf.data fills it. It is a wait for
// another thread if, time after time, it ends just after that thread's latest call and sooner than chance would have
// it. It is a wait for some other producer if the thread was found blocked on a lock, a queue or a descriptor. A sleep
// is work.
HostWaits find_host_waits(const Program& program, Stance stance);

}  // namespace linkcast
