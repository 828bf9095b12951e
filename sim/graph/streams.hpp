#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "sim/graph/draft.hpp"
#include "sim/infer/hypothesis.hpp"

namespace linkcast::graph {

// CUDA's stream and event ordering. Given a program's steps in order, it adds their ops and dependencies to the draft.
class Streams {
 public:
  // An op that must finish before some later work can start, or a join: an instant that follows many such ops.
  struct Pending {
    Index node = 0;
    bool inferred = false;
    std::optional<Nanoseconds> host_function;  // when a host function was queued behind the op; it must finish too
  };
  // All the ops that some later work must wait for.
  using Frontier = std::vector<Pending>;

  Streams(Draft& draft, infer::Hypothesis hypothesis);

  // Adds the step's ops. `issued` is the host node at which the call submitted them.
  void launch(const program::Step& step, Index issued);
  void record_event(const program::Step& step);
  void wait(Index stream, const Frontier& awaited);
  // Holds up all streams in the context of `any_stream`, also those that are yet to be created.
  void wait_in_context(Index any_stream, const Frontier& awaited);
  void run_host_function(const program::Step& step, Index stream);
  // Adds the ops of Program::backlog that had started by `time`.
  void add_backlog_until(Nanoseconds time);

  // Estimates the time of a cudaLaunchHostFunc callback, which leaves no record. If one is pending in `awaited`, its
  // time is the otherwise unexplained delay of a node that was issued at `issued` and started at `went_on`. That time
  // becomes the lag of the edges from the awaited ops, and of the edge from the issuing call.
  struct HostFunctionLags {
    std::optional<Nanoseconds> after_op;
    std::optional<Nanoseconds> after_issue;
  };
  HostFunctionLags host_function_lags(const Frontier& awaited, Nanoseconds issued, Nanoseconds went_on) const;

  Pending pending(Index node, bool inferred) const;
  Frontier of_event(Index record_call) const;
  Frontier of_stream(Index stream) const;
  // The last op of each stream in the context of `any_stream`, or in all contexts if that is none. Streams that have
  // not changed since node `since` was added are left out.
  Frontier of_context(Index any_stream, Index since = Draft::origin) const;
  // The same for a call that waits for the whole device. Where many of those ops had ended before it was `called`, and
  // an earlier such call has waited for them, a join takes their place.
  Frontier await_context(Index any_stream, Index since, Nanoseconds called);
  // The stream's ops so far.
  std::span<const Index> history(Index stream) const {
    return {streams_[stream].history.data(), streams_[stream].history.size()};
  }

 private:
  // A server may have one for each request, so it holds what it can without a block of the heap.
  struct State : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
    Frontier frontier;  // what its next op must follow
    boost::container::small_vector<Index, 2> history;
    Index changed_at = 0;        // the number of nodes when its frontier last changed
    bool uninterrupted = false;  // no record or wait since its last op
  };

  // Adds ops to a frontier, which keeps only the later of two in one stream. Nothing else may change it meanwhile.
  class Merger {
   public:
    Merger(const Streams& streams, Frontier& into) : streams_(streams), into_(into) {}

    // Null if the frontier has no op of that stream.
    Pending* find(Index stream);
    void add(const Pending& added);

   private:
    const Streams& streams_;
    Frontier& into_;
    std::size_t searches_ = 0;
    std::size_t indexed_ = 0;
    std::unordered_map<Index, std::size_t> positions_;  // by stream, of the first `indexed_` ops
  };
  // What the waits for a whole context have covered.
  struct ContextSyncs {
    Index latest = 0;  // the number of nodes at the latest
    Index join = none;
    Index joined_at = 0;          // the number of nodes once the join was added
    std::vector<Index> unjoined;  // the streams whose last op then stayed out of the join
  };
  // The last op of each branch of a running CUDA graph: its end, and minus its position in their frontier.
  using BranchEnds = std::set<std::pair<Nanoseconds, std::ptrdiff_t>>;

  Index index_of_stream(const State& state) const { return static_cast<Index>(&state - streams_.data()); }
  void note_change(Index stream);
  void set_frontier(Index stream, Frontier frontier);
  // Replaces the ops for which `is_joined` holds by a join, which comes last. Does nothing if they are few.
  template <class Predicate>
  bool join_many(Frontier& frontier, Predicate is_joined);
  void merge(Frontier& into, const Frontier& from) const;
  void add_backlog(Index stream, Nanoseconds started_by);
  void add_in_stream(Index op, Index issued, bool may_share_call);
  void launch_graph(const program::Step& step, Index issued);
  static Frontier ended_during(const Frontier& branches, const BranchEnds& ends, Interval time);
  Frontier causes_in_graph(Index graph_node, const std::unordered_map<Index, Index>& done) const;
  // Adds the op's node and edges. Returns the `causes` in its own stream that ended after it, and so got no edge.
  Frontier add_op(Index op, Index issued, const Frontier& causes, Index continued = none);
  bool may_have_hidden_cause(Index op, infer::Hypothesis hypothesis) const;
  // `may_share_call`: its call may have other ops, and the trace does not give the edges between them.
  void add_cause_by_timing(Index op, Index issued, Frontier& causes, bool may_share_call, bool has_known_order);
  const traces::Op& op_of(Index node) const { return trace_.ops[draft_.nodes[node].op]; }

  Draft& draft_;
  const traces::Trace& trace_;
  infer::Hypothesis hypothesis_;
  std::vector<State> streams_;
  // A server may create a stream per request, so no per-step work may scan all streams.
  boost::intrusive::list<State> by_recency_;    // the streams that have changed, latest first
  std::multimap<Index, Index> legacy_streams_;  // by context
  Index all_interrupted_at_ = 0;                // the number of nodes at the latest record that names no stream
  std::size_t next_backlog_ = 0;
  // By stream: its ops of Program::backlog that are not added yet, in reverse order.
  std::map<Index, std::vector<Index>> backlogs_;
  std::map<Index, State> context_waits_;         // by context; only `frontier` and `changed_at` are used
  std::map<Index, ContextSyncs> context_syncs_;  // by context, and under none for all contexts
  std::map<Index, Merger> waits_;                // by stream, for those that wait for many others
  std::map<Index, Frontier> events_;             // by record call
};

}  // namespace linkcast::graph
