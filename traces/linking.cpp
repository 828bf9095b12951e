#include "traces/linking.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <span>
#include <utility>

#include "models/base/parallel.hpp"
#include "traces/counter_linking.hpp"
#include "traces/gpu_clocks.hpp"
#include "traces/gpu_numbers.hpp"
#include "traces/graph_bodies.hpp"
#include "traces/host_allocations.hpp"
#include "traces/host_copies.hpp"
#include "traces/prefetches.hpp"
#include "traces/ranks/counted_sizes.hpp"
#include "traces/ranks/exchanges.hpp"
#include "traces/ranks/polled_kernels.hpp"
#include "traces/ranks/rank_clocks.hpp"
#include "traces/ranks/rank_numbers.hpp"
#include "traces/repeated_copies.hpp"
#include "traces/row_order.hpp"
#include "traces/stream_waits.hpp"
#include "traces/thread_activity.hpp"
#include "traces/wakers.hpp"

namespace linkcast::traces {
namespace {

// Sorts tables of one length together, by the first one's start, then by `tie_of_row`, and then as they were.
template <class Tie, class Timed, class... Rows>
void sort_rows(Tie tie_of_row, std::vector<Timed>& timed, std::vector<Rows>&... beside) {
  std::vector<Index> order(timed.size());
  std::iota(order.begin(), order.end(), 0);
  order_rows(
      order, [&](Index row) { return timed[row].time.start.count(); },
      [&](Index a, Index b) { return std::pair(tie_of_row(a), a) < std::pair(tie_of_row(b), b); });
  if (std::ranges::is_sorted(order)) return;
  // Moving rows in place would make each cache miss wait for the one before.
  const auto gather = [&]<class Row>(std::vector<Row>& table) {
    std::vector<Row> sorted = make_table<Row>(order.size());
    for_each_row(order.size(), [&](std::size_t row) { sorted[row] = table[order[row]]; });
    table = std::move(sorted);
  };
  (gather(timed), ..., gather(beside));
}

int no_tie(Index /*row*/) { return 0; }

// Finds calls by correlation id.
class CallIndex {
 public:
  struct Entry {
    std::uint64_t correlation = 0;
    Index call = none;
  };

  CallIndex(const Trace& trace, std::span<const References::OfCall> ids) : calls_(trace.calls) {
    for (const Thread& thread : trace.threads) {
      by_process_.resize(std::max<std::size_t>(by_process_.size(), thread.process + 1));
    }
    for (Index call = 0; call < ids.size(); ++call) {
      if (ids[call].correlation == 0) continue;
      by_process_[trace.threads[calls_[call].thread].process].push_back({ids[call].correlation, call});
    }
    for (std::vector<Entry>& entries : by_process_) {
      if (!std::ranges::is_sorted(entries, by_id)) std::ranges::stable_sort(entries, by_id);
    }
  }

  // In order of start. A runtime call shares its id with the driver call inside it.
  std::span<const Entry> all(ScopedId id) const {
    if (id.process >= by_process_.size()) return {};
    const std::vector<Entry>& entries = by_process_[id.process];
    const auto [first, last] = std::equal_range(entries.begin(), entries.end(), Entry{id.id}, by_id);
    return {first, last};
  }

  // Ids are 32-bit and wrap in long runs, and merged files repeat them.
  bool is_reused(std::span<const Entry> sharing) const {
    return sharing.size() > 1 && calls_[sharing.back().call].time.start > calls_[sharing.front().call].time.end;
  }

  Index latest_started(std::span<const Entry> sharing, Nanoseconds by = Nanoseconds::max()) const {
    if (sharing.empty()) return none;
    const auto started = [&](const Entry& entry) { return calls_[entry.call].time.start <= by; };
    return (std::partition_point(sharing.begin() + 1, sharing.end(), started) - 1)->call;
  }

