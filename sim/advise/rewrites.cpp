#include "sim/advise/rewrites.hpp"

#include <utility>

#include "models/base/rounding.hpp"
#include "sim/advise/sites.hpp"
#include "sim/graph/graph_editor.hpp"
#include "sim/program/occupancy.hpp"
#include "sim/program/summary.hpp"

namespace linkcast::advise {
namespace {

using Arc = graph::GraphEditor::Arc;
using Group = std::vector<Index>;  // of steps

// Up to this size a copy's latency and its call are a tenth or more of its time on PCIe 5.
constexpr std::uint64_t small_copy_bytes = mebibyte;
// Only this many of the latest causes are passed on, or edges would grow with the square of the streams.
constexpr std::size_t most_passed_on = 8;

template <class T>
std::span<const T> latest_few(const std::vector<T>& all, std::size_t from = 0) {
  return std::span(all).last(std::min(all.size() - from, most_passed_on));
}

bool holds_host(graph::Cause cause) { return cause == graph::Cause::host_sync || cause == graph::Cause::staging; }

// PyTorch makes a blocking copy of an asynchronous one and a sync of its stream.
bool is_own_sync(const program::Program& program, Index copy, Index step) {
  const program::Step& sync = program.steps[step];
  const Index stream = program.call_of(sync).stream;
  return sync.kind == traces::CallKind::stream_sync && sync.previous == copy &&
         (stream == none || stream == host_copy_of(program, program.steps[copy])->stream);
}

// Each thread's steps, in groups. `joins(before, step)` says whether a step belongs with the thread's previous one.
template <class Joins>
std::vector<std::vector<Group>> group_by_thread(const program::Program& program, std::span<const Index> steps,
                                                Joins joins) {
  std::vector<std::vector<Group>> threads(program.trace.threads.size());
  for (const Index step : steps) {
    std::vector<Group>& groups = threads[program.steps[step].thread];
    if (groups.empty() || !joins(groups.back().back(), step)) groups.emplace_back();
    groups.back().push_back(step);
  }
  return threads;
}

class Rewriter {
 public:
  Rewriter(const program::Program& program, const graph::WorkGraph& graph, std::span<const Index> node_of_step)
      : program_(program),
        graph_(graph),
        node_of_step_(node_of_step),
        node_of_op_(program.trace.ops.size(), none),
        step_of_node_(graph.nodes().size(), none) {
    // Backwards, so that an NCCL kernel has its arrival: its peers wait for whatever holds that up.
    for (Index node = graph_.last_node(); node > 0; --node) {
      if (graph.nodes()[node].is_on_gpu()) node_of_op_[graph.nodes()[node].op] = node;
    }
    for (auto step = static_cast<Index>(node_of_step.size()); step-- > 0;) step_of_node_[node_of_step[step]] = step;
  }

  replay::Rewrite finish() && { return {std::move(graph_).finish(), std::move(merged_)}; }

  void overlap(std::span<const Index> steps, traces::CopyKind direction) {
    Group copies;
    std::ranges::copy_if(steps, std::back_inserter(copies), [&](Index s) { return op_of(s).copy == direction; });
    const auto joins = [this](Index before, Index step) {
      do step = program_.steps[step].previous;
      while (program_.steps[step].op_count == 0);
      return step == before;
    };
    for (const std::vector<Group>& rounds : group_by_thread(program_, copies, joins)) {
      Round before;
      for (const Group& round : rounds) {
        before = direction == traces::CopyKind::h2d ? upload_ahead(round, before) : read_late(round, before);
      }
      if (!rounds.empty()) link(before.last_copy, graph_.last_node(), graph::Cause::window_end);
    }
  }

