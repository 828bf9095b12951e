#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "traces/linking.hpp"

namespace linkcast::traces {

// Turns records into a Trace in two passes: add() files them in any order, finish() links them by their ids.
class TraceBuilder final : public RecordSink {
 public:
  void add(const Record& record) override;
  void next_file() override;
  Trace finish() &&;

  // Whether add() would keep the record.
  static bool is_usable(const OpRecord& op);
  static bool is_usable(const CallRecord& call);

 private:
  void take(const CallRecord& call, std::uint32_t process, std::string_view name);
  void take(const SyncRecord& sync, std::uint32_t process, std::string_view name);
  void take(const OpRecord& op, std::uint32_t process, std::string_view name);
  void take(const RangeRecord& range, std::uint32_t process, std::string_view name);
  void take(const RangeMarkRecord& mark, std::uint32_t process, std::string_view name);
  void take(const StreamRecord& stream, std::uint32_t process, std::string_view name);
  void take(const GpuRecord& gpu, std::uint32_t process, std::string_view name);
  void take(const WarningRecord& warning, std::uint32_t process, std::string_view name);
  void take(const SessionRecord& session, std::uint32_t process, std::string_view name);
  void take(const HostEventsRecord& events, std::uint32_t process, std::string_view name);
  void take(const OperatorRecord& work, std::uint32_t process, std::string_view name);
  void take(const RepeatRecord& repeat, std::uint32_t process, std::string_view name);
  void take(const GraphNodeRecord& node, std::uint32_t process, std::string_view name);
  void take(const ThreadSampleRecord& sample, std::uint32_t process, std::string_view name);
  void take(const BlockedRecord& blocked, std::uint32_t process, std::string_view name);
  void take(const BurstRecord& burst, std::uint32_t process, std::string_view name);
  void take(const NcclRecord& call, std::uint32_t process, std::string_view name);
  void take(const RankRecord& rank, std::uint32_t process, std::string_view name);
  void take(const WaitRecord& wait, std::uint32_t process, std::string_view name);
  void take(const WakeRecord& wake, std::uint32_t process, std::string_view name);
  void take(const MemoryCopyRecord& copy, std::uint32_t process, std::string_view name);
  void take(const SharedRecord& shared, std::uint32_t process, std::string_view name);
  void take(const PinRecord& pin, std::uint32_t process, std::string_view name);
  void take(const CountersRecord& counters, std::uint32_t process, std::string_view name);

  void drop_strays();
  void drop_incomplete_waits();
  void apply_clock_bases();
  bool usable(Interval time);
  void tally(std::string_view name, std::uint64_t count = 1);
  Index thread_index(std::uint32_t process, std::uint64_t thread);
  Index stream_index(std::uint32_t process, StreamKey key);
  Index graph_node_index(ScopedId node);

  Trace trace_;
  References references_;
  std::uint32_t file_ = 0;
  bool file_is_capture_ = false;
  bool host_recorded_ = false;                                              // in any file
  bool host_unrecorded_ = false;                                            // in any file
  std::set<std::tuple<std::size_t, Nanoseconds, Nanoseconds>> file_marks_;  // the number and time of each one's ops
  std::tuple<std::size_t, std::size_t, std::size_t> file_start_;            // its first call, op and range
  std::size_t file_nccl_start_ = 0;
  std::optional<Interval> files_time_;           // of the ops in the files before it
  std::map<ScopedId, std::uint32_t> processes_;  // by file and process id
  std::map<ScopedId, Index> threads_;
  std::map<ScopedId, Index> contexts_;
  std::map<ScopedId, Index> streams_;
  std::pair<ScopedId, Index> latest_process_{{}, none};  // the latest look-ups in those maps
  std::pair<ScopedId, Index> latest_thread_{{}, none};
  std::pair<ScopedId, Index> latest_stream_{{}, none};
  std::vector<std::pair<CallKind, OrderedBy>> kind_of_name_;
  std::map<std::uint32_t, Nanoseconds> clock_bases_;  // by process, of this file
};

}  // namespace linkcast::traces
