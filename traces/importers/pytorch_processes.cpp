#include "traces/importers/pytorch_processes.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

namespace linkcast::traces {
namespace {

// The start of a trace is enough to tell whose ids a GPU's work has.
constexpr std::size_t most_compared_calls = 4096;
constexpr std::size_t most_compared_ops = 64;
// A GPU's clock is seldom further ahead of the host's.
constexpr Nanoseconds longest_lead = std::chrono::milliseconds(1);

constexpr std::string_view decimal_digits = "0123456789";

std::string_view whole_pid(std::string_view pid) { return pid; }
std::string_view label_of(std::string_view pid) { return pid.substr(0, pid.find_last_not_of(decimal_digits) + 1); }

// `none` unless the text has exactly one.
std::uint32_t only_number_in(std::string_view text) {
  const std::size_t first = std::min(text.find_first_of(decimal_digits), text.size());
  std::uint32_t number = none;
  const char* end = std::from_chars(text.data() + first, text.data() + text.size(), number).ptr;
  return text.find_first_of(decimal_digits, end - text.data()) == text.npos ? number : none;
}

}  // namespace

Index PytorchProcesses::host(std::string_view pid) {
  if (latest_host_ != none && (pid.empty() || pid == texts_[hosts_[latest_host_].pid])) return latest_host_;
  settle_latest(latest_host_);
  const NameId text = texts_.intern(pid);
  const auto [known, is_new] = host_of_pid_.try_emplace(texts_[text], hosts_.size());
  if (is_new) hosts_.push_back({text});
  return latest_host_ = known->second;
}

void PytorchProcesses::add(const PytorchRecord& record) {
  const Record::Body& body = record.record.body;
  if (const auto* call = std::get_if<CallRecord>(&body)) return add_call(record, *call);
  const auto* nccl = std::get_if<NcclRecord>(&body);
  const auto* range = std::get_if<RangeRecord>(&body);
  if (std::holds_alternative<OpRecord>(body) || std::holds_alternative<SyncRecord>(body)) {
    if (latest_host_ == none && !latest_.empty()) work_comes_first_ = true;
    settle_latest(latest_host_);
  } else if (nccl == nullptr || nccl->correlation == 0) {
    const bool has_pid = nccl != nullptr || std::holds_alternative<OperatorRecord>(body) ||
                         (range != nullptr && range->kind == RangeKind::annotation);
    return pass_on(record.record, has_pid ? host(record.pid) : latest_host_);
  }
  if (record.pid != texts_[latest_pid_]) latest_pid_ = texts_.intern(record.pid);
  Held& held = latest_.emplace_back(Held{record.record, record.correlation, latest_pid_, record.device});
  // Most are passed on at once, and a kernel's long name is quicker to copy than to look up.
  held.record.name =
      latest_.size() == 1 ? latest_name_.assign(held.record.name) : texts_[texts_.intern(held.record.name)];
}

void PytorchProcesses::add_call(const PytorchRecord& record, const CallRecord& call) {
  std::vector<Held> own;
  if (!latest_.empty() && latest_.front().correlation == call.correlation) own.swap(latest_);
  // Some profilers give their operators one pid and the calls another.
  if (callers_.empty() && hosts_.size() == 1) {
    hosts_[0].pid = texts_.intern(record.pid);
    host_of_pid_.emplace(texts_[hosts_[0].pid], 0);
  }
  const Index index = host(record.pid);
  Host& caller = hosts_[index];
  if (!std::exchange(caller.makes_calls, true)) callers_.push_back(index);
  if (std::exchange(latest_caller_, index) != index) ++changes_of_caller_;
  if (caller.first_calls.size() < most_compared_calls) caller.first_calls.emplace(call.correlation, call.time.start);
  if (!own.empty()) latest_.swap(own);
  settle_latest(index);
  pass_on(record.record, index);
}

void PytorchProcesses::settle_latest(Index host) {
  for (Held& held : latest_) {
    const bool is_sure = callers_.size() == 1 && host == callers_[0] && !work_comes_first_ &&
                         label_of(texts_[held.pid]) == label_of(texts_[hosts_[host].pid]);
    held.host = host;
    if (!is_sure) held.record.name = texts_[texts_.intern(held.record.name)];
    is_sure ? pass_on(held.record, host) : held_.push_back(held);
  }
  latest_.clear();
}

void PytorchProcesses::pass_on(Record record, Index host) {
  record.process = host == none ? 0 : host;
  if (const auto* op = std::get_if<OpRecord>(&record.body); op != nullptr && host != none) {
    hosts_[host].lowest_device = std::min(hosts_[host].lowest_device, op->device);
  }
  sink_.add(record);
}

// Empty unless that part of the pid tells the callers apart, and all device work has one of theirs.
PytorchProcesses::Owners PytorchProcesses::owners_by_pid(std::string_view (*part)(std::string_view)) const {
  std::map<std::string_view, Index> callers;
  for (const Index caller : callers_) {
    if (!callers.emplace(part(texts_[hosts_[caller].pid]), caller).second) return {};
  }
  Owners owners;
  for (const Held& held : held_) {
    const auto caller = callers.find(part(texts_[held.pid]));
    if (caller == callers.end()) return {};
    owners.emplace(Lane{held.device, held.pid}, caller->second);
  }
  return owners;
}

bool PytorchProcesses::traces_follow_one_another() const {
  if (work_comes_first_ || changes_of_caller_ != callers_.size()) return false;
  std::set<Index> with_work;
  for (const Held& held : held_) with_work.insert(held.host);
  return std::ranges::all_of(
      callers_, [&](Index caller) { return hosts_[caller].lowest_device != none || with_work.contains(caller); });
}

// Ranks of one program use the same ids at about the same times. Launchers give rising pids to rising GPUs, so that
// order decides between them.
PytorchProcesses::Owners PytorchProcesses::owners_by_ids() const {
  std::map<Lane, std::vector<const Held*>> lanes;
  for (const Held& held : held_) {
    std::vector<const Held*>& ops = lanes[{held.device, held.pid}];
    if (ops.size() < most_compared_ops && std::holds_alternative<OpRecord>(held.record.body)) ops.push_back(&held);
  }
  std::vector<Index> callers = callers_;
  std::ranges::sort(callers, {}, [&](Index caller) {
    return std::pair(texts_[hosts_[caller].pid].size(), texts_[hosts_[caller].pid]);
  });
  Owners owners;
  std::vector<int> lanes_owned(hosts_.size());
  for (const auto& lane : lanes) {
    const Index owner = std::ranges::max(callers, {}, [&](Index caller) {
      const std::map<std::uint64_t, Nanoseconds>& calls = hosts_[caller].first_calls;
      const auto launched = std::ranges::count_if(lane.second, [&](const Held* op) {
        const auto call = calls.find(op->correlation);
        return call != calls.end() && call->second <= std::get<OpRecord>(op->record.body).time.start + longest_lead;
      });
      return std::pair(launched, -lanes_owned[caller]);
    });
    owners[lane.first] = owner;
    if (!lane.second.empty()) ++lanes_owned[owner];
  }
  return owners;
}

// The ranks are the numbers in the labels, or else go by the GPUs, or else by the order in the file.
void PytorchProcesses::state_ranks(std::optional<RankRecord> place, std::string_view (*label)(std::string_view)) {
  const auto by_distinct = [&](const auto& number_of) {
    std::map<std::uint32_t, Index> callers;
    for (const Index caller : callers_) callers.emplace(number_of(hosts_[caller]), caller);
    if (callers.size() < callers_.size() || callers.contains(none)) callers.clear();
    return callers;
  };
  auto ranks = by_distinct([&](const Host& host) { return only_number_in(label(texts_[host.pid])); });
  if (ranks.empty() || (place && ranks.rbegin()->first >= place->size)) {
    if (!place || place->size < callers_.size()) return;
    std::vector<Index> order;
    for (const auto& [device, caller] : by_distinct([](const Host& host) { return host.lowest_device; })) {
      order.push_back(caller);
    }
    ranks.clear();
    std::uint32_t rank = place->rank + callers_.size() <= place->size ? place->rank : 0;
    for (const Index caller : order.empty() ? callers_ : order) ranks[rank++] = caller;
  }
  const std::uint32_t size = place ? place->size : ranks.rbegin()->first + 1;
  for (const auto& [rank, caller] : ranks) sink_.add({.process = caller, .body = RankRecord{rank, size}});
}

void PytorchProcesses::finish(const SessionRecord& session, std::optional<RankRecord> place) {
  settle_latest(latest_host_);
  const Index first = callers_.empty() ? (hosts_.empty() ? none : 0) : callers_[0];
  if (callers_.size() <= 1) {
    for (const Held& held : held_) pass_on(held.record, first);
    if (place) pass_on({.body = *place}, first);
  } else {
    Owners owners = owners_by_pid(whole_pid);
    const bool pids_are_labels = !owners.empty();
    if (owners.empty()) owners = owners_by_pid(label_of);
    if (owners.empty() && !traces_follow_one_another()) owners = owners_by_ids();
    for (; !held_.empty(); held_.pop_front()) {
      const Held& held = held_.front();
      pass_on(held.record, owners.empty() ? held.host : owners[{held.device, held.pid}]);
    }
    state_ranks(place, pids_are_labels && place ? whole_pid : label_of);
  }
  for (Index host = 0; host < std::max<std::size_t>(hosts_.size(), 1); ++host) {
    sink_.add({.process = host, .body = session});
  }
}

}  // namespace linkcast::traces
