#pragma once

#include "models/base/parallel.hpp"

namespace linkcast::inline base {

// Runs independent tasks on all usable cores, as one ProgressStage. Give the longest first.
inline void in_parallel(std::string_view stage, std::initializer_list<std::function<void()>> tasks) {
  parallel_for(stage, tasks.size(), usable_cores(), [&](std::size_t index) { tasks.begin()[index](); });
}

// The same for tasks that report their own progress.
inline void in_parallel(std::initializer_list<std::function<void()>> tasks) {
  parallel_for(tasks.size(), usable_cores(), {}, [&](std::size_t index) { tasks.begin()[index](); });
}

}  // namespace linkcast::inline base
