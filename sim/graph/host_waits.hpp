#pragma once

#include <map>

#include "sim/graph/program.hpp"
#include "sim/graph/stance.hpp"

namespace linkcast {

// The gap before a step was not all work: the thread was waiting for something that has its own pace.
struct HostWait {
  Nanoseconds own_work{};  // what the gap would have taken had there been nothing to wait for

  // Either a step of another thread ended the wait,
  Index released_by = none;
  // or a producer outside the trace, such as a loader's workers, had an item ready at this time.
  Nanoseconds item_ready{};
  // The producer began that item when it had finished the last one and its queue had room, which this step made.
  Index room_made_by = none;
};

// Tells waiting from working in the gaps between steps. The result is keyed by the step that follows the gap.
//
// A gap is a wait for a loader if PyTorch's annotation for a DataLoader with workers fills it. It is a wait for
// another thread if, time after time, it ends just after that thread's latest call and sooner than chance would have
// it. It is a wait for some other producer if the thread was found blocked on a lock, a queue or a descriptor. A sleep
// is work.
std::map<Index, HostWait> find_host_waits(const Program& program, Stance stance);

}  // namespace linkcast
