#include "sim/analysis/critical_path.hpp"

#include <numeric>
#include <utility>

#include "models/base/rounding.hpp"
#include "sim/program/occupancy.hpp"

namespace linkcast::analysis {
namespace {

constexpr std::array<PathCauseInfo, std::tuple_size_v<decltype(TimeByCause::times)>> cause_table{{
    {PathCause::upload, "upload", "Uploads", Bottleneck::link},
    {PathCause::download, "download", "Downloads", Bottleneck::link},
    {PathCause::host_memory, "host_memory", "Kernels waiting for the link", Bottleneck::link},
    {PathCause::compute, "compute", "Kernels", Bottleneck::gpu},
    {PathCause::peer, "peer", "Exchange between GPUs", Bottleneck::link},
    {PathCause::peer_wait, "peer_wait", "Waiting for other ranks", Bottleneck::link},
    {PathCause::op_gap, "op_gap", "Gaps between queued work", Bottleneck::gpu},
    {PathCause::backlog, "backlog", "Work queued before the trace", Bottleneck::gpu},
    {PathCause::staging, "staging", "Staging of pageable memory", Bottleneck::host},
    {PathCause::fault_handling, "fault_handling", "Kernels waiting for the driver", Bottleneck::host},
    {PathCause::launch, "launch", "Launch latency", Bottleneck::host},
    {PathCause::sync, "sync", "Waking from syncs", Bottleneck::host},
    {PathCause::host, "host", "Host code and calls", Bottleneck::host},
    {PathCause::loader, "loader", "Loader", Bottleneck::loader},
    {PathCause::unrecorded, "unrecorded", "Unrecorded waits", Bottleneck::host},
    {PathCause::profiler, "profiler", "Profiler's own work", Bottleneck::host},
    {PathCause::other_gpu, "other_gpu", "Work on another GPU", Bottleneck::gpu},
}};

void add_sums(const traces::Trace& trace, CriticalPath& path) {
  std::map<std::string_view, TimeByCause> by_name;
  for (const PathSegment& segment : path.segments) {
    const Nanoseconds time = segment.time.length();
    path.by_cause[segment.cause] += time;
    const std::string_view name = segment.range == none
                                      ? std::string_view()
                                      : program::without_number(trace.names[trace.ranges[segment.range].name]);
    by_name[name][segment.cause] += time;
    if (!segment.in_the_way) continue;
    (trace.ops[segment.op].kind == traces::OpKind::kernel ? path.behind_kernels : path.behind_copies) += time;
  }
  for (const auto& [name, time] : by_name) path.by_range.push_back({std::string(name), time});
  std::ranges::stable_sort(path.by_range, std::greater(), [](const auto& range) { return range.time.total(); });
}

}  // namespace

std::string_view to_string(Bottleneck bottleneck) {
  constexpr std::array<std::string_view, bottlenecks.size()> names{"link", "gpu", "host", "loader"};
  return names[static_cast<std::size_t>(bottleneck)];
}

std::span<const PathCauseInfo> path_causes() { return cause_table; }

Nanoseconds TimeByCause::of(Bottleneck bottleneck) const {
  Nanoseconds sum{};
  for (const PathCauseInfo& info : cause_table)
    sum += info.counts_for == bottleneck ? (*this)[info.cause] : Nanoseconds();
  return sum;
}

Nanoseconds TimeByCause::total() const { return std::accumulate(times.begin(), times.end(), Nanoseconds()); }

std::vector<PathCause> TimeByCause::ranked() const {
  std::vector<PathCause> causes;
  for (const PathCauseInfo& info : cause_table) {
    if ((*this)[info.cause] > Nanoseconds(0)) causes.push_back(info.cause);
  }
  std::ranges::stable_sort(causes, std::greater(), [this](PathCause cause) { return (*this)[cause]; });
  return causes;
}

std::vector<KernelWait> waits_of(const replay::KernelTimes& kernels, Index op, Interval time) {
  const auto found = kernels.find(op);
  if (found == kernels.end() || time.end <= time.start) return {};
  const replay::KernelTime& parts = found->second;
  std::vector<KernelWait> waits;
  Duration sum{};
  Nanoseconds end = time.end;
  for (const auto& [cause, part] :
       {std::pair(PathCause::host_memory, parts.link), std::pair(PathCause::fault_handling, parts.fault_handling),
        std::pair(PathCause::staging, parts.staging)}) {
    if (part <= Duration(0)) continue;
    sum += part;
    const Nanoseconds start = std::max(time.start, time.end - scaled(time.length(), sum / parts.total()));
    waits.push_back({{start, std::exchange(end, start)}, cause});
  }
  return waits;
}

// Goes back in time, and gives each moment to one segment. So the segments add up even where clocks are skewed.
class PathFinder::Walk {
 public:
  // Without a `timeline`, the times are the recorded ones.
  Walk(const PathFinder& finder, const replay::CopyModel& copies, const replay::KernelTimes& kernels,
       std::span<const Interval> timeline)
      : finder_(finder),
        trace_(finder.program_.trace),
        nodes_(finder.graph_.nodes()),
        copies_(copies),
        kernels_(kernels),
        timeline_(timeline) {}

