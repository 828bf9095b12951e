#pragma once

#include <cstddef>
#include <functional>

// Parallel work whose result is the same as that of a plain loop, for any number of threads.

namespace linkcast::inline base {

class Pipeline;

// An item's place in a pipeline.
class Turn {
 public:
  Turn(Pipeline& pipeline, std::size_t item) : pipeline_(pipeline), item_(item) {}

  // Whether all earlier items are done.
  bool has_come() const;
  // Returns once they are. If one of them has failed, it throws something that is no std::exception.
  void wait() const;

 private:
  Pipeline& pipeline_;
  std::size_t item_;
};

// Each of up to `threads` workers repeats two steps. `take` fetches the next item, and returns false if there is none;
// one worker does so at a time. `work` then runs in parallel as far as its Turn::wait(), and from there on in the
// order of the items. Both get the worker's number, which is below `threads`.
//
// An exception is rethrown only when its item's turn has come, and no later item gets its turn.
void run_pipeline(std::size_t threads, const std::function<bool(std::size_t worker)>& take,
                  const std::function<void(std::size_t worker, const Turn&)>& work);

// The same for the indices below `count`.
void run_pipeline(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t index, std::size_t worker, const Turn&)>& work);

// Divides the rows of a table among the usable cores. A small table is one block, which the caller works on itself.
void for_each_block(std::size_t rows, const std::function<void(std::size_t first, std::size_t end)>& work);

template <class Work>
void for_each_row(std::size_t rows, Work work) {
  for_each_block(rows, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) work(row);
  });
}

}  // namespace linkcast::inline base
