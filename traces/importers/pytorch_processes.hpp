#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "models/base/index.hpp"
#include "traces/name_table.hpp"
#include "traces/records.hpp"

namespace linkcast::traces {

// A record, and what its event says of the process that it belongs to.
struct PytorchRecord {
  Record record;
  std::string_view pid;
  std::uint64_t correlation = 0;
  std::uint32_t device = 0;
};

// Passes records on with their process. People merge the traces of a job's ranks into one file, where ids repeat. A
// host event's pid is its process, but a device event's is its GPU. So device work goes to a process by, in this order:
//   - its pid, if the merging tool labelled it: "[TP01] 1" goes with "[TP01] 4001";
//   - its position, if the traces follow one another in the file;
//   - the calls that have its correlation ids.
// Only a file with several processes is held in memory for that.
class PytorchProcesses {
 public:
  explicit PytorchProcesses(RecordSink& sink) : sink_(sink) {}

  void add(const PytorchRecord& record);
  // The process of a host event, numbered from 0.
  Index host(std::string_view pid);
  // `place` is what the file states, which in a merged file is that of its first trace.
  void finish(const SessionRecord& session, std::optional<RankRecord> place);

 private:
  struct Host {
    NameId pid = 0;
    bool makes_calls = false;
    std::uint32_t lowest_device = none;
    std::map<std::uint64_t, Nanoseconds> first_calls;  // their starts, by correlation id
  };
  struct Held {
    Record record;
    std::uint64_t correlation = 0;
    NameId pid = 0;
    std::uint32_t device = 0;
    Index host = none;  // by its position
  };
  using Lane = std::pair<std::uint32_t, NameId>;  // a device and a pid
  using Owners = std::map<Lane, Index>;

  void add_call(const PytorchRecord& record, const CallRecord& call);
  void settle_latest(Index host);
  void pass_on(Record record, Index host);
  Owners owners_by_pid(std::string_view (*part)(std::string_view)) const;
  bool traces_follow_one_another() const;
  Owners owners_by_ids() const;
  void state_ranks(std::optional<RankRecord> place, std::string_view (*label)(std::string_view));

  RecordSink& sink_;
  NameTable texts_;
  std::vector<Host> hosts_;
  std::map<std::string_view, Index> host_of_pid_;
  std::vector<Index> callers_;  // the hosts that make calls
  Index latest_host_ = none;
  std::size_t changes_of_caller_ = 0;
  Index latest_caller_ = none;
  bool work_comes_first_ = false;  // the file has it before any host event
  std::vector<Held> latest_;       // of the latest device event; Kineto writes it just before its call
  std::string latest_name_;        // of the first of those
  NameId latest_pid_ = texts_.intern("");
  std::deque<Held> held_;
};

}  // namespace linkcast::traces
