#include "traces/trace_builder.hpp"

#include <algorithm>
#include <span>

namespace linkcast {
namespace {

// Bounds far beyond any real record, inside which sums of times and sizes cannot overflow.
constexpr Nanoseconds latest_time{std::int64_t{1} << 62};  // the year 2116
constexpr Nanoseconds longest_record = std::chrono::hours(24 * 365);
constexpr std::uint64_t largest_copy_bytes = std::uint64_t{1} << 44;

// Numbers keys in order of first appearance.
template <class Map>
Index number(Map& numbers, const typename Map::key_type& key) {
  return numbers.try_emplace(key, static_cast<Index>(numbers.size())).first->second;
}

}  // namespace

// Finds calls by correlation id.
class TraceBuilder::CallIndex {
 public:
  CallIndex(const std::vector<PendingCall>& calls, const Trace& trace) : trace_(trace) {
    for (Index call = 0; call < calls.size(); ++call) {
      const std::uint32_t process = trace.threads[calls[call].call.thread].process;
      if (calls[call].correlation != 0) entries_.push_back({{process, calls[call].correlation}, call});
    }
    std::stable_sort(entries_.begin(), entries_.end(), by_id);
  }

  // Ids are 32-bit and wrap in long runs; of the calls that share one, the last to start by `time` is meant.
  Index find(ScopedId correlation, Nanoseconds time = Nanoseconds::max()) const {
    const auto [first, last] = std::equal_range(entries_.begin(), entries_.end(), Entry{correlation}, by_id);
    if (first == last) return none;
    const auto started = [&](const Entry& entry) { return trace_.calls[entry.call].time.start <= time; };
    return (std::partition_point(first + 1, last, started) - 1)->call;
  }

 private:
  struct Entry {
    ScopedId correlation;
    Index call = none;
  };
  static bool by_id(const Entry& a, const Entry& b) { return a.correlation < b.correlation; }

