#pragma once

#include <queue>

#include "sim/graph/streams.hpp"
#include "sim/infer/host_model.hpp"

namespace linkcast::graph {

// The host threads' instants in a draft, and the edges between threads.
//
// Every thread is a chain of instants, whether or not it makes CUDA calls. The end of a wait has two causes:
//
//   resumed = max(the thread's previous instant + its own work, the waker's last instant + its work up to the signal)
//
// So a helper, a pool and a loader's worker are all one thing: a thread whose work starts when it is free and has been
// asked, and holds up whoever waits for it.
class HostThreads {
 public:
  HostThreads(Draft& draft, infer::HostModel model);

  // The thread's latest instant.
  Index latest(Index thread) const { return instants_[thread].back(); }
  // Adds the next one. Nested calls would take a thread back in time, so it is no earlier than the latest.
  Index advance(Index thread, Nanoseconds time, Cause cause, std::optional<Nanoseconds> lag = {});

  // Adds the waits that had ended by `time`.
  void add_waits_until(Nanoseconds time);
  // A callback runs on a thread of the driver once it is `issued` and the work before it in its stream is done.
  void queue_host_function(Index issued, const Streams::Frontier& before);

 private:
  struct HostFunction {
    Nanoseconds runnable{};
    std::vector<Index> causes;

    bool operator>(const HostFunction& other) const { return runnable > other.runnable; }
  };
  struct BatchNodes {
    Index asked = none;
    Index done = none;
    Index ready = none;
    Index taken = none;
  };

  void add_wait(const infer::HostWait& wait);
  Index resume(const infer::HostWait& wait);
  void add_handoff(const infer::HostWait& wait);
  void add_callback(const infer::HostWait& wait);
  void add_batch(const infer::HostWait& wait);
  // Causes that are none are left out.
  Index add_loader_instant(Nanoseconds latest, std::initializer_list<std::pair<Index, Nanoseconds>> causes);

  Draft& draft_;
  infer::HostModel model_;
  std::size_t next_wait_ = 0;
  std::size_t handoffs_end_ = 0;              // one past the last wait for another thread
  std::vector<std::vector<Index>> instants_;  // by thread, from the window's start on
  std::vector<BatchNodes> batches_;
  std::priority_queue<HostFunction, std::vector<HostFunction>, std::greater<>> host_functions_;
};

}  // namespace linkcast::graph