  CriticalPath follow(std::span<const engine::Reason> reasons) && {
    auto node = static_cast<Index>(nodes_.size() - 1);
    now_ = time_of(node).end;
    for (bool in_the_way = false; now_ > Nanoseconds(0) && reasons[node].node != none;) {
      const engine::Reason reason = reasons[node];
      const Nanoseconds released = time_of(reason.node).end;
      if (nodes_[node].is_op()) {
        const Index op = nodes_[node].op;
        range_ = range_of_launch(trace_.ops[op]);
        const Nanoseconds start = reason.is_queue() ? std::max(released, time_of(node).start) : time_of(node).start;
        for (const KernelWait& wait : waits_of(kernels_, op, {start, now_})) {
          go_back_to(wait.time.start, {.op = op, .cause = wait.cause, .in_the_way = in_the_way});
        }
        go_back_to(start, {.op = op, .cause = cause_of(trace_.ops[op]), .in_the_way = in_the_way});
      }
      in_the_way = reason.is_queue();
      if (in_the_way) go_back_to(released, {.cause = PathCause::op_gap});
      if (!in_the_way) add_edge(reason.node, finder_.graph_.edges()[reason.edge]);
      node = reason.node;
    }
    go_back_to(Nanoseconds(0), {.cause = PathCause::host});
    std::ranges::reverse(path_.segments);
    add_sums(trace_, path_);
    return std::move(path_);
  }

 private:
  bool is_simulated() const { return !timeline_.empty(); }

  Interval time_of(Index node) const {
    if (is_simulated()) return timeline_[node];
    const Nanoseconds origin = nodes_.front().recorded.start;
    return {nodes_[node].recorded.start - origin, nodes_[node].recorded.end - origin};
  }

  void go_back_to(Nanoseconds start, PathSegment segment) {
    start = std::max(start, Nanoseconds(0));
    if (start >= now_) return;
    segment.time = {start, std::exchange(now_, start)};
    segment.range = range_;
    PathSegment* next = path_.segments.empty() ? nullptr : &path_.segments.back();
    if (next != nullptr && next->cause == segment.cause && next->op == segment.op && next->range == segment.range) {
      next->time.start = start;
    } else {
      path_.segments.push_back(segment);
    }
  }

  Index range_of_launch(const traces::Op& op) const {
    if (op.call == none) return none;
    return finder_.ranges_.from(trace_.calls[op.call].thread, trace_.calls[op.call].time.start).range;
  }

  bool is_staged(const traces::Op& op) const {
    return op.crosses_host_link() && what_if::keeps_host_busy(copies_.method_of(op));
  }

  PathCause cause_of(const traces::Op& op) const {
    if (!op.crosses_host_link()) return op.is_exchange() ? PathCause::peer : PathCause::compute;
    // A small pageable upload is staged inside its call, and its record is a pinned copy.
    const bool is_upload = op.copy == traces::CopyKind::h2d;
    if (is_staged(op) && !(is_upload && op.bytes <= program::staging_buffer_bytes)) return PathCause::staging;
    return is_upload ? PathCause::upload : PathCause::download;
  }

  PathCause cause_of(Index from, const graph::Edge& edge) const {
    const graph::Node& to = nodes_[edge.to];
    if (finder_.behind_backlog_[edge.to] && edge.cause != graph::Cause::host_order && edge.lag > least_backlog_wait)
      return PathCause::backlog;
    const bool stages = to.on_link && is_staged(trace_.ops[to.op]);
    // A copy call may take long to stage or to wake up, but no GPU takes long to go on with its queue.
    const auto unless_late = [&](PathCause cause) {
      return edge.lag - edge.profiler_cost() > program::reaction_time ? PathCause::unrecorded : cause;
    };
    switch (edge.cause) {
      case graph::Cause::launch: return stages ? PathCause::staging : PathCause::launch;
      case graph::Cause::stream_order:
      case graph::Cause::event_wait: return stages ? PathCause::staging : unless_late(PathCause::op_gap);
      case graph::Cause::host_sync:
      case graph::Cause::staging: return stages ? PathCause::staging : PathCause::sync;
      case graph::Cause::queue_full: return PathCause::sync;
      case graph::Cause::production: return PathCause::loader;
      case graph::Cause::host_copy: return PathCause::staging;
      case graph::Cause::meeting: return PathCause::peer;
      case graph::Cause::handoff:
      case graph::Cause::host_order:
      case graph::Cause::call_cost:
      case graph::Cause::window_end: break;
    }
    return nodes_[from].loads || (from == 0 && to.loads) ? PathCause::loader : PathCause::host;
  }

