#include "sim/graph/streams.hpp"

#include <utility>

#include "sim/program/occupancy.hpp"

namespace linkcast::graph {
namespace {

// If k ops each followed k others directly, the edges would grow with the square of the streams. So above this many,
// they share a join. Programs with a stream for each purpose, and not for each request, stay below it.
constexpr std::ptrdiff_t most_unjoined = 16;
// A frontier gets an index once it has more ops than this, and has been searched more often.
constexpr std::size_t most_searched = 16;

}  // namespace

Streams::Streams(Draft& draft, infer::Hypothesis hypothesis)
    : draft_(draft), trace_(draft.program.trace), hypothesis_(hypothesis), streams_(trace_.streams.size()) {
  for (Index stream = 0; stream < streams_.size(); ++stream) {
    if (trace_.streams[stream].kind == traces::StreamKind::legacy) {
      legacy_streams_.emplace(trace_.streams[stream].context, stream);
    }
  }
  const std::vector<Index>& backlog = draft.program.backlog;
  std::for_each(backlog.rbegin(), backlog.rend(), [this](Index op) { backlogs_[trace_.ops[op].stream].push_back(op); });
}

void Streams::note_change(Index stream) {
  State& state = streams_[stream];
  // The origin is always there, so a stream that has changed did not do so at 0.
  if (state.changed_at != 0) by_recency_.erase(by_recency_.iterator_to(state));
  state.changed_at = static_cast<Index>(draft_.nodes.size());
  by_recency_.push_front(state);
}

void Streams::set_frontier(Index stream, Frontier frontier) {
  waits_.erase(stream);
  streams_[stream].frontier = std::move(frontier);
}

Streams::Pending* Streams::Merger::find(Index stream) {
  const auto stream_of = [this](const Pending& held) { return streams_.op_of(held.node).stream; };
  if (std::min(++searches_, into_.size()) <= most_searched) {
    const auto found = std::ranges::find(into_, stream, stream_of);
    return found == into_.end() ? nullptr : &*found;
  }
  for (; indexed_ < into_.size(); ++indexed_) positions_.try_emplace(stream_of(into_[indexed_]), indexed_);
  const auto found = positions_.find(stream);
  return found == positions_.end() ? nullptr : &into_[found->second];
}

void Streams::Merger::add(const Pending& added) {
  Pending* const same_stream = find(streams_.op_of(added.node).stream);
  if (same_stream == nullptr) {
    into_.push_back(added);
  } else if (streams_.draft_.end_of(added.node) > streams_.draft_.end_of(same_stream->node) ||
             (added.node == same_stream->node && added.host_function)) {
    *same_stream = added;
  }
}

void Streams::merge(Frontier& into, const Frontier& from) const {
  Merger merger(*this, into);
  for (const Pending& added : from) merger.add(added);
}

template <class Predicate>
bool Streams::join_many(Frontier& frontier, Predicate is_joined) {
  if (std::ranges::count_if(frontier, is_joined) <= most_unjoined) return false;
  const auto join = static_cast<Index>(draft_.nodes.size());
  Nanoseconds time = Nanoseconds::min();
  std::erase_if(frontier, [&](const Pending& op) {
    if (!is_joined(op)) return false;
    time = std::max(time, draft_.end_of(op.node));
    draft_.link(op.node, join, Cause::event_wait, op.inferred, Nanoseconds(0));
    return true;
  });
  frontier.push_back({draft_.add_instant(time)});
  return true;
}

// The ops that a stream's next op must follow. The legacy default stream waits for all blocking streams of its context,
// and they wait for it.
Streams::Frontier Streams::of_stream(Index stream) const {
  Frontier frontier = streams_[stream].frontier;
  const traces::Stream& own = trace_.streams[stream];
  // This stream's last op already follows whatever the others held when it was added.
  const Index caught_up = streams_[stream].history.empty() ? 0 : streams_[stream].history.back();
  if (own.kind == traces::StreamKind::blocking) {
    for (auto [legacy, end] = legacy_streams_.equal_range(own.context); legacy != end; ++legacy) {
      if (streams_[legacy->second].changed_at > caught_up) merge(frontier, streams_[legacy->second].frontier);
    }
  } else if (own.kind == traces::StreamKind::legacy) {
    for (const State& state : by_recency_) {
      if (state.changed_at <= caught_up) break;
      const traces::Stream& other = trace_.streams[index_of_stream(state)];
      if (other.kind == traces::StreamKind::blocking && other.context == own.context) merge(frontier, state.frontier);
    }
  }
  for (const Index context : {own.context, own.parent_context}) {
    const auto waits = context_waits_.find(context);
    if (waits != context_waits_.end() && waits->second.changed_at > caught_up) merge(frontier, waits->second.frontier);
  }
  return frontier;
}

Streams::Frontier Streams::of_context(Index any_stream, Index since) const {
  Frontier frontier;
  for (const State& state : by_recency_) {
    if (state.changed_at < since) break;
    if (any_stream == none || trace_.streams[index_of_stream(state)].is_in(trace_.streams[any_stream].context)) {
      if (!state.history.empty()) frontier.push_back(pending(state.history.back(), false));
    }
  }
  return frontier;
}

Streams::Frontier Streams::await_context(Index any_stream, Index since, Nanoseconds called) {
  ContextSyncs& syncs = context_syncs_[any_stream == none ? none : trace_.streams[any_stream].context];
  const Index covered = std::exchange(syncs.latest, static_cast<Index>(draft_.nodes.size()));
  const auto is_old = [&](const Pending& op) {
    return op.node == syncs.join || (op.node < covered && !op.host_function && draft_.end_of(op.node) <= called);
  };
  if (since >= syncs.joined_at) {
    Frontier frontier = of_context(any_stream, since);
    if (std::ranges::count_if(frontier, is_old) <= most_unjoined) return frontier;
  }
  Frontier frontier = of_context(any_stream, syncs.joined_at);
  for (const Index stream : syncs.unjoined) {
    if (streams_[stream].changed_at < syncs.joined_at) frontier.push_back(pending(history(stream).back(), false));
  }
  if (syncs.join != none) frontier.push_back({syncs.join});
  if (!join_many(frontier, is_old)) return frontier;
  syncs = {syncs.latest, frontier.back().node, frontier.back().node + 1};
  for (const Pending& op : std::span(frontier).first(frontier.size() - 1)) {
    syncs.unjoined.push_back(op_of(op.node).stream);
  }
  return frontier;
}

Streams::Pending Streams::pending(Index node, bool inferred) const {
  const Frontier& frontier = streams_[op_of(node).stream].frontier;
  const auto held = std::ranges::find(frontier, node, &Pending::node);
  return {node, inferred, held == frontier.end() ? std::nullopt : held->host_function};
}

Streams::Frontier Streams::of_event(Index record_call) const {
  const auto event = events_.find(record_call);
  return event == events_.end() ? Frontier{} : event->second;
}

void Streams::record_event(const program::Step& step) {
  const traces::Call& call = draft_.program.call_of(step);
  const Index stream = call.stream;
  if (stream == none || call.ordered_by == traces::OrderedBy::context_event) {
    all_interrupted_at_ = static_cast<Index>(draft_.nodes.size());
    if (stream != none) merge(events_[step.call] = of_context(stream), of_stream(stream));
    return;
  }
  set_frontier(stream, events_[step.call] = of_stream(stream));
  streams_[stream].uninterrupted = false;
}

void Streams::wait(Index stream, const Frontier& awaited) {
  Frontier& frontier = streams_[stream].frontier;
  if (frontier.size() <= most_searched) {
    merge(frontier, awaited);
  } else {
    Merger& merger = waits_.try_emplace(stream, *this, frontier).first->second;
    for (const Pending& op : awaited) merger.add(op);
  }
  note_change(stream);
  streams_[stream].uninterrupted = false;
}

void Streams::wait_in_context(Index any_stream, const Frontier& awaited) {
  State& waits = context_waits_[trace_.streams[any_stream].context];
  merge(waits.frontier, awaited);
  all_interrupted_at_ = waits.changed_at = static_cast<Index>(draft_.nodes.size());
}

void Streams::run_host_function(const program::Step& step, Index stream) {
  if (stream == none) return;
  Frontier frontier = of_stream(stream);
  for (Pending& op : frontier) op.host_function = op.host_function.value_or(draft_.program.time_of(step).start);
  set_frontier(stream, std::move(frontier));
  note_change(stream);
  streams_[stream].uninterrupted = false;
}

Streams::HostFunctionLags Streams::host_function_lags(const Frontier& awaited, Nanoseconds issued,
                                                      Nanoseconds went_on) const {
  std::optional<Nanoseconds> queued;
  Nanoseconds began{};
  for (const Pending& op : awaited) {
    if (op.host_function) queued = op.host_function;
    began = std::max({began, draft_.end_of(op.node), op.host_function.value_or(began)});
  }
  if (!queued || went_on - std::max(issued, began) <= program::reaction_time) return {};
  return {went_on - began, std::max(Nanoseconds(0), went_on - began - (issued - *queued))};
}

void Streams::launch(const program::Step& step, Index issued) {
  if (step.kind == traces::CallKind::graph_launch) return launch_graph(step, issued);
  for (const Index op : draft_.program.ops_of(step)) {
    add_backlog(trace_.ops[op].stream, trace_.ops[op].time.start);
    add_in_stream(op, issued, step.op_count > 1);
  }
}

void Streams::add_backlog(Index stream, Nanoseconds started_by) {
  const auto found = backlogs_.find(stream);
  if (found == backlogs_.end()) return;
  std::vector<Index>& backlog = found->second;
  for (; !backlog.empty() && trace_.ops[backlog.back()].time.start <= started_by; backlog.pop_back()) {
    add_in_stream(backlog.back(), Draft::origin, true);
  }
}

// In order of start across streams, so that an op's causes are there before it.
void Streams::add_backlog_until(Nanoseconds time) {
  const std::vector<Index>& backlog = draft_.program.backlog;
  for (; next_backlog_ < backlog.size() && trace_.ops[backlog[next_backlog_]].time.start <= time; ++next_backlog_) {
    const traces::Op& op = trace_.ops[backlog[next_backlog_]];
    add_backlog(op.stream, op.time.start);
  }
}

void Streams::add_in_stream(Index op, Index issued, bool may_share_call) {
  const Index stream = trace_.ops[op].stream;
  State& state = streams_[stream];
  const bool follows_directly = state.uninterrupted && state.history.back() >= all_interrupted_at_;
  const Index continued = follows_directly && trace_.ops[op].crosses_host_link() ? state.history.back() : none;
  Frontier causes = of_stream(stream);
  const bool held = std::ranges::any_of(causes, [](const Pending& cause) { return cause.host_function.has_value(); });
  if (!held) add_cause_by_timing(op, issued, causes, may_share_call, issued != Draft::origin);

  set_frontier(stream, add_op(op, issued, causes, continued));
  note_change(stream);
  state.frontier.push_back({state.history.back()});
  state.uninterrupted = true;
}

// A graph runs as one unit of its launching stream. Its nodes appear on streams of the driver's choosing, one per
// branch. Where its edges were not recorded, they are the order within those streams and what timing shows across them.
void Streams::launch_graph(const program::Step& step, Index issued) {
  const std::span<const Index> ops = draft_.program.ops_of(step);
  if (ops.empty()) return;
  Index home = draft_.program.call_of(step).stream;
  if (home == none) {
    home = trace_
               .ops[*std::ranges::min_element(ops, {},
                                              [this](Index op) { return trace_.streams[trace_.ops[op].stream].id; })]
               .stream;
  }
  add_backlog(home, trace_.ops[ops.front()].time.start);
  Frontier before = of_stream(home);

  const bool edges_known = std::ranges::all_of(ops, [this](Index op) { return trace_.ops[op].graph_node != none; });
  const bool follows_all_ended = !edges_known && draft_.decide_if(hypothesis_, infer::Hypothesis::tight);
  std::unordered_map<Index, Index> done;  // by graph node: the node of its op
  Frontier branches;
  Merger tips(*this, branches);
  BranchEnds ends;
  const auto end_of = [&](const Pending* tip) { return std::pair(draft_.end_of(tip->node), branches.data() - tip); };
  int roots = 0;
  for (const Index op : ops) {
    const traces::Op& record = trace_.ops[op];
    Frontier causes = edges_known ? causes_in_graph(record.graph_node, done) : Frontier{};
    const Pending* const own = tips.find(record.stream);
    if (own != nullptr) merge(causes, {{own->node, !edges_known}});
    if (follows_all_ended) {
      // This branch's last op already follows whatever had ended before it began.
      const Nanoseconds since = own == nullptr ? Nanoseconds::min() : op_of(own->node).time.start;
      merge(causes, ended_during(branches, ends, {since, record.time.start}));
      if (own != nullptr) ends.erase(end_of(own));
    }
    if (causes.empty() && ++roots == 2) {
      join_many(before, [&](const Pending& earlier) {
        return !earlier.host_function && draft_.end_of(earlier.node) <= record.time.start + program::clock_skew;
      });
    }
    if (causes.empty()) causes = before;
    add_cause_by_timing(op, issued, causes, !edges_known, edges_known);
    add_op(op, issued, causes);
    streams_[record.stream].uninterrupted = false;
    note_change(record.stream);
    if (edges_known) done[record.graph_node] = draft_.node_of_op[op];
    tips.add({draft_.node_of_op[op]});
    if (follows_all_ended) ends.insert(end_of(tips.find(record.stream)));
  }
  set_frontier(home, branches);
  note_change(home);
}

// The branches that ended during `time`, as inferred dependencies. Only the latest few are kept, or the edges of a wide
// graph would grow quadratically.
Streams::Frontier Streams::ended_during(const Frontier& branches, const BranchEnds& ends, Interval time) {
  constexpr std::size_t most_followed = 8;
  Frontier ended;
  for (auto branch = std::make_reverse_iterator(ends.upper_bound({time.end, 0}));
       branch != ends.rend() && branch->first > time.start && ended.size() < most_followed; ++branch) {
    ended.push_back({branches[-branch->second].node, true});
  }
  return ended;
}

// The ops that a CUDA graph's node depends on. Empty, event and host nodes leave no op, so their predecessors are used.
Streams::Frontier Streams::causes_in_graph(Index graph_node, const std::unordered_map<Index, Index>& done) const {
  Frontier causes;
  Merger merger(*this, causes);
  std::set<Index> seen;
  for (std::vector<Index> open = trace_.graph_nodes[graph_node]; !open.empty();) {
    const Index node = open.back();
    open.pop_back();
    if (const auto ran = done.find(node); ran != done.end()) {
      merger.add({ran->second});
    } else if (seen.insert(node).second) {
      open.insert(open.end(), trace_.graph_nodes[node].begin(), trace_.graph_nodes[node].end());
    }
  }
  return causes;
}

// Whether a late start of the op is a sign of a dependency that the trace does not show. In a capture of every call
// that orders work that is unlikely, but the driver has dependencies of its own, as when a memory pool reuses a block.
bool Streams::may_have_hidden_cause(Index op, infer::Hypothesis hypothesis) const {
  const traces::Recorder& recorder = trace_.recorder;
  if (!recorder.records_stream_waits) return true;
  if (trace_.ops[op].memory == traces::HostMemory::pageable) return false;  // it starts once the host has staged it
  if (hypothesis == infer::Hypothesis::likely) return !recorder.records_all_order || recorder.hides_some_order;
  return hypothesis == infer::Hypothesis::tight;
}

// Infers a dependency from timing: an op that starts well after its known dependencies, just as an op of another stream
// ends, was waiting for that op. Within one CUDA graph any delay is enough, since nothing else orders its branches.
void Streams::add_cause_by_timing(Index op, Index issued, Frontier& causes, bool may_share_call, bool has_known_order) {
  const traces::Op& waiter = trace_.ops[op];
  Nanoseconds ready = draft_.end_of(issued);
  for (const Pending& cause : causes) ready = std::max(ready, draft_.end_of(cause.node));

  // Most ops start in time, and need no search unless they may be one of several of their call.
  const bool is_prompt = waiter.time.start - ready <= program::reaction_time;
  if (ready >= waiter.time.start || (is_prompt && !may_share_call)) return;

  // Only a wait on a value can be for work that is launched later. Other profilers list the call if there is one.
  const bool may_be_later = trace_.recorder.hides_some_order || trace_.recorder.records_stream_waits;
  const Index found = draft_.program.op_ending_before(waiter.time.start, [&](Index other) {
    const bool is_later = may_be_later && trace_.ops[other].stream != waiter.stream;
    return (draft_.node_of_op[other] != none || is_later) && trace_.ops[other].time.end > ready;
  });
  if (found == none) return;
  const bool same_graph = may_share_call && waiter.call != none && trace_.ops[found].call == waiter.call;
  // A busy resource can also explain the delay. An op with no known launch needs the edge anyway, or it would run
  // early.
  const bool has_other_reason = waiter.call != none && program::holds_up(trace_, trace_.ops[found], waiter);
  if (!same_graph && (is_prompt || has_other_reason)) return;
  const auto may_be_hidden = [&](infer::Hypothesis hypothesis) { return may_have_hidden_cause(op, hypothesis); };
  if (has_known_order && !draft_.decide(hypothesis_, may_be_hidden)) return;
  if (draft_.node_of_op[found] != none) return causes.push_back({draft_.node_of_op[found], true});
  draft_.late_edges.push_back({.from_op = found, .to = static_cast<Index>(draft_.nodes.size()), .inferred = true});
}

Streams::Frontier Streams::add_op(Index op, Index issued, const Frontier& causes, Index continued) {
  const traces::Op& record = trace_.ops[op];
  Interval time = record.time;
  if (issued == Draft::origin) time.start = std::clamp(draft_.end_of(issued), time.start, time.end);

  const auto node = static_cast<Index>(draft_.nodes.size());
  const HostFunctionLags held = host_function_lags(causes, draft_.end_of(issued), time.start);
  Frontier overtaken;
  for (const Pending& cause : causes) {
    const bool in_stream = draft_.nodes[cause.node].is_op() && op_of(cause.node).stream == record.stream;
    // When threads race to launch into one stream, the ops may run in a different order than their calls began.
    if (draft_.end_of(cause.node) > (in_stream ? time.end : time.start + program::clock_skew)) {
      if (in_stream) overtaken.push_back(cause);
      continue;
    }
    // A kernel may start in the tail of the one before it; the shared time counts once.
    time.start = std::clamp(draft_.end_of(cause.node), time.start, time.end);
    const Cause why = in_stream ? Cause::stream_order : Cause::event_wait;
    draft_.link(cause.node, node, why, cause.inferred, held.after_op).continues = cause.node == continued;
  }
  draft_.link(issued, node, Cause::launch, false, held.after_issue);
  draft_.node_of_op[op] =
      draft_.add_node({.recorded = time, .op = op, .kind = Node::Kind::op, .on_link = record.crosses_host_link()});
  streams_[record.stream].history.push_back(node);
  return overtaken;
}

}  // namespace linkcast::graph