  void merge(const Group& run, const models::System& system) {
    const Index last = run.back();
    const traces::Op& copy = op_of(last);
    const models::Curve& staging = system.host.pageable[program::direction_of(copy)];
    std::uint64_t bytes = copy.bytes;
    Duration calls_by_curve{};
    for (const Index step : std::span(run).first(run.size() - 1)) {
      bytes += op_of(step).bytes;
      calls_by_curve += staging.time(op_of(step).bytes);
      remove_op(first_node_of(step));
    }
    Nanoseconds calls{};
    for (Index step = last; step != run.front(); step = program_.steps[step].previous) {
      calls += remove_call(step, step == last);
      stop_waiting(program_.steps[step].previous);
    }

    // Small uploads are staged inside their calls. If those beat the curve, as cached data may, so will
    // the whole. Slower calls say nothing of the rate.
    const double pace = copy.copy == traces::CopyKind::h2d ? std::min(1.0, calls / calls_by_curve) : 1;
    Duration time = system.host_link.pinned[program::direction_of(copy)].time(bytes);
    if (copy.memory == traces::HostMemory::pageable && copy.copy == traces::CopyKind::h2d &&
        bytes <= program::staging_buffer_bytes) {
      const Duration more = std::max(Duration(0), staging.time(bytes) - staging.time(op_of(run.front()).bytes));
      for (Arc* arc : graph_.causes(launcher_of(first_node_of(last)))) arc->edge.lag += rounded(more * pace);
    } else if (copy.memory == traces::HostMemory::pageable) {
      time = std::max(time, staging.time(bytes) * pace);
      // The call now lasts until the copy ends, and only the host's work after it follows that.
      const Nanoseconds rest_of_call = program_.time_of(last).end - graph_.node(node_of_step_[last]).recorded.end;
      for (const Arc& next : graph_.effects(node_of_step_[last])) {
        graph::Edge edge = next.edge;
        edge.lag = std::max(Nanoseconds(0), edge.lag - rest_of_call);
        if (edge.cause == graph::Cause::host_order) graph_.link(first_node_of(last), edge);
      }
    }
    merged_[program_.ops_of(program_.steps[last]).front()] = {bytes, rounded(time)};
  }

  void drop(std::span<const Index> steps) {
    std::vector<std::vector<Index>> unawaited(program_.trace.threads.size());
    std::map<std::pair<Index, Index>, std::size_t> followed;  // by thread and stream: how many of those it follows
    auto dropped = steps.begin();
    for (Index index = steps.front(); index < program_.steps.size(); ++index) {
      const program::Step& step = program_.steps[index];
      std::vector<Index>& ops = unawaited[step.thread];
      const auto follow = [&](Index stream, Index node, graph::Cause cause) {
        const std::size_t known = std::exchange(followed[{step.thread, stream}], ops.size());
        for (const Index op : latest_few(ops, known)) {
          if (graph_.node(op).op == none || op_at(op).stream != stream) link(op, node, cause);
        }
      };
      for (const Index op : program_.ops_of(step)) {
        follow(program_.trace.ops[op].stream, node_of_op_[op], graph::Cause::event_wait);
      }
      if (dropped != steps.end() && *dropped == index) {
        ++dropped;
        for (Arc* arc : graph_.causes(node_of_step_[index])) {
          if (!holds_host(arc->edge.cause)) continue;
          arc->cut = !is_result(arc->from);
          ops.push_back(arc->from);
          link(arc->from, graph_.last_node(), graph::Cause::window_end);
        }
      } else if (step.kind == traces::CallKind::device_sync) {
        // It has no edges from work that an earlier one waited for.
        follow(none, node_of_step_[index], graph::Cause::host_sync);
      }
    }
  }

  // An allocation is no step: its time is part of the host's work before the thread's next step.
  void spare(std::span<const Index> calls) {
    std::vector<std::vector<Index>> pending(program_.trace.threads.size());
    Group frees;
    auto next = calls.begin();
    for (Index index = 0; index < program_.steps.size(); ++index) {
      const program::Step& step = program_.steps[index];
      for (; next != calls.end() && *next <= step.call; ++next) {
        pending[program_.trace.calls[*next].thread].push_back(*next);
        if (*next == step.call && step.kind == traces::CallKind::deallocation) frees.push_back(index);
      }
      take_out(std::exchange(pending[step.thread], {}), node_of_step_[index]);
    }
    // A free also waits for the whole device.
    if (!frees.empty()) drop(frees);
  }

 private:
  struct Round {
    Index launcher = none;  // of its first copy
    Index last_copy = none;
    std::vector<Arc> causes;  // from the ops that its copies followed
  };

  const traces::Op& op_of(Index step) const {
    return program_.trace.ops[program_.ops_of(program_.steps[step]).front()];
  }
  const traces::Op& op_at(Index node) { return program_.trace.ops[graph_.node(node).op]; }
  bool is_result(Index node) {
    return graph_.node(node).op != none && op_at(node).copy == traces::CopyKind::d2h &&
           op_at(node).bytes > few_values_bytes;
  }
  Index first_node_of(Index step) const { return node_of_op_[program_.ops_of(program_.steps[step]).front()]; }
  Index launcher_of(Index op) {
    return (*std::ranges::find(graph_.causes(op), graph::Cause::launch, [](const Arc* arc) { return arc->edge.cause; }))
        ->from;
  }
  void link(Index from, Index to, graph::Cause cause) { graph_.link(from, {.to = to, .cause = cause}); }