  // CUPTI numbers every call of a process, also those that a profiler then leaves out.
  void count_unrecorded(std::vector<Call>& calls) const {
    parallel_for(by_process_.size(), usable_cores(), {}, [&](std::size_t process) {
      const std::vector<Entry>& entries = by_process_[process];
      for (std::size_t at = 1; at < entries.size(); ++at) {
        const std::uint64_t step = entries[at].correlation - entries[at - 1].correlation;
        // Most are 0 already, and in a job of many ranks each look at a call misses the cache.
        if (step > 1)
          calls[entries[at].call].unrecorded_before = static_cast<std::uint8_t>(std::min<std::uint64_t>(step, 256) - 1);
      }
    });
  }

 private:
  static bool by_id(const Entry& a, const Entry& b) { return a.correlation < b.correlation; }

  const std::vector<Call>& calls_;
  std::vector<std::vector<Entry>> by_process_;
};

class Linker {
 public:
  Linker(Trace& trace, References& references) : trace_(trace), references_(references) {}

  void link_ids() {
    // Of two calls that start together, the outer one comes first.
    const auto outer_first = [this](Index call) {
      return std::pair(references_.calls[call].correlation, -trace_.calls[call].time.end);
    };
    sort_rows(outer_first, trace_.calls, references_.calls);
    const CallIndex calls(trace_, references_.calls);
    calls.count_unrecorded(trace_.calls);
    link_syncs(calls);
    link_stream_waits(trace_, references_);
    link_ops(calls);
    mark_repeated_copies(calls);
    note_hidden_order(trace_);
    link_prefetches(trace_);
    link_host_copies(trace_, references_.memory,
                     [&](ScopedId id, Nanoseconds by) { return calls.latest_started(calls.all(id), by); });
    for (References::Nccl& nccl : references_.nccl) {
      const Index call = calls.latest_started(calls.all({nccl.process, nccl.record.correlation}), nccl.record.time.end);
      if (call == none) continue;
      nccl.thread = trace_.calls[call].thread;
      nccl.record.time = trace_.calls[call].time;
    }
  }

  // A range that never closed lasts to the end of the trace.
  void pair_range_marks() {
    std::ranges::stable_sort(references_.marks, {}, &References::Mark::time);
    Nanoseconds trace_end{};
    for (const Call& call : trace_.calls) trace_end = std::max(trace_end, call.time.end);
    for (const Op& op : trace_.ops) trace_end = std::max(trace_end, op.time.end);

    std::map<ScopedId, std::vector<std::size_t>> open;
    for (const References::Mark& mark : references_.marks) {
      std::vector<std::size_t>& stack = open[mark.scope];
      if (mark.thread != none) {
        stack.push_back(trace_.ranges.size());
        trace_.ranges.push_back({{mark.time, std::max(mark.time, trace_end)}, mark.name, mark.thread});
      } else if (!stack.empty()) {
        trace_.ranges[stack.back()].time.end = mark.time;
        stack.pop_back();
      }
    }
  }

  // CUDA calls block too; only what falls between two of them is the program's own waiting.
  void measure_blocking() {
    trace_.blocking_known =
        !references_.waits_lost && (trace_.profiler == Profiler::linkcast || !references_.blocked.empty());
    for (auto& [thread, spells] : references_.blocked) {
      std::ranges::sort(spells, std::greater(), [](const BlockedRecord& spell) { return spell.time.start; });
    }
    std::vector<Nanoseconds> counted_until(trace_.threads.size());
    for (Call& call : trace_.calls) {
      const auto of_thread = references_.blocked.find(call.thread);
      if (of_thread == references_.blocked.end()) continue;
      std::vector<BlockedRecord>& spells = of_thread->second;
      Nanoseconds& since = counted_until[call.thread];
      for (; !spells.empty() && spells.back().time.start < call.time.start; spells.pop_back()) {
        const Interval part{std::max(spells.back().time.start, since),
                            std::min(spells.back().time.end, call.time.start)};
        if (part.length() <= Nanoseconds(0)) continue;
        call.blocked_before += part.length();
        trace_.threads[call.thread].samples.push_back(
            {part.start + part.length() / 2, spells.back().state, part.length()});
        since = part.end;
      }
      since = std::max(since, call.time.end);
    }
  }

