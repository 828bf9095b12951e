#include "sim/graph/build.hpp"

#include <numeric>
#include <utility>

#include "sim/graph/host_threads.hpp"
#include "sim/graph/lags.hpp"
#include "sim/graph/late_edges.hpp"
#include "sim/graph/launch_queue.hpp"
#include "sim/graph/rank_graphs.hpp"
#include "sim/graph/streams.hpp"
#include "sim/graph/value_waits.hpp"
#include "sim/infer/wait_inference.hpp"
#include "sim/program/occupancy.hpp"

namespace linkcast::graph {
namespace {

// Walks the host threads. A step that only issues work is one instant; one that can block is two, its entry and its
// return, so that the time between them is an outcome of the replay.
class Builder {
 public:
  Builder(Draft& draft, infer::Hypothesis hypothesis, infer::HostModel model)
      : program_(draft.program),
        trace_(program_.trace),
        hypothesis_(hypothesis),
        draft_(draft),
        streams_(draft_, hypothesis),
        queue_(draft_, streams_),
        values_(draft_, streams_),
        inferred_(infer::infer_waits(program_, hypothesis)),
        host_(draft_, std::move(model)),
        threads_(trace_.threads.size()),
        node_of_step_(program_.steps.size()) {}

  // Returns the number of unresolved waits, and the last instant of each step.
  std::pair<std::uint64_t, std::vector<Index>> build() && {
    // Inference and Streams each hold small blocks for every stream, and a server may have one for each request.
    release_freed_memory(trace_.streams.size());
    for (Index index = 0; index < program_.steps.size(); ++index) {
      host_.add_waits_until(program_.call_of(program_.steps[index]).time.start);
      add_step(index);
      node_of_step_[index] = host_.latest(program_.steps[index].thread);
    }
    host_.add_waits_until(Nanoseconds::max());
    streams_.add_backlog_until(Nanoseconds::max());
    add_window_end();
    values_.add_late_edges();
    join_late_edges(draft_, node_of_step_);
    return {unresolved_waits_, std::move(node_of_step_)};
  }

 private:
  struct ThreadState {
    Index device_synced = Draft::origin;  // its latest return from a wait for the whole device
    Index settled = Draft::origin;        // streams unchanged since this node were done by then
    Index stream = none;                  // where it launched last
  };

  // A call that does not name its stream is taken to use the one that its thread used last.
  Index stream_of(const program::Step& step) const {
    const Index named = program_.call_of(step).stream;
    return step.op_count == 0 && named != none ? named : threads_[step.thread].stream;
  }

  void add_step(Index index) {
    const program::Step& step = program_.steps[index];
    ThreadState& thread = threads_[step.thread];
    if (step.op_count > 0) thread.stream = trace_.ops[program_.ops_of(step).front()].stream;

    const bool may_have_polled = traces::is_query(step.kind) && program_.drives_gpu[step.thread] &&
                                 draft_.decide_if(hypothesis_, infer::Hypothesis::tight);
    if (traces::is_sync(step.kind) || step.kind == traces::CallKind::deallocation || may_have_polled ||
        may_have_blocked(step))
      return add_sync(index);
    if (const std::optional<Cause> blocks = blocking_copy(step)) return add_blocking_copy(step, *blocks);
    const Index issued = add_issue(step);
    streams_.launch(step, issued);
    if (step.kind == traces::CallKind::event_record) streams_.record_event(step);
    if (step.kind == traces::CallKind::host_function) add_host_function(step, issued);
    if (step.kind == traces::CallKind::stream_wait) add_stream_wait(index);
    values_.add_step(step, issued);
  }

  // A copy between host buffers waits for its stream, also where the trace lacks its op. An unknown call may wait for
  // anything.
  bool may_have_blocked(const program::Step& step) const {
    if (step.op_count > 0 || (!traces::is_copy(step.kind) && step.kind != traces::CallKind::unknown)) return false;
    return program_.time_of(step).length() > program::reaction_time;
  }

  void add_host_function(const program::Step& step, Index issued) {
    const Index stream = stream_of(step);
    if (trace_.waits_recorded)
      host_.queue_host_function(issued, stream == none ? Streams::Frontier() : streams_.of_stream(stream));
    streams_.run_host_function(step, stream);
  }

