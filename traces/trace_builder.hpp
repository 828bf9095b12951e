#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "traces/trace.hpp"

namespace linkcast {

// Turns records into a Trace in two passes: add() indexes them in any order, finish() links them by their ids.
// Links never come from comparing host and device times, because those clocks are skewed.
class TraceBuilder final : public RecordSink {
 public:
  void add(const Record& record) override;
  // Records added from here on come from another file, whose process ids may repeat earlier ones.
  void next_file();
  Trace finish() &&;

 private:
  // An id that is unique within one process.
  struct ScopedId {
    std::uint32_t process = 0;
    std::uint64_t id = 0;

    friend bool operator==(const ScopedId&, const ScopedId&) = default;
    friend bool operator<(const ScopedId& a, const ScopedId& b) {
      return std::tie(a.process, a.id) < std::tie(b.process, b.id);
    }
  };
  struct PendingCall {
    Call call;
    std::uint64_t correlation = 0;
    std::uint64_t event = 0;
  };
  struct PendingOp {
    std::uint32_t process = 0;
    std::uint64_t correlation = 0;
    std::uint64_t graph_node = 0;
  };
  struct PendingMark {
    RangeMarkRecord mark;
    std::uint32_t process = 0;
    NameId name = 0;
  };
  class CallIndex;

  void take(const CallRecord& call, std::uint32_t process, std::string_view name);
  void take(const SyncRecord& sync, std::uint32_t process, std::string_view name);
  void take(const OpRecord& op, std::uint32_t process, std::string_view name);
  void take(const RangeRecord& range, std::uint32_t process, std::string_view name);
  void take(const RangeMarkRecord& mark, std::uint32_t process, std::string_view name);
  void take(const StreamRecord& stream, std::uint32_t process, std::string_view name);
  void take(const GpuRecord& gpu, std::uint32_t process, std::string_view name);
  void take(const WarningRecord& warning, std::uint32_t process, std::string_view name);
  void take(const SessionRecord& session, std::uint32_t process, std::string_view name);
  void take(const RepeatRecord& repeat, std::uint32_t process, std::string_view name);
  void take(const GraphNodeRecord& node, std::uint32_t process, std::string_view name);
  void take(const ThreadSampleRecord& sample, std::uint32_t process, std::string_view name);

  void take(const BlockedRecord& blocked, std::uint32_t process, std::string_view name);

  void apply_clock_bases();
  bool usable(Interval time);
  void warn(std::string_view name, std::uint64_t count = 1);
  Index thread_index(std::uint32_t process, std::uint64_t thread);
  Index stream_index(std::uint32_t process, StreamKey key);

  Index graph_node_index(ScopedId node);
  Index find_graph_node(ScopedId node) const;

  void link_events();
  void link_syncs(const CallIndex& calls);
  void link_ops(const CallIndex& calls);
  void merge_repeated_copies();
  void pair_range_marks();
  void measure_blocking();

  Trace trace_;
  std::uint32_t file_ = 0;
  std::tuple<std::size_t, std::size_t, std::size_t> file_start_;  // its first call, op and range
  std::optional<Interval> files_time_;                            // of the ops in the files before it
  std::map<ScopedId, std::uint32_t> processes_;                   // by file and process id
  std::map<ScopedId, Index> threads_;
  std::map<ScopedId, Index> contexts_;
  std::map<ScopedId, Index> streams_;
  std::vector<CallKind> kind_of_name_;
  std::vector<PendingCall> calls_;
  std::vector<PendingOp> op_ids_;
  std::map<ScopedId, Index> graph_nodes_;
  std::map<ScopedId, std::uint64_t> graph_originals_;
  std::vector<std::pair<std::uint32_t, SyncRecord>> syncs_;
  std::vector<std::pair<std::uint32_t, RepeatRecord>> repeats_;
  std::vector<PendingMark> marks_;
  std::map<std::uint32_t, Nanoseconds> clock_bases_;     // by process, of this file
  std::map<Index, std::vector<BlockedRecord>> blocked_;  // by thread
};

}  // namespace linkcast