  bool is_among(const Group& round, Index node) {
    if (!graph_.node(node).is_op()) return false;
    const auto call_of = [this](Index step) { return program_.steps[step].call; };
    return std::ranges::binary_search(round, op_at(node).call, {}, call_of);
  }

  // Whether `node` is the return of the call that made the copy, or of its own sync.
  bool is_own_wait(Index step, Index node) const {
    const Index waiter = step_of_node_[node];
    if (waiter == step || waiter == none) return waiter == step;
    return is_own_sync(program_, step, waiter);
  }

  // The other buffer was free once the round before could start.
  Round upload_ahead(const Group& steps, const Round& before) {
    Round round{launcher_of(first_node_of(steps.front())), first_node_of(steps.back())};
    const bool moves = before.launcher != none;
    for (const Index step : steps) {
      const Index copy = first_node_of(step);
      for (Arc* arc : graph_.causes(copy)) {
        if (arc->edge.cause == graph::Cause::launch) {
          if (moves) arc->from = before.launcher;
        } else if (!is_among(steps, arc->from)) {
          round.causes.push_back(*arc);
          arc->cut = moves;
        }
      }
      for (const Arc& effect : graph_.effects(copy)) {
        if (!moves || effect.edge.cause == graph::Cause::queue_full || is_among(steps, effect.edge.to)) continue;
        const bool own_wait = holds_host(effect.edge.cause) && is_own_wait(step, effect.edge.to);
        for (const Arc& cause : latest_few(round.causes)) {
          if (!own_wait || op_at(cause.from).copy == traces::CopyKind::d2h) graph_.link(cause.from, effect.edge);
        }
      }
    }
    const Index first = first_node_of(steps.front());
    for (const Arc& cause : latest_few(before.causes)) link(cause.from, first, graph::Cause::event_wait);
    if (moves) link(before.last_copy, first, graph::Cause::stream_order);
    return round;
  }

  // What waited for this round waits for the one before, whose buffer is the next to be written.
  Round read_late(const Group& steps, const Round& before) {
    Round round{.last_copy = first_node_of(steps.back())};
    for (const Index step : steps) {
      const Index copy = first_node_of(step);
      for (const Arc* arc : graph_.causes(copy)) {
        if (arc->edge.cause != graph::Cause::launch && !is_among(steps, arc->from)) round.causes.push_back(*arc);
      }
      for (Arc& effect : graph_.effects(copy)) {
        const graph::Cause why = effect.edge.cause;
        if (why == graph::Cause::queue_full || why == graph::Cause::window_end || is_among(steps, effect.edge.to))
          continue;
        effect.cut = true;
        graph::Edge edge = effect.edge;
        if (why == graph::Cause::staging) edge.cause = graph::Cause::host_sync;
        if (before.last_copy != none) graph_.link(before.last_copy, edge);
        if (!graph_.node(edge.to).is_on_gpu()) continue;
        for (const Arc& cause : latest_few(round.causes)) graph_.link(cause.from, edge);
      }
    }
    if (before.last_copy != none) link(before.last_copy, first_node_of(steps.front()), graph::Cause::stream_order);
    return round;
  }

  // Its causes still reach what followed it.
  void remove_op(Index node) {
    graph_.node(node) = {.recorded = graph_.node(node).recorded};
    for (Arc* arc : graph_.causes(node)) arc->edge.continues = false;
    for (Arc& arc : graph_.effects(node)) arc.edge = {.to = arc.edge.to, .cause = arc.edge.cause};
  }

  // A short gap before a call is the loop that makes it, and goes with it. A longer one is work.
  // Returns the host's time that goes, without the profiler's.
  Nanoseconds remove_call(Index index, bool keeps_return) {
    Nanoseconds removed{};
    const program::Step& step = program_.steps[index];
    const Nanoseconds gap = program_.time_of(step).start - program_.time_of(step.previous).end;
    for (Index node = node_of_step_[index]; node > node_of_step_[step.previous];) {
      Arc& own = **std::ranges::find_if(graph_.causes(node), [](const Arc* arc) {
        return arc->edge.cause == graph::Cause::host_order || arc->edge.cause == graph::Cause::call_cost;
      });
      node = own.from;
      const bool is_return = own.edge.cause == graph::Cause::call_cost;
      if (is_return && keeps_return) continue;
      const Nanoseconds kept =
          std::min(own.edge.lag, is_return || gap <= program::reaction_time ? Nanoseconds(0) : gap);
      removed += std::max(Nanoseconds(0), own.edge.lag - kept - own.edge.profiler_cost());
      own.edge.lag = kept;
      own.edge.set_profiler_cost({});
    }
    return removed;
  }