  Index add_issue(const program::Step& step) {
    const Index stream = stream_of(step);
    const Index released_by = stream == none ? none : queue_.released_by(step, stream);
    const Index makes_room = step.op_count == 0 ? none : queue_.makes_room(step, stream);

    if (released_by != none) {
      host_.advance(step.thread, program_.time_of(step).start, Cause::host_order);
      host_.advance(step.thread, program_.time_of(step).end, Cause::call_cost, queue_.own_cost(step));
      draft_.link(released_by, host_.latest(step.thread), Cause::queue_full, true);
    } else {
      // An idle GPU starts the work before the call returns.
      const Nanoseconds started =
          step.op_count == 0 ? program_.time_of(step).end : trace_.ops[program_.ops_of(step).front()].time.start;
      host_.advance(step.thread, std::clamp(started, program_.time_of(step).start, program_.time_of(step).end),
                    Cause::host_order);
      if (makes_room != none) {
        draft_.link(makes_room, host_.latest(step.thread), Cause::queue_full, false, Nanoseconds(0));
      }
    }
    if (step.op_count > 0) {
      Node& issue = draft_.nodes[host_.latest(step.thread)];
      issue.kind = Node::Kind::issue;
      issue.op = program_.ops_of(step).front();
      issue.on_link = trace_.ops[issue.op].crosses_host_link();
    }
    return host_.latest(step.thread);
  }

  // CUDA's rules for when a copy call waits for its copy.
  std::optional<Cause> blocking_copy(const program::Step& step) const {
    if (step.op_count == 0) return std::nullopt;
    const traces::Op& op = trace_.ops[program_.ops_of(step).back()];
    // The driver feeds the link from within a prefetch call. One that returns some pages ahead of the link may have
    // been waiting for room, or working all the while.
    const auto has_fed_link = [&](infer::Hypothesis hypothesis) {
      const traces::Op& fed = hypothesis == infer::Hypothesis::loose ? trace_.ops[program_.ops_of(step).front()] : op;
      return fed.time.start <= program_.time_of(step).end;
    };
    if (step.kind == traces::CallKind::prefetch && draft_.decide(hypothesis_, has_fed_link)) return Cause::host_sync;
    if (step.kind != traces::CallKind::copy && step.kind != traces::CallKind::async_copy) return std::nullopt;
    if (op.time.start > program_.time_of(step).end + program::clock_skew) return std::nullopt;
    if (op.copy == traces::CopyKind::h2h) return Cause::host_sync;
    if (!op.crosses_host_link()) return std::nullopt;
    if (step.kind == traces::CallKind::copy) return Cause::host_sync;
    const bool fits_staging = op.copy == traces::CopyKind::h2d && op.bytes <= program::staging_buffer_bytes;
    return op.memory == traces::HostMemory::pageable && !fits_staging ? std::optional(Cause::staging) : std::nullopt;
  }

  void add_blocking_copy(const program::Step& step, Cause cause) {
    const Index entered = host_.advance(step.thread, program_.time_of(step).start, Cause::host_order);
    streams_.launch(step, entered);
    values_.add_step(step, entered);
    const Index returned = host_.advance(step.thread, program_.time_of(step).end, Cause::call_cost);
    const Index copy = program_.ops_of(step).back();
    draft_.link(draft_.node_of_op[copy], returned, cause);
    if (trace_.ops[copy].memory != traces::HostMemory::pageable || !trace_.ops[copy].crosses_host_link()) return;
    draft_.nodes[returned].op = copy;
    draft_.nodes[returned].on_link = true;
  }

  // Steps are asked for in order.
  infer::InferredWait inferred_wait(Index step) {
    while (next_inferred_ < inferred_.size() && inferred_[next_inferred_].step < step) ++next_inferred_;
    const bool is_found = next_inferred_ < inferred_.size() && inferred_[next_inferred_].step == step;
    return is_found ? inferred_[next_inferred_] : infer::InferredWait();
  }

  Streams::Frontier inferred_frontier(Index index) {
    const Index op = inferred_wait(index).op;
    if (op != none) return {streams_.pending(draft_.node_of_op[op], true)};
    ++unresolved_waits_;
    return {};
  }