 private:
  void link_syncs(const CallIndex& calls) {
    std::uint64_t ambiguous = 0;
    for (const References::Sync& sync : references_.syncs) {
      const auto sharing = calls.all(sync.call);
      // These records have no time to choose by, so such a wait is left to be inferred.
      ambiguous += calls.is_reused(sharing) ? 1 : 0;
      if (sharing.empty() || calls.is_reused(sharing)) continue;
      const Index index = sharing.back().call;
      Call& call = trace_.calls[index];
      if (sync.stream != none) call.stream = sync.stream;
      if (sync.event != 0) references_.calls[index].event = sync.event;
      const Index record = calls.latest_started(calls.all({sync.call.process, sync.event_record}), call.time.start);
      if (record < index && sync.event_stream != none && trace_.calls[record].kind == CallKind::event_record) {
        trace_.calls[record].stream = sync.event_stream;
        call.awaited = record;
        call.event_known = true;
      }
    }
    count_warning(trace_.warnings, warning::reused_ids, ambiguous);
  }

  void link_ops(const CallIndex& calls) {
    struct Launcher {
      Index outermost = none;  // of the calls that share the op's id
      bool is_reused = false;
    };
    std::vector<Launcher> launchers(trace_.ops.size());
    for_each_row(trace_.ops.size(), [&](std::size_t index) {
      Op& op = trace_.ops[index];
      const References::OfOp& ids = references_.ops[index];
      const std::uint32_t process = trace_.streams[op.stream].process;
      if (ids.graph_node != 0) link_graph_node(op, {process, ids.graph_node});
      const auto sharing = calls.all({process, ids.correlation});
      op.call = calls.latest_started(sharing, op.time.end);
      if (op.call != none) launchers[index] = {sharing.front().call, calls.is_reused(sharing)};
    });
    std::vector<bool> has_work(trace_.calls.size());
    for (Index index = 0; index < trace_.ops.size(); ++index) {
      if (trace_.ops[index].call == none) continue;
      has_work[trace_.ops[index].call] = true;
      if (!launchers[index].is_reused) has_work[launchers[index].outermost] = true;
    }
    count_warning(trace_.warnings, warning::reused_ids, std::ranges::count_if(launchers, &Launcher::is_reused));
    link_graph_bodies(trace_, references_);
    const auto lacks_call = [](const Op& op) { return op.call == none && op.migration == Migration::none; };
    count_warning(trace_.warnings, warning::work_without_call, std::ranges::count_if(trace_.ops, lacks_call));
    for (Index index = 0; index < trace_.calls.size(); ++index) {
      const CallKind kind = trace_.calls[index].kind;
      // A capture counts what it loses, so there a copy without a record was empty or went into a graph.
      const bool copies =
          (kind == CallKind::copy || kind == CallKind::async_copy) && trace_.profiler != Profiler::linkcast;
      if (!has_work[index] && (kind == CallKind::launch || copies)) {
        count_warning(trace_.warnings, warning::launch_without_work);
      }
    }
  }

  static std::uint8_t as_repeats(std::uint32_t repeats) {
    return static_cast<std::uint8_t>(std::clamp(repeats, 1U, 255U));
  }

  void mark_repeated_copies(const CallIndex& calls) {
    if (references_.repeats.empty()) return;
    for (const auto& [id, repeats] : references_.repeats) {
      if (const Index call = calls.latest_started(calls.all(id)); call != none)
        trace_.calls[call].repeats = as_repeats(repeats);
    }
    for (Op& op : trace_.ops) {
      if (op.call != none && op.repeats == 0) op.repeats = trace_.calls[op.call].repeats;
    }
  }

  // An executable graph runs copies of the nodes whose edges were recorded, or copies of those copies.
  void link_graph_node(Op& op, ScopedId node) const {
    constexpr int deepest_copy = 8;
    for (int depth = 0; depth < deepest_copy; ++depth) {
      if (const auto repeat = references_.repeated_nodes.find(node); repeat != references_.repeated_nodes.end()) {
        op.repeats = as_repeats(repeat->second.repeats);
        node.id = repeat->second.repeated_node;
      }
      if (const auto known = references_.graph_nodes.find(node); known != references_.graph_nodes.end()) {
        op.graph_node = known->second;
        return;
      }
      const auto original = references_.graph_originals.find(node);
      if (original == references_.graph_originals.end()) return;
      node.id = original->second;
    }
  }

