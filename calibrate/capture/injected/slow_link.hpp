#pragma once

#include <cupti.h>

namespace linkcast::capture {

// Slows the host link by issuing a copy `repeats - 1` more times, ahead of the program's own call and in its stream.
// Copying the same bytes again changes no result. Call it on entry to any driver function.
//
// Returns the size of the copy if it is one that can be slowed, else 0. Those are plain copies between host and device
// memory of at least 64 KiB; below that a copy's time is mostly latency, which a narrower link does not multiply.
std::size_t repeat_copy(CUpti_CallbackId function, const void* parameters, unsigned repeats);

}  // namespace linkcast::capture
