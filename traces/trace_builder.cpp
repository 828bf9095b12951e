#include "traces/trace_builder.hpp"

#include <algorithm>
#include <span>

#include "models/base/large_tables.hpp"
#include "models/base/statistics.hpp"
#include "traces/counters.hpp"
#include "traces/file_transfers.hpp"
#include "traces/stray_ops.hpp"

namespace linkcast::traces {
namespace {

// Bounds far beyond any real record, inside which sums of times and sizes cannot overflow.
constexpr Nanoseconds longest_record = std::chrono::hours(24 * 365);
constexpr std::uint64_t largest_copy_bytes = std::uint64_t{1} << 44;

constexpr std::uint32_t most_gpus = 4096;
// Other profilers hold a whole recording in memory, and manage minutes.
constexpr Nanoseconds longest_profile = std::chrono::hours(24);

// A start of 0 is how CUPTI marks a timestamp that it could not collect.
bool is_possible(Interval time) {
  return time.start > Nanoseconds(0) && time.start <= time.end && time.end < latest_time &&
         time.length() < longest_record;
}

// Numbers keys in order of first appearance.
template <class Map>
Index number(Map& numbers, const typename Map::key_type& key) {
  return numbers.try_emplace(key, static_cast<Index>(numbers.size())).first->second;
}

// The same. Most records have the key of the one before.
Index number(std::map<ScopedId, Index>& numbers, ScopedId key, std::pair<ScopedId, Index>& latest) {
  if (latest.second == none || latest.first != key) latest = {key, number(numbers, key)};
  return latest.second;
}

// Growing a table copies it, and touches fresh pages. Growing fourfold does so less often, and unused pages are free.
template <class Row>
void make_room(std::vector<Row>& table) {
  if (table.size() < table.capacity()) return;
  std::vector<Row> larger;
  reserve_table(larger, 4 * table.size() + 1);
  larger.assign(table.begin(), table.end());
  table = std::move(larger);
}

}  // namespace

bool TraceBuilder::is_usable(const CallRecord& call) { return is_possible(call.time); }

bool TraceBuilder::is_usable(const OpRecord& op) {
  return is_possible(op.time) && op.bytes <= largest_copy_bytes && op.device < most_gpus;
}

void TraceBuilder::next_file() {
  if (!file_is_capture_) drop_strays();
  apply_clock_bases();
  if (const auto ops = std::span(trace_.ops).subspan(std::get<1>(file_start_)); !ops.empty()) {
    Interval time = empty_hull;
    for (const Op& op : ops) time = hull(time, op.time);
    const Interval before = files_time_.value_or(time);
    if (time.start > before.end || time.end < before.start) tally(warning::files_apart);
    if (!file_marks_.emplace(ops.size(), time.start, time.end).second) tally(warning::files_alike);
    files_time_ = hull(before, time);
  }
  file_is_capture_ = false;
  ++file_;
  file_start_ = {trace_.calls.size(), trace_.ops.size(), trace_.ranges.size()};
  file_nccl_start_ = references_.nccl.size();
}

// A timestamp that lost its digits or its base would stretch the run over weeks, in which no link matters.
void TraceBuilder::drop_strays() {
  const auto [first_call, first_op, first_range] = file_start_;
  restore_stray_ops(trace_, references_, first_call, first_op);
  std::vector<Nanoseconds> starts(trace_.ops.size() - first_op);
  if (starts.empty()) return;
  std::ranges::transform(std::span(trace_.ops).subspan(first_op), starts.begin(),
                         [](const Op& op) { return op.time.start; });
  const Nanoseconds middle = quantile(std::move(starts), 0.5);

  const auto drop = [&](std::size_t first, auto& table, auto&... beside) {
    std::size_t kept = first;
    for (std::size_t row = first; row < table.size(); ++row) {
      if (abs(table[row].time.start - middle) > longest_profile) continue;
      if (kept++ == row) continue;
      ((beside[kept - 1] = beside[row]), ...);
      table[kept - 1] = table[row];
    }
    tally(warning::bad_records, table.size() - kept);
    table.resize(kept);
    (beside.resize(kept), ...);
  };
  drop(first_call, trace_.calls, references_.calls);
  drop(first_op, trace_.ops, references_.ops);
  drop(first_range, trace_.ranges);
}

void TraceBuilder::apply_clock_bases() {
  if (clock_bases_.empty()) return;
  const auto [first_call, first_op, first_range] = file_start_;
  const auto shift = [this](Interval& time, std::uint32_t process) {
    if (const auto base = clock_bases_.find(process); base != clock_bases_.end()) {
      time = {time.start + base->second, time.end + base->second};
    }
  };
  for (Call& call : std::span(trace_.calls).subspan(first_call)) shift(call.time, trace_.threads[call.thread].process);
  for (Op& op : std::span(trace_.ops).subspan(first_op)) shift(op.time, trace_.streams[op.stream].process);
  for (Range& range : std::span(trace_.ranges).subspan(first_range)) {
    shift(range.time, trace_.threads[range.thread].process);
  }
  for (References::Nccl& call : std::span(references_.nccl).subspan(file_nccl_start_)) {
    shift(call.record.time, call.process);
  }
  for (const auto& [process, base] : clock_bases_) {
    for (auto at = threads_.lower_bound({process, 0}); at != threads_.end() && at->first.process == process; ++at) {
      for (HostEvents& events : trace_.threads[at->second].events) events.time += base;
      for (OperatorRecord& work : trace_.threads[at->second].operators) shift(work.time, process);
    }
  }
  clock_bases_.clear();
}

void TraceBuilder::add(const Record& record) {
  const std::uint32_t process = number(processes_, {file_, record.process}, latest_process_);
  if (process == references_.counters.file_of_process.size()) references_.counters.file_of_process.push_back(file_);
  std::visit([&](const auto& body) { take(body, process, record.name); }, record.body);
}

void TraceBuilder::take(const CallRecord& call, std::uint32_t process, std::string_view name) {
  if (!usable(call.time)) return;
  if (name.empty()) tally(warning::incomplete_records);
  const NameId id = trace_.names.intern(name);
  while (kind_of_name_.size() <= id) {
    const std::string_view function = trace_.names[static_cast<NameId>(kind_of_name_.size())];
    kind_of_name_.emplace_back(classify_call(function), ordered_by(function));
  }
  make_room(trace_.calls);
  make_room(references_.calls);
  trace_.calls.push_back(Call{
      .time = call.time,
      .blocked_before = std::clamp(call.blocked_before, Nanoseconds(0), longest_record),
      .name = id,
      .thread = thread_index(process, call.thread),
      .stream = call.stream ? stream_index(process, *call.stream) : none,
      .kind = kind_of_name_[id].first,
      .not_ready = call.not_ready,
      .faults_counted = call.page_faults.has_value(),
      .page_faults = static_cast<std::uint16_t>(std::min<std::uint32_t>(call.page_faults.value_or(0), UINT16_MAX))});
  trace_.calls.back().ordered_by = kind_of_name_[id].second;
  references_.calls.push_back({call.correlation, call.event});
  if (call.value_op == ValueOp::none) return;
  references_.calls.back().value = static_cast<Index>(references_.values.size());
  references_.values.push_back({call.value_op, call.value});
}

void TraceBuilder::take(const SyncRecord& sync, std::uint32_t process, std::string_view /*name*/) {
  const auto index = [&](std::optional<StreamKey> stream) { return stream ? stream_index(process, *stream) : none; };
  references_.syncs.push_back({{process, sync.correlation},
                               sync.event,
                               sync.event_record_correlation,
                               index(sync.stream),
                               index(sync.event_stream)});
}

void TraceBuilder::take(const OpRecord& op, std::uint32_t process, std::string_view name) {
  if (!is_usable(op)) return tally(warning::bad_records);
  // Migrations of one GPU and direction queue behind each other, whatever stream they are listed under.
  const StreamKey lane{none - op.device, static_cast<std::uint32_t>(op.copy)};
  const Index stream = stream_index(process, op.migration == Migration::none ? op.stream : lane);
  trace_.streams[stream].device = op.device;
  make_room(trace_.ops);
  make_room(references_.ops);
  trace_.ops.push_back(
      {.time = op.time,
       .bytes = op.bytes,
       .shape = op.kind == OpKind::copy ? KernelShape{.blocks = op.batched_copies} : op.shape,
       .name = trace_.names.intern(name),
       .stream = stream,
       .kind = op.kind,
       .copy = op.kind == OpKind::copy ? op.copy : CopyKind::other,
       .memory = op.memory,
       .migration = op.migration,
       .peer_device = op.peer_device < most_gpus ? static_cast<std::uint16_t>(op.peer_device) : Op::no_peer});
  references_.ops.push_back({op.correlation, op.graph_node});
  if (op.kind == OpKind::copy && op.copy == CopyKind::other) tally(warning::incomplete_records);
  if (!trace_.ops.back().crosses_host_link()) return;
  if (op.bytes == 0) tally(warning::copy_without_size);
  if (op.memory == HostMemory::unknown && op.migration == Migration::none) tally(warning::host_memory_unknown);
}

void TraceBuilder::take(const RangeRecord& range, std::uint32_t process, std::string_view name) {
  if (!usable(range.time)) return;
  trace_.ranges.push_back({range.time, trace_.names.intern(name), thread_index(process, range.thread), range.kind});
}

void TraceBuilder::take(const RangeMarkRecord& mark, std::uint32_t process, std::string_view name) {
  if (!usable({mark.time, mark.time})) return;
  references_.marks.push_back({{process, mark.scope},
                               mark.time,
                               trace_.names.intern(name),
                               mark.opens ? thread_index(process, mark.thread) : none});
}

void TraceBuilder::take(const StreamRecord& stream, std::uint32_t process, std::string_view /*name*/) {
  const Index index = stream_index(process, stream.stream);
  trace_.streams[index].kind = stream.kind;
  trace_.streams[index].priority = stream.priority;
  if (stream.parent_context == 0) return;
  const Index parent = trace_.streams[stream_index(process, {stream.parent_context, 0})].context;
  references_.green_contexts[trace_.streams[index].context] = {parent, stream.multiprocessors};
}

void TraceBuilder::take(const GpuRecord& gpu, std::uint32_t process, std::string_view name) {
  if (gpu.identity != 0) references_.counters.identities[{process, gpu.device}] = gpu.identity;
  const auto same_device = [&](const Gpu& known) { return known.limits.device == gpu.device; };
  if (gpu.device < most_gpus && std::ranges::none_of(trace_.gpus, same_device))
    trace_.gpus.push_back({std::string(name), gpu});
}

void TraceBuilder::take(const WarningRecord& warning, std::uint32_t /*process*/, std::string_view name) {
  tally(name, warning.count);
}

void TraceBuilder::take(const SessionRecord& session, std::uint32_t process, std::string_view name) {
  file_is_capture_ = session.profiler == Profiler::linkcast;
  references_.has_one_clock = file_ == 0 && file_is_capture_;
  // Of several files, the one that knows least sets what can be relied on.
  if (trace_.profiler == Profiler::unknown || trace_.profiler == Profiler::linkcast) trace_.profiler = session.profiler;
  host_unrecorded_ |= !session.records_host;
  host_recorded_ |= session.records_host;
  references_.lacks_some_order |= !session.records_all_order;
  trace_.copy_repeats = std::max(trace_.copy_repeats, session.copy_repeats);
  trace_.peak_gpu_bytes = std::max(trace_.peak_gpu_bytes, session.peak_gpu_bytes);
  if (file_ == 0) trace_.captured_range = name;
  if (trace_.captured_range != name) trace_.captured_range.clear();
  if (session.clock_base > Nanoseconds(0) && session.clock_base < latest_time / 2)
    clock_bases_[process] = session.clock_base;
  if (!session.window || !usable(*session.window)) return;
  trace_.captured_window = hull(trace_.captured_window.value_or(empty_hull), *session.window);
}

void TraceBuilder::take(const HostEventsRecord& events, std::uint32_t process, std::string_view /*name*/) {
  if (!usable({events.time, events.time})) return;
  const Index thread = thread_index(process, events.thread);
  trace_.threads[thread].events.push_back({events.time, events.count, events.kind});
}

void TraceBuilder::take(const OperatorRecord& work, std::uint32_t process, std::string_view /*name*/) {
  if (!usable(work.time)) return;
  const Index thread = thread_index(process, work.thread);
  trace_.threads[thread].operators.push_back(work);
}

void TraceBuilder::take(const RepeatRecord& repeat, std::uint32_t process, std::string_view /*name*/) {
  if (repeat.graph_node == 0) {
    references_.repeats.push_back({{process, repeat.correlation}, repeat.repeats});
  } else {
    references_.repeated_nodes[{process, repeat.graph_node}] = repeat;
  }
}

void TraceBuilder::take(const SharedRecord& shared, std::uint32_t process, std::string_view /*name*/) {
  if (usable({shared.time, shared.time})) references_.shared.push_back({shared, process});
}

void TraceBuilder::take(const GraphNodeRecord& node, std::uint32_t process, std::string_view /*name*/) {
  if (node.copy_of != 0) {
    references_.graph_originals[{process, node.node}] = node.copy_of;
    return;
  }
  const Index index = graph_node_index({process, node.node});
  if (node.follows == 0) return;
  const Index earlier = graph_node_index({process, node.follows});
  trace_.graph_nodes[index].push_back(earlier);
}

void TraceBuilder::take(const ThreadSampleRecord& sample, std::uint32_t process, std::string_view /*name*/) {
  if (!is_possible({sample.time, sample.time})) return;
  const Index thread = thread_index(process, sample.thread);
  trace_.threads[thread].samples.push_back({sample.time, sample.state});
}

void TraceBuilder::take(const BlockedRecord& blocked, std::uint32_t process, std::string_view /*name*/) {
  if (usable(blocked.time)) references_.blocked[thread_index(process, blocked.thread)].push_back(blocked);
}

void TraceBuilder::take(const BurstRecord& burst, std::uint32_t process, std::string_view /*name*/) {
  if (!usable(burst.time)) return;
  const auto within = [&](Nanoseconds part) { return std::clamp(part, Nanoseconds(0), burst.time.length()); };
  const Index thread = thread_index(process, burst.thread);
  // Time on a CPU is exact and time asleep is sampled, so what does not fit into the burst comes off the latter.
  const Nanoseconds work = within(burst.work);
  const Nanoseconds on_cpu =
      within(std::max(burst.work, work) - std::clamp(burst.asleep, {}, std::max(burst.work, work)));
  trace_.threads[thread].bursts.push_back({burst.time, burst.time.start + within(burst.noticed), work, work - on_cpu});
}

void TraceBuilder::take(const NcclRecord& call, std::uint32_t process, std::string_view name) {
  if (!usable(call.time)) return;
  const std::uint64_t reach = call.first_rank + std::uint64_t{call.rank_stride} * (std::max(call.group_size, 1U) - 1);
  if (call.bytes > largest_copy_bytes || call.group_size > largest_job || reach >= largest_job) {
    return tally(warning::bad_records);
  }
  const Index thread = call.correlation == 0 ? thread_index(process, call.thread) : none;
  references_.nccl.push_back({call, process, thread, trace_.names.intern(name)});
}

void TraceBuilder::take(const RankRecord& rank, std::uint32_t process, std::string_view name) {
  if (rank.rank >= rank.size || rank.size > largest_job) return tally(warning::bad_records);
  references_.memberships.push_back({rank, process, trace_.names.intern(name)});
}

void TraceBuilder::take(const WaitRecord& wait, std::uint32_t process, std::string_view /*name*/) {
  if (!usable(wait.time)) return;
  references_.wait_objects[{file_, wait.object}].waits.push_back({wait, thread_index(process, wait.thread)});
}

void TraceBuilder::take(const WakeRecord& wake, std::uint32_t process, std::string_view /*name*/) {
  if (!usable(wake.time) || wake.object == 0) return;
  references_.wait_objects[{file_, wake.object}].wakes.push_back({wake, thread_index(process, wake.thread)});
}

void TraceBuilder::take(const MemoryCopyRecord& copy, std::uint32_t process, std::string_view /*name*/) {
  if (!usable(copy.time)) return;
  if (copy.bytes > largest_copy_bytes) return tally(warning::bad_records);
  References::Memory& memory = references_.memory[process];
  const bool is_of_file = copy.correlation == 0 && (copy.from == 0 || copy.to == 0);
  (is_of_file ? memory.file_transfers : memory.copies).push_back({copy, thread_index(process, copy.thread)});
}

void TraceBuilder::take(const PinRecord& pin, std::uint32_t process, std::string_view /*name*/) {
  if (!usable({pin.time, pin.time})) return;
  references_.allocations[process].push_back(pin);
  if (!pin.managed) references_.memory[process].pins.push_back(pin);
}

void TraceBuilder::take(const CountersRecord& counters, std::uint32_t /*process*/, std::string_view /*name*/) {
  if (usable(counters.time)) file_sample(counters, references_.counters.by_gpu[{file_, counters.gpu}]);
}

bool TraceBuilder::usable(Interval time) {
  if (!is_possible(time)) tally(warning::bad_records);
  return is_possible(time);
}

void TraceBuilder::tally(std::string_view name, std::uint64_t count) { count_warning(trace_.warnings, name, count); }

Index TraceBuilder::thread_index(std::uint32_t process, std::uint64_t thread) {
  const Index index = number(threads_, {process, thread}, latest_thread_);
  if (index == trace_.threads.size()) trace_.threads.push_back({process, thread});
  return index;
}

Index TraceBuilder::stream_index(std::uint32_t process, StreamKey key) {
  const Index index = number(streams_, {process, std::uint64_t{key.context} << 32 | key.id}, latest_stream_);
  if (index == trace_.streams.size()) {
    trace_.streams.push_back({.context = number(contexts_, {process, key.context}), .id = key.id, .process = process});
  }
  return index;
}

Index TraceBuilder::graph_node_index(ScopedId node) {
  const Index index = number(references_.graph_nodes, node);
  trace_.graph_nodes.resize(references_.graph_nodes.size());
  return index;
}

// A wait that is missing from a record of all waits would be taken for work. It is safer to infer them all.
void TraceBuilder::drop_incomplete_waits() {
  const auto has = [&](std::string_view name) { return trace_.warnings.contains(name); };
  // Release 0.1.0 watched threads from outside, and measured each call's blocked time whether or not it saw them all.
  references_.waits_lost = has(warning::preload_missing) || has(warning::waits_dropped) || has(warning::waits_off) ||
                           (host_recorded_ && has(warning::threads_unwatched));
  trace_.waits_recorded = trace_.host_copies_recorded = host_recorded_ && !host_unrecorded_ && !references_.waits_lost;
  if (!references_.waits_lost) return;
  references_.wait_objects.clear();
  references_.memory.clear();
}

Trace TraceBuilder::finish() && {
  apply_clock_bases();
  for (const Record& record : direct_file_transfers(trace_, references_)) {
    std::visit([&](const auto& body) { take(body, record.process, record.name); }, record.body);
  }
  for (Thread& thread : trace_.threads) {
    std::ranges::sort(thread.operators, {},
                      [](const OperatorRecord& work) { return std::pair(work.time.start, -work.time.end); });
  }
  drop_incomplete_waits();
  link(trace_, std::move(references_));
  return std::move(trace_);
}

}  // namespace linkcast::traces