  void add_stream_wait(Index index) {
    const traces::Call& call = program_.call_of(program_.steps[index]);
    if (call.event_known && call.stream != none) {
      const Streams::Frontier recorded = streams_.of_event(call.awaited);
      if (call.ordered_by == traces::OrderedBy::context_event) return streams_.wait_in_context(call.stream, recorded);
      return streams_.wait(call.stream, recorded);
    }
    const Streams::Frontier awaited = inferred_frontier(index);
    if (!awaited.empty()) streams_.wait(inferred_wait(index).stream, awaited);
  }

  static bool awaits_device(const program::Step& step) {
    return step.kind == traces::CallKind::device_sync || step.kind == traces::CallKind::deallocation;
  }

  // What ended during the call, in the stream that its thread used last.
  Streams::Frontier ended_in_own_stream(const program::Step& step) const {
    const Index stream = stream_of(step);
    Streams::Frontier ended = stream == none ? Streams::Frontier() : streams_.of_stream(stream);
    std::erase_if(ended,
                  [&](const Streams::Pending& op) { return draft_.end_of(op.node) <= program_.time_of(step).start; });
    for (Streams::Pending& op : ended) op.inferred = true;
    return ended;
  }

  Streams::Frontier awaited_by_sync(Index index) {
    const program::Step& step = program_.steps[index];
    const traces::Call& call = program_.call_of(step);
    if (awaits_device(step))
      return streams_.await_context(call.stream, threads_[step.thread].settled, program_.time_of(step).start);
    if (call.event_known) return streams_.of_event(call.awaited);
    if (may_have_blocked(step)) return ended_in_own_stream(step);
    return call.stream != none && step.kind != traces::CallKind::event_sync ? streams_.of_stream(call.stream)
                                                                            : inferred_frontier(index);
  }

  void add_sync(Index index) {
    const program::Step& step = program_.steps[index];
    streams_.add_backlog_until(program_.time_of(step).end);
    Streams::Frontier awaited = awaited_by_sync(index);
    Index first_unfinished = none;
    for (const Streams::Pending& op : awaited) {
      if (draft_.end_of(op.node) > program_.time_of(step).end) first_unfinished = std::min(first_unfinished, op.node);
    }
    // What was still running at the return was not waited for: it is another GPU's, or another thread's later work.
    std::erase_if(awaited, [&](const Streams::Pending& op) {
      return draft_.end_of(op.node) > program_.time_of(step).end + program::clock_skew;
    });

    ThreadState& thread = threads_[step.thread];
    std::erase_if(awaited, [&](const Streams::Pending& op) {
      return op.node < thread.device_synced && draft_.end_of(op.node) <= draft_.end_of(thread.device_synced) &&
             !op.host_function;
    });
    const Streams::HostFunctionLags held =
        streams_.host_function_lags(awaited, program_.time_of(step).start, program_.time_of(step).end);

    // A long call that returns just as some op ends was waiting for that op, whatever else is known.
    Nanoseconds explained = program_.time_of(step).start;
    for (const Streams::Pending& op : awaited) explained = std::max(explained, draft_.end_of(op.node));
    if (program_.time_of(step).end - explained > program::reaction_time && !held.after_op) {
      const Index op =
          program_.op_ending_before(program_.time_of(step).end, [&](Index i) { return draft_.node_of_op[i] != none; });
      if (op != none) awaited.push_back({draft_.node_of_op[op], true});
    }

    host_.advance(step.thread, program_.time_of(step).start, Cause::host_order);
    const Index returned = host_.advance(step.thread, program_.time_of(step).end, Cause::call_cost, held.after_issue);
    for (const Streams::Pending& op : awaited) {
      draft_.link(op.node, returned, Cause::host_sync, op.inferred, held.after_op);
    }
    values_.add_sync(step, returned);
    if (!awaits_device(step) || !has_one_context_) return;
    thread.device_synced = returned;
    thread.settled = std::min(returned, first_unfinished);
  }