  const Trace& trace_;
  std::vector<Entry> entries_;
};

void TraceBuilder::next_file() {
  apply_clock_bases();
  if (const auto ops = std::span(trace_.ops).subspan(std::get<1>(file_start_)); !ops.empty()) {
    Interval time = empty_hull;
    for (const Op& op : ops) time = hull(time, op.time);
    const Interval before = files_time_.value_or(time);
    if (time.start > before.end || time.end < before.start) warn(warning::files_apart);
    files_time_ = hull(before, time);
  }
  ++file_;
  file_start_ = {calls_.size(), trace_.ops.size(), trace_.ranges.size()};
}

void TraceBuilder::apply_clock_bases() {
  const auto [first_call, first_op, first_range] = file_start_;
  const auto shift = [this](Interval& time, std::uint32_t process) {
    if (const auto base = clock_bases_.find(process); base != clock_bases_.end()) {
      time = {time.start + base->second, time.end + base->second};
    }
  };
  for (PendingCall& pending : std::span(calls_).subspan(first_call)) {
    shift(pending.call.time, trace_.threads[pending.call.thread].process);
  }
  for (std::size_t op = first_op; op < trace_.ops.size(); ++op) shift(trace_.ops[op].time, op_ids_[op].process);
  for (Range& range : std::span(trace_.ranges).subspan(first_range)) {
    shift(range.time, trace_.threads[range.thread].process);
  }
  clock_bases_.clear();
}

void TraceBuilder::add(const Record& record) {
  const std::uint32_t process = number(processes_, {file_, record.process});
  std::visit([&](const auto& body) { take(body, process, record.name); }, record.body);
}

void TraceBuilder::take(const CallRecord& call, std::uint32_t process, std::string_view name) {
  if (!usable(call.time)) return;
  const NameId id = trace_.names.intern(name);
  while (kind_of_name_.size() <= id) {
    kind_of_name_.push_back(classify_call(trace_.names[static_cast<NameId>(kind_of_name_.size())]));
  }
  calls_.push_back({{.time = call.time,
                     .blocked_before = std::clamp(call.blocked_before, Nanoseconds(0), longest_record),
                     .name = id,
                     .thread = thread_index(process, call.thread),
                     .stream = call.stream ? stream_index(process, *call.stream) : none,
                     .kind = kind_of_name_[id],
                     .not_ready = call.not_ready},
                    call.correlation,
                    call.event});
}

void TraceBuilder::take(const SyncRecord& sync, std::uint32_t process, std::string_view /*name*/) {
  syncs_.emplace_back(process, sync);
}

void TraceBuilder::take(const OpRecord& op, std::uint32_t process, std::string_view name) {
  if (!usable(op.time)) return;
  if (op.bytes > largest_copy_bytes) return warn(warning::bad_records);
  // Migrations of one GPU and direction queue behind each other, whatever stream they are listed under.
  const StreamKey lane{none - op.device, static_cast<std::uint32_t>(op.copy)};
  const Index stream = stream_index(process, op.migration == Migration::none ? op.stream : lane);
  trace_.streams[stream].device = op.device;
  trace_.ops.push_back({.time = op.time,
                        .bytes = op.bytes,
                        .shape = op.shape,
                        .name = trace_.names.intern(name),
                        .stream = stream,
                        .kind = op.kind,
                        .copy = op.kind == OpKind::copy ? op.copy : CopyKind::other,
                        .memory = op.memory,
                        .migration = op.migration});
  op_ids_.push_back({process, op.correlation, op.graph_node});
  if (trace_.ops.back().crosses_host_link() && op.bytes == 0) warn(warning::copy_without_size);
}

void TraceBuilder::take(const RangeRecord& range, std::uint32_t process, std::string_view name) {
  if (!usable(range.time)) return;
  trace_.ranges.push_back({range.time, trace_.names.intern(name), thread_index(process, range.thread), range.kind});
}

void TraceBuilder::take(const RangeMarkRecord& mark, std::uint32_t process, std::string_view name) {
  if (usable({mark.time, mark.time})) marks_.push_back({mark, process, trace_.names.intern(name)});
}

void TraceBuilder::take(const StreamRecord& stream, std::uint32_t process, std::string_view /*name*/) {
  const Index index = stream_index(process, stream.stream);
  trace_.streams[index].kind = stream.kind;
  trace_.streams[index].priority = stream.priority;
}

void TraceBuilder::take(const GpuRecord& gpu, std::uint32_t /*process*/, std::string_view name) {
  const auto same_device = [&](const Gpu& known) { return known.limits.device == gpu.device; };
  if (std::ranges::none_of(trace_.gpus, same_device)) trace_.gpus.push_back({std::string(name), gpu});
}

void TraceBuilder::take(const WarningRecord& warning, std::uint32_t /*process*/, std::string_view name) {
  warn(name, warning.count);
}

void TraceBuilder::take(const SessionRecord& session, std::uint32_t process, std::string_view name) {
  // Of several files, the one that knows least sets what can be relied on.
  if (trace_.profiler == Profiler::unknown || trace_.profiler == Profiler::linkcast) trace_.profiler = session.profiler;
  trace_.copy_repeats = std::max(trace_.copy_repeats, session.copy_repeats);
  if (file_ == 0) trace_.captured_range = name;
  if (trace_.captured_range != name) trace_.captured_range.clear();
  if (session.clock_base > Nanoseconds(0) && session.clock_base < latest_time / 2)
    clock_bases_[process] = session.clock_base;
  if (!session.window || !usable(*session.window)) return;
  trace_.captured_window = hull(trace_.captured_window.value_or(empty_hull), *session.window);
}

void TraceBuilder::take(const RepeatRecord& repeat, std::uint32_t process, std::string_view /*name*/) {
  repeats_.emplace_back(process, repeat);
}

void TraceBuilder::take(const GraphNodeRecord& node, std::uint32_t process, std::string_view /*name*/) {
  if (node.copy_of != 0) {
    graph_originals_[{process, node.node}] = node.copy_of;
    return;
  }
  const Index index = graph_node_index({process, node.node});
  if (node.follows == 0) return;
  const Index earlier = graph_node_index({process, node.follows});
  trace_.graph_nodes[index].push_back(earlier);
}

void TraceBuilder::take(const ThreadSampleRecord& sample, std::uint32_t process, std::string_view /*name*/) {
  const Index thread = thread_index(process, sample.thread);
  trace_.threads[thread].samples.push_back({sample.time, sample.state});
}

void TraceBuilder::take(const BlockedRecord& blocked, std::uint32_t process, std::string_view /*name*/) {
  if (usable(blocked.time)) blocked_[thread_index(process, blocked.thread)].push_back(blocked);
}

// A start of 0 is how CUPTI marks a timestamp that it could not collect.
bool TraceBuilder::usable(Interval time) {
  if (time.start > Nanoseconds(0) && time.start <= time.end && time.end < latest_time &&
      time.length() < longest_record) {
    return true;
  }
  warn(warning::bad_records);
  return false;
}

void TraceBuilder::warn(std::string_view name, std::uint64_t count) {
  if (count > 0) trace_.warnings[std::string(name)] += count;
}

Index TraceBuilder::thread_index(std::uint32_t process, std::uint64_t thread) {
  const Index index = number(threads_, {process, thread});
  if (index == trace_.threads.size()) trace_.threads.push_back({process, thread});
  return index;
}

Index TraceBuilder::stream_index(std::uint32_t process, StreamKey key) {
  const Index index = number(streams_, {process, std::uint64_t{key.context} << 32 | key.id});
  if (index == trace_.streams.size()) trace_.streams.push_back({number(contexts_, {process, key.context}), key.id});
  return index;
}

Index TraceBuilder::graph_node_index(ScopedId node) {
  const Index index = number(graph_nodes_, node);
  trace_.graph_nodes.resize(graph_nodes_.size());
  return index;
}

// An executable graph runs copies of the nodes whose edges were recorded, or copies of those copies.
Index TraceBuilder::find_graph_node(ScopedId node) const {
  constexpr int deepest_copy = 8;
  for (int depth = 0; depth < deepest_copy; ++depth) {
    if (const auto known = graph_nodes_.find(node); known != graph_nodes_.end()) return known->second;
    const auto original = graph_originals_.find(node);
    if (original == graph_originals_.end()) break;
    node.id = original->second;
  }
  return none;
}

// CUDA binds a wait to the event's most recent record at the time of the call.
void TraceBuilder::link_events() {
  std::map<ScopedId, Index> latest_record;
  for (Index index = 0; index < calls_.size(); ++index) {
    if (calls_[index].event == 0) continue;
    Call& call = trace_.calls[index];
    const ScopedId event{trace_.threads[call.thread].process, calls_[index].event};
    call.event_known = true;
    if (call.kind == CallKind::event_record) {
      latest_record[event] = index;
    } else if (const auto record = latest_record.find(event); record != latest_record.end()) {
      call.awaited = record->second;
    }
  }
}

void TraceBuilder::link_syncs(const CallIndex& calls) {
  for (const auto& [process, sync] : syncs_) {
    const Index index = calls.find({process, sync.correlation});
    if (index == none) continue;
    Call& call = trace_.calls[index];
    if (sync.stream) call.stream = stream_index(process, *sync.stream);
    if (sync.event != 0) calls_[index].event = sync.event;
    const Index record = calls.find({process, sync.event_record_correlation}, call.time.start);
    if (record < index && sync.event_stream && trace_.calls[record].kind == CallKind::event_record) {
      trace_.calls[record].stream = stream_index(process, *sync.event_stream);
      call.awaited = record;
      call.event_known = true;
    }
  }
}

void TraceBuilder::link_ops(const CallIndex& calls) {
  std::vector<bool> has_work(trace_.calls.size());
  for (Index index = 0; index < trace_.ops.size(); ++index) {
    Op& op = trace_.ops[index];
    const PendingOp& ids = op_ids_[index];
    op.call = calls.find({ids.process, ids.correlation}, op.time.end);
    if (ids.graph_node != 0) op.graph_node = find_graph_node({ids.process, ids.graph_node});
    if (op.call != none) has_work[op.call] = true;
    if (op.call == none && op.migration == Migration::none) warn(warning::work_without_call);
  }
  for (Index index = 0; index < trace_.calls.size(); ++index) {
    if (trace_.calls[index].kind == CallKind::launch && !has_work[index]) warn(warning::launch_without_work);
  }
  for (const auto& [process, repeat] : repeats_) {
    if (const Index call = calls.find({process, repeat.correlation}); call != none) {
      trace_.calls[call].repeats = static_cast<std::uint8_t>(std::clamp(repeat.repeats, 1U, 255U));
    }
  }
}

// The repeats of a copy run back to back under one id, and together they are that copy on the slower link.
void TraceBuilder::merge_repeated_copies() {
  std::map<Index, std::size_t> merged_of_call;
  std::size_t kept = 0;
  for (const Op& op : trace_.ops) {
    const bool repeated = op.call != none && trace_.calls[op.call].repeats > 1;
    const std::size_t position = repeated ? merged_of_call.try_emplace(op.call, kept).first->second : kept;
    if (position == kept) {
      trace_.ops[kept++] = op;
    } else {
      Interval& time = trace_.ops[position].time;
      time = hull(time, op.time);
    }
  }
  trace_.ops.resize(kept);
}

// A range that never closed lasts to the end of the trace.
void TraceBuilder::pair_range_marks() {
  std::ranges::stable_sort(marks_, {}, [](const PendingMark& pending) { return pending.mark.time; });
  Nanoseconds trace_end{};
  for (const Call& call : trace_.calls) trace_end = std::max(trace_end, call.time.end);
  for (const Op& op : trace_.ops) trace_end = std::max(trace_end, op.time.end);

  std::map<ScopedId, std::vector<std::size_t>> open;
  for (const auto& [mark, process, name] : marks_) {
    std::vector<std::size_t>& stack = open[{process, mark.scope}];
    if (mark.opens) {
      stack.push_back(trace_.ranges.size());
      trace_.ranges.push_back({{mark.time, std::max(mark.time, trace_end)}, name, thread_index(process, mark.thread)});
    } else if (!stack.empty()) {
      trace_.ranges[stack.back()].time.end = mark.time;
      stack.pop_back();
    }
  }
}

// CUDA calls block too; only what falls between two of them is the program's own waiting.
void TraceBuilder::measure_blocking() {
  trace_.blocking_known = trace_.profiler == Profiler::linkcast || !blocked_.empty();
  for (auto& [thread, spells] : blocked_) {
    std::ranges::sort(spells, std::greater(), [](const BlockedRecord& spell) { return spell.time.start; });
  }
  std::vector<Nanoseconds> counted_until(trace_.threads.size());
  for (Call& call : trace_.calls) {
    const auto spells = blocked_.find(call.thread);
    if (spells == blocked_.end()) continue;
    Nanoseconds& since = counted_until[call.thread];
    for (; !spells->second.empty() && spells->second.back().time.start < call.time.start; spells->second.pop_back()) {
      const BlockedRecord& spell = spells->second.back();
      const Interval part{std::max(spell.time.start, since), std::min(spell.time.end, call.time.start)};
      if (part.length() <= Nanoseconds(0)) continue;
      call.blocked_before += part.length();
      trace_.threads[call.thread].samples.push_back({part.start + part.length() / 2, spell.state});
      since = part.end;
    }
    since = std::max(since, call.time.end);
  }
}

Trace TraceBuilder::finish() && {
  apply_clock_bases();
  // Of two calls that start together, the outer one comes first.
  std::ranges::stable_sort(calls_, {}, [](const PendingCall& pending) {
    return std::tuple(pending.call.time.start, pending.correlation, -pending.call.time.end);
  });
  trace_.calls.reserve(calls_.size());
  for (const PendingCall& pending : calls_) trace_.calls.push_back(pending.call);

  const CallIndex calls(calls_, trace_);
  link_syncs(calls);
  link_events();
  link_ops(calls);
  merge_repeated_copies();
  pair_range_marks();
  measure_blocking();

  std::ranges::stable_sort(trace_.ops, {}, [](const Op& op) { return std::tuple(op.time.start, op.call, op.stream); });
  std::ranges::stable_sort(trace_.ranges, {}, [](const Range& range) { return range.time.start; });
  for (Thread& thread : trace_.threads) std::ranges::sort(thread.samples, {}, &Thread::Sample::time);
  return std::move(trace_);
}

}  // namespace linkcast
