#pragma once

#include "models/base/time.hpp"
#include "traces/trace.hpp"

namespace linkcast::replay {

// A pageable copy that is the first to touch its pages, as into a new array, also waits for the kernel to map them.
// Neither a link nor a repeat of the copy changes that time.

// The time to map that many bytes in small pages.
Duration faults_of_new_memory(std::uint64_t bytes);

// Whether a capture counted a fault in the copy's call.
bool is_known_to_fault(const traces::Trace& trace, const traces::Op& copy);

// The part of the time that the copy's record has `taken` that went to faults. Without them it would take `usual`.
Duration faults_in_copy(const traces::Trace& trace, const traces::Op& copy, Duration taken, Duration usual);

// The same for a part of the call that lies outside the record.
Duration faults_in_call(const traces::Trace& trace, const traces::Op& copy, Duration taken, Duration usual);

}  // namespace linkcast::replay