  // A thread with next to no GPU work may be a heartbeat, which lasts as long as the rest does. Under `loose` it is.
  std::vector<bool> threads_that_set_the_end() const {
    constexpr double largest_heartbeat_share = 0.01;  // of the GPU's work: less than runs on a quiet host differ by
    std::vector<bool> counts = program_.drives_gpu;
    std::vector<double> work(counts.size());
    for (const Index op : program_.launched) {
      work[trace_.calls[trace_.ops[op].call].thread] += static_cast<double>(trace_.ops[op].time.length().count());
    }
    const double all = std::accumulate(work.begin(), work.end(), 0.0);
    for (Index thread = 0; thread < counts.size(); ++thread) {
      const bool may_be_heartbeat = work[thread] > 0 && work[thread] < all * largest_heartbeat_share;
      if (may_be_heartbeat && draft_.decide_if(hypothesis_, infer::Hypothesis::loose)) counts[thread] = false;
    }
    return counts;
  }

  // When the host reached the end of the window. A window that ends with an op says nothing about the host.
  Nanoseconds host_end() const {
    const program::Window& window = program_.window;
    if (program_.by_end.empty() || trace_.ops[program_.by_end.back()].time.end != window.host.end) {
      return window.host.end;
    }
    Nanoseconds end = window.host.start;
    for (const traces::Call& call : trace_.calls) {
      if (contains(window, call)) end = std::max(end, call.time.end);
    }
    return end;
  }

  void add_window_end() {
    const Index end = draft_.add_instant(program_.span.end);
    const auto link = [&](Index from, Nanoseconds lag) { draft_.link(from, end, Cause::window_end, false, lag); };
    const std::vector<bool> counts = threads_that_set_the_end();

    Index latest = Draft::origin;
    for (Index thread = 0; thread < threads_.size(); ++thread) {
      if (!counts[thread]) continue;
      link(host_.latest(thread), Nanoseconds(0));
      if (draft_.end_of(host_.latest(thread)) > draft_.end_of(latest)) latest = host_.latest(thread);
    }
    link(latest, host_end() - draft_.end_of(latest));

    for (const Streams::Pending& op : streams_.of_context(none)) {
      const Index call = trace_.ops[draft_.nodes[op.node].op].call;
      const bool awaited = program_.window.awaits_device && draft_.end_of(op.node) <= draft_.end_of(end);
      if (awaited && (call == none || counts[trace_.calls[call].thread])) link(op.node, Nanoseconds(0));
    }
  }

  const program::Program& program_;
  const traces::Trace& trace_;
  infer::Hypothesis hypothesis_;
  Draft& draft_;
  Streams streams_;
  LaunchQueue queue_;
  ValueWaits values_;
  std::vector<infer::InferredWait> inferred_;
  std::size_t next_inferred_ = 0;
  HostThreads host_;
  std::vector<ThreadState> threads_;
  std::vector<Index> node_of_step_;  // its last instant
  std::uint64_t unresolved_waits_ = 0;
  bool has_one_context_ =
      std::ranges::all_of(trace_.streams, [](const traces::Stream& stream) { return stream.context == 0; });
};

BuiltGraph build_without_meetings(const program::Program& program, infer::Hypothesis hypothesis,
                                  infer::HostModel model) {
  Draft draft(program, model.waits.size());
  auto [unresolved_waits, node_of_step] = Builder(draft, hypothesis, std::move(model)).build();
  release_freed_memory(program.trace.streams.size());
  const infer::HypothesisSet decided_otherwise = draft.decided_otherwise;
  return {settle_lags(std::move(draft)), unresolved_waits, std::move(node_of_step), {}, decided_otherwise};
}

}  // namespace

BuiltGraph build_work_graph(const program::Program& program, std::span<const infer::RecordedLoader> loaders,
                            infer::Hypothesis hypothesis, std::span<const infer::Batch> changed) {
  const auto build_rank = [&](const program::Program& rank) {
    // A what-if changes a loader only if it is the job's only one.
    const std::vector<infer::RecordedLoader> own = infer::find_loaders(rank);
    const bool is_changed = own.size() == 1 && own.front().asks.size() == changed.size();
    return build_without_meetings(rank, hypothesis,
                                  infer::model_host(rank, own, hypothesis, is_changed ? changed : changed.first(0)));
  };
  release_freed_memory(program.by_end.size());
  BuiltGraph built =
      program.trace.exchanges.empty()
          ? build_without_meetings(program, hypothesis, infer::model_host(program, loaders, hypothesis, changed))
          : join_rank_graphs(program, build_rank);
  release_freed_memory(program.by_end.size());
  return built;
}

}  // namespace linkcast::graph