  void add_edge(Index from, const graph::Edge& edge) {
    const PathCause cause = cause_of(from, edge);
    const bool is_sources_work = edge.cause == graph::Cause::window_end || edge.cause == graph::Cause::handoff;
    const Index thread = finder_.thread_of_[is_sources_work ? from : edge.to];
    const Interval time{time_of(from).end, time_of(edge.to).start};
    if (cause == PathCause::loader || nodes_[edge.to].is_on_gpu()) {
      // A loader's time belongs where its consumer waited for it.
      const Index consumer = finder_.thread_of_[edge.to];
      if (cause == PathCause::loader && consumer != none && !nodes_[edge.to].loads)
        range_ = finder_.ranges_.from(consumer, nodes_[edge.to].recorded.start - Nanoseconds(1)).range;
      return go_back_to(time.start, {.cause = cause});
    }
    // Host work starts where its edge does. What follows it in the recording is a wait.
    const Nanoseconds start = nodes_[from].recorded.end;
    const Interval gap{start, graph::is_host_work(edge.cause) ? start + edge.lag : nodes_[edge.to].recorded.start};
    if (cause == PathCause::host && thread != none) add_allocations(thread, gap, now_ - time.start);
    divide(thread, gap, time, cause);
  }

  void add_allocations(Index thread, Interval gap, Nanoseconds on_path) {
    for (const Index index : finder_.allocations_.during(thread, gap)) {
      const traces::Call& call = trace_.calls[index];
      const Nanoseconds time =
          std::min({gap.end, call.time.end, gap.start + on_path}) - std::max(gap.start, call.time.start);
      if (time > Nanoseconds(0)) path_.allocations[std::string(trace_.names[call.name])] += time;
    }
  }

  // Ranges and the profiler's stalls divide `time` as they did the recorded `gap`. A replay leaves the stalls out.
  void divide(Index thread, Interval gap, Interval time, PathCause cause) {
    Nanoseconds kept{};
    pieces_.clear();
    while (gap.start < gap.end) {
      program::RangeIndex::Piece piece = finder_.ranges_.from(thread, gap.start);
      gap.start = piece.time.end = std::min(piece.time.end, gap.end);
      if (piece.stalled && is_simulated()) continue;
      piece.time = {kept, kept + piece.time.length()};
      kept = piece.time.end;
      if (piece.time.length() > Nanoseconds(0)) pieces_.push_back(piece);
    }
    for (; !pieces_.empty(); pieces_.pop_back()) {
      const program::RangeIndex::Piece& piece = pieces_.back();
      range_ = piece.range;
      go_back_to(time.start + scaled(piece.time.start, Duration(time.length()) / kept),
                 {.cause = piece.stalled   ? PathCause::profiler
                           : piece.loading ? PathCause::loader
                                           : cause});
    }
    go_back_to(time.start, {.cause = cause});
  }

  const PathFinder& finder_;
  const traces::Trace& trace_;
  std::span<const graph::Node> nodes_;
  const replay::CopyModel& copies_;
  const replay::KernelTimes& kernels_;
  std::span<const Interval> timeline_;

  CriticalPath path_;
  Nanoseconds now_{};
  Index range_ = none;
  std::vector<program::RangeIndex::Piece> pieces_;
};

PathFinder::PathFinder(const program::Program& program, const graph::BuiltGraph& built)
    : program_(program),
      graph_(built.graph),
      ranges_(program),
      allocations_(program),
      behind_backlog_(find_nodes_behind_backlog(program, built)),
      thread_of_(graph_.nodes().size(), none) {
  for (Index step = 0; step < program.steps.size(); ++step) {
    thread_of_[built.node_of_step[step]] = program.steps[step].thread;
  }
  for (auto node = static_cast<Index>(thread_of_.size() - 1); node > 0; --node) {
    for (const graph::Edge& edge : graph_.edges_from(node)) {
      if (edge.cause == graph::Cause::host_order || edge.cause == graph::Cause::call_cost ||
          edge.cause == graph::Cause::host_copy)
        thread_of_[node] = std::min(thread_of_[node], thread_of_[edge.to]);
    }
  }
}

CriticalPath PathFinder::simulated(const engine::ExplainedTimeline& run, const replay::CopyModel& copies,
                                   const replay::KernelTimes& kernels) const {
  return Walk(*this, copies, kernels, run.timeline).follow(run.reasons);
}

CriticalPath PathFinder::recorded(std::span<const engine::Reason> control, const replay::CopyModel& copies,
                                  const replay::KernelTimes& kernels) const {
  return Walk(*this, copies, kernels, {}).follow(control);
}

}  // namespace linkcast::analysis