  // Shortens the thread's own edges before `node` by the time that they spend in these calls.
  void take_out(std::vector<Index> calls, Index node) {
    while (!calls.empty()) {
      const std::span<Arc* const> causes = graph_.causes(node);
      const auto own = std::ranges::find_if(causes, [](const Arc* arc) {
        const graph::Cause cause = arc->edge.cause;
        return cause == graph::Cause::host_order || cause == graph::Cause::call_cost ||
               cause == graph::Cause::host_copy;
      });
      if (own == causes.end()) return;
      graph::Edge& edge = (*own)->edge;
      const Interval gap{graph_.node((*own)->from).recorded.end, graph_.node(node).recorded.start};
      for (; !calls.empty(); calls.pop_back()) {
        const Interval call = program_.trace.calls[calls.back()].time;
        const Nanoseconds inside = std::min(call.end, gap.end) - std::max(call.start, gap.start);
        edge.lag -= std::max(Nanoseconds(0), std::min(inside, edge.lag));
        if (call.start < gap.start) break;
      }
      edge.set_profiler_cost(std::min(edge.profiler_cost(), edge.lag));
      node = (*own)->from;
    }
  }

  void stop_waiting(Index step) {
    for (Arc* arc : graph_.causes(node_of_step_[step])) {
      arc->cut = holds_host(arc->edge.cause) || arc->edge.cause == graph::Cause::queue_full;
    }
  }

  const program::Program& program_;
  graph::GraphEditor graph_;
  std::span<const Index> node_of_step_;
  std::vector<Index> node_of_op_;
  std::vector<Index> step_of_node_;  // of a step's last instant
  std::map<Index, replay::MergedCopy> merged_;
};

}  // namespace

// An editor goes by the edges that it began with, so each direction needs its own.
replay::Rewrite overlap_copies(const program::Program& program, const graph::BuiltGraph& built,
                               std::span<const Index> steps) {
  const auto overlap = [&](const graph::WorkGraph& graph, traces::CopyKind direction) {
    Rewriter rewriter(program, graph, built.node_of_step);
    rewriter.overlap(steps, direction);
    return std::move(rewriter).finish();
  };
  const auto direction_of_step = [&](Index step) { return host_copy_of(program, program.steps[step])->copy; };
  const traces::CopyKind first = direction_of_step(steps.front());
  if (std::ranges::count(steps, first, direction_of_step) == std::ssize(steps)) return overlap(built.graph, first);
  return overlap(*overlap(built.graph, traces::CopyKind::h2d).graph, traces::CopyKind::d2h);
}

std::vector<Group> find_mergeable_runs(const program::Program& program, std::span<const Index> steps) {
  const auto joins = [&](Index before, Index step) {
    const traces::Op& a = *host_copy_of(program, program.steps[before]);
    const traces::Op& b = *host_copy_of(program, program.steps[step]);
    const Index previous = program.steps[step].previous;
    return (previous == before || is_own_sync(program, before, previous)) && a.stream == b.stream && a.copy == b.copy &&
           a.memory == b.memory && std::max(a.bytes, b.bytes) <= small_copy_bytes;
  };
  std::vector<Group> runs;
  for (std::vector<Group>& groups : group_by_thread(program, steps, joins)) {
    for (Group& group : groups) {
      if (group.size() > 1) runs.push_back(std::move(group));
    }
  }
  return runs;
}

replay::Rewrite merge_copies(const program::Program& program, const graph::BuiltGraph& built,
                             std::span<const Index> steps, const models::System& system) {
  Rewriter rewriter(program, built.graph, built.node_of_step);
  for (const Group& run : find_mergeable_runs(program, steps)) rewriter.merge(run, system);
  return std::move(rewriter).finish();
}

replay::Rewrite spare_calls(const program::Program& program, const graph::BuiltGraph& built,
                            std::span<const Index> calls) {
  Rewriter rewriter(program, built.graph, built.node_of_step);
  rewriter.spare(calls);
  return std::move(rewriter).finish();
}

replay::Rewrite drop_waits(const program::Program& program, const graph::BuiltGraph& built,
                           std::span<const Index> steps) {
  Rewriter rewriter(program, built.graph, built.node_of_step);
  rewriter.drop(steps);
  return std::move(rewriter).finish();
}

}  // namespace linkcast::advise