  Trace& trace_;
  References& references_;
};

void count_work_before_launch(Trace& trace) {
  const auto is_early = [&](const Op& op) {
    return op.call != none && op.migration == Migration::none && op.time.start < trace.calls[op.call].time.start;
  };
  std::atomic<std::uint64_t> early = 0;
  for_each_block(trace.ops.size(), [&](std::size_t first, std::size_t end) {
    early += std::ranges::count_if(std::span(trace.ops).subspan(first, end - first), is_early);
  });
  count_warning(trace.warnings, warning::work_before_launch, early);
}

void sort_ops_and_ranges(Trace& trace) {
  std::vector<Op>& ops = trace.ops;
  sort_rows([&](Index op) { return std::pair(ops[op].call, ops[op].stream); }, ops);
  sort_rows(no_tie, trace.ranges);
  sort_rows(no_tie, trace.host_copies);
}

// After processes' clocks have moved against each other.
void sort_calls_again(Trace& trace) {
  std::vector<Index> was(trace.calls.size());
  std::iota(was.begin(), was.end(), 0);
  sort_rows(no_tie, trace.calls, was);
  std::vector<Index> now(was.size());
  for (Index call = 0; call < was.size(); ++call) now[was[call]] = call;
  for (Call& call : trace.calls) call.awaited = call.awaited == none ? none : now[call.awaited];
  for (Op& op : trace.ops) op.call = op.call == none ? none : now[op.call];
  for (HostCopy& copy : trace.host_copies) copy.call = copy.call == none ? none : now[copy.call];
}

void link_ranks(Trace& trace, References& references) {
  number_ranks(trace, references);
  if (std::ranges::none_of(trace.ops, &Op::is_nccl)) return;
  NcclKernels kernels = describe_nccl_kernels(trace, references);
  // Ranks that take turns on a GPU do not end together, and moving a clock that is right would part their kernels.
  if (!references.has_one_clock && align_clocks(kernels, trace, references.nccl)) {
    sort_calls_again(trace);
    sort_ops_and_ranges(trace);
    kernels = describe_nccl_kernels(trace, references);
  }
  match_exchanges(std::move(kernels), trace);
  if (add_polls_as_syncs(trace)) sort_calls_again(trace);
}

}  // namespace

void link(Trace& trace, References references) {
  trace.recorder = describe_recorder(trace.profiler);
  trace.recorder.records_all_order = trace.recorder.records_stream_waits && !references.lacks_some_order;
  for (Stream& stream : trace.streams) {
    const auto green = references.green_contexts.find(stream.context);
    if (green != references.green_contexts.end())
      std::tie(stream.parent_context, stream.multiprocessors) = green->second;
  }
  Linker linker(trace, references);
  linker.link_ids();
  linker.pair_range_marks();
  linker.measure_blocking();
  link_waits(trace, references.wait_objects);
  derive_thread_activity(trace);
  link_host_allocations(trace, references);
  link_counters(trace, references.counters);
  number_gpus_by_identity(trace, references.counters.identities);
  references = {.nccl = std::move(references.nccl),
                .memberships = std::move(references.memberships),
                .has_one_clock = references.has_one_clock};
  release_freed_memory(trace.ops.size());
  sort_ops_and_ranges(trace);
  merge_repeated_copies(trace);
  const CounterClocks counter_clocks(trace);
  if (correct_gpu_clocks(trace)) sort_ops_and_ranges(trace);
  count_work_before_launch(trace);
  link_ranks(trace, references);
  counter_clocks.follow_ops(trace);
  size_exchanges_by_counters(trace);
  for (Thread& thread : trace.threads) {
    if (!std::ranges::is_sorted(thread.events, {}, &HostEvents::time))
      std::ranges::sort(thread.events, {}, &HostEvents::time);
    std::ranges::sort(thread.samples, {}, &Thread::Sample::time);
    std::ranges::sort(thread.bursts, {}, [](const Thread::Burst& burst) { return burst.time.start; });
  }
  release_freed_memory(trace.calls.size() + trace.ops.size());
}

}  // namespace linkcast::traces
