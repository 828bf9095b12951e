#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace linkcast::inline base {

// The cores that this process may use. A batch system or a container may allow fewer than the machine has.
std::size_t allowed_cores();
// How many threads to compute on: one for each allowed core, unless LINKCAST_THREADS gives their number.
std::size_t usable_cores();

// Called by one thread at a time.
using ProgressCallback = std::function<void(std::size_t done, std::size_t all)>;

// Calls `work` with each index below `count`, on at most `threads` threads, including the caller's. `progress` may be
// empty. If a call throws, no further calls start, and the exception of the lowest index is rethrown.
// Calls from within `work` take only the threads that this one leaves idle, so together they never exceed its limit.
// There is a checkpoint() before each index.
void parallel_for(std::size_t count, std::size_t threads, const ProgressCallback& progress,
                  const std::function<void(std::size_t)>& work);

// Starts the innermost loop's remaining calls on threads that have become idle. The loop does so before each call, so
// only a call that lasts as long as the whole loop needs this.
void recruit_idle_threads();

// parallel_for() as a ProgressStage of that name, with a unit for each index.
void parallel_for(std::string_view stage, std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work);

}  // namespace linkcast::inline base
