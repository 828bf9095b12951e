#include "sim/graph/host_threads.hpp"

#include <algorithm>

namespace linkcast::graph {

HostThreads::HostThreads(Draft& draft, infer::HostModel model)
    : draft_(draft),
      model_(std::move(model)),
      instants_(draft.program.trace.threads.size(), {Draft::origin}),
      batches_(model_.batches.size()) {
  for (std::size_t wait = 0; wait < model_.waits.size(); ++wait) {
    if (model_.waits[wait].what == infer::HostWait::For::thread) handoffs_end_ = wait + 1;
  }
}

Index HostThreads::advance(Index thread, Nanoseconds time, Cause cause, std::optional<Nanoseconds> lag) {
  const Index node = draft_.add_instant(std::max(time, draft_.end_of(latest(thread))), thread);
  draft_.nodes[node].loads = model_.loads[thread];
  draft_.link(latest(thread), node, cause, false, lag);
  // Only a handoff looks back at earlier instants.
  if (next_wait_ >= handoffs_end_) instants_[thread].clear();
  return instants_[thread].emplace_back(node);
}

void HostThreads::add_waits_until(Nanoseconds time) {
  for (; next_wait_ < model_.waits.size() && model_.waits[next_wait_].time.end <= time; ++next_wait_)
    add_wait(model_.waits[next_wait_]);
}

void HostThreads::queue_host_function(Index issued, const Streams::Frontier& before) {
  HostFunction function{draft_.end_of(issued), {issued}};
  for (const Streams::Pending& op : before) {
    function.runnable = std::max(function.runnable, draft_.end_of(op.node));
    function.causes.push_back(op.node);
  }
  host_functions_.push(std::move(function));
}

void HostThreads::add_wait(const infer::HostWait& wait) {
  using For = infer::HostWait::For;
  switch (wait.what) {
    case For::thread: return add_handoff(wait);
    case For::host_function: return add_callback(wait);
    case For::batch: return add_batch(wait);
    case For::nothing: resume(wait); return;
    case For::clock:
      draft_.link(Draft::origin, resume(wait), Cause::handoff, true, wait.time.end - draft_.end_of(Draft::origin));
      return;
    case For::staging:
      advance(wait.thread, wait.time.start, Cause::host_order);
      draft_.nodes[advance(wait.thread, wait.time.end, Cause::host_copy, wait.time.length())].op = wait.source;
      return;
  }
}

// The end of the wait, so far with the thread's own work as its only cause.
Index HostThreads::resume(const infer::HostWait& wait) {
  const Nanoseconds own_work = std::max(Nanoseconds(0), wait.time.start - draft_.end_of(latest(wait.thread)));
  return advance(wait.thread, wait.time.end, Cause::host_order, own_work);
}

void HostThreads::add_handoff(const infer::HostWait& wait) {
  const std::vector<Index>& instants = instants_[wait.source];
  const auto after = std::upper_bound(instants.begin() + 1, instants.end(), wait.signalled,
                                      [this](Nanoseconds time, Index node) { return time < draft_.end_of(node); });
  const Index waker = after[-1];
  // If the thread was blocked when the signal came, waking it took the rest of the wait.
  const bool woke = wait.op == none && wait.time.start < wait.time.end && wait.time.start <= wait.signalled;
  const Nanoseconds lag = std::max(Nanoseconds(0), (woke ? wait.time.end : wait.signalled) - draft_.end_of(waker));
  const Index resumed = resume(wait);
  draft_.link(waker, resumed, Cause::handoff, wait.inferred, lag);
  if (wait.op != none && draft_.node_of_op[wait.op] != none)
    draft_.link(draft_.node_of_op[wait.op], resumed, Cause::handoff, true, Nanoseconds(0));
}

// The wake-up serves every callback that had become runnable.
void HostThreads::add_callback(const infer::HostWait& wait) {
  const Index resumed = resume(wait);
  for (; !host_functions_.empty() && host_functions_.top().runnable <= wait.time.end + program::clock_skew;
       host_functions_.pop()) {
    const HostFunction& function = host_functions_.top();
    const Nanoseconds lag = wait.time.end - std::max(function.runnable, wait.time.start);
    for (const Index cause : function.causes) draft_.link(cause, resumed, Cause::host_sync, false, lag);
  }
}

void HostThreads::add_batch(const infer::HostWait& wait) {
  const infer::Batch& batch = model_.batches[wait.source];
  BatchNodes& nodes = batches_[wait.source];
  nodes.asked = advance(wait.thread, wait.time.start, Cause::host_order);
  const auto of = [this](Index index) { return index == none ? BatchNodes() : batches_[index]; };
  const Index order = batch.opens_epoch ? of(batch.ordered_by).asked : of(batch.ordered_by).taken;
  nodes.ready = nodes.done = add_loader_instant(
      wait.time.end, {{order, batch.delay + batch.work},
                      {of(batch.after).done, batch.work},
                      {batch.spacing > Nanoseconds(0) ? of(batch.follows).done : none, batch.spacing}});
  if (batch.made_by_consumer) draft_.traced_batches[nodes.done] = {wait.thread, wait.time};
  if (batch.pinning > Nanoseconds(0))
    nodes.ready =
        add_loader_instant(wait.time.end, {{nodes.done, batch.pinning}, {of(batch.follows).ready, batch.pinning}});
  nodes.taken = resume(wait);
  draft_.link(nodes.ready, nodes.taken, Cause::production, true, Nanoseconds(0));
}

Index HostThreads::add_loader_instant(Nanoseconds latest, std::initializer_list<std::pair<Index, Nanoseconds>> causes) {
  Nanoseconds time = draft_.end_of(Draft::origin);
  for (const auto& [cause, lag] : causes) {
    if (cause != none) time = std::max(time, draft_.end_of(cause) + lag);
  }
  const Index node = draft_.add_instant(std::min(time, latest));
  draft_.nodes[node].loads = true;
  for (const auto& [cause, lag] : causes) {
    if (cause != none) draft_.link(cause, node, Cause::production, true, lag);
  }
  return node;
}

}  // namespace linkcast::graph
