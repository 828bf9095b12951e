#include "traces/one_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "traces/many_files.hpp"
#include "traces/trace_builder.hpp"

namespace linkcast::traces {
namespace {

// September 2001. Earlier times count from the start of a profile or of a host, and do not say when a run took place.
constexpr Nanoseconds earliest_date{1'000'000'000'000'000'000};

struct ProcessOutline {
  Interval time = empty_hull;  // of its calls and ops
  Interval work = empty_hull;  // of its ops
  Nanoseconds clock_base{};
  std::size_t ops = 0;
  std::uint32_t device = none;                                       // the lowest
  std::uint64_t thread = std::numeric_limits<std::uint64_t>::max();  // the lowest that makes calls
  RankRecord place{none, 0};                                         // in the whole job
};

struct FileOutline {
  std::string path;
  Profiler profiler = Profiler::unknown;
  Interval time = empty_hull;
  std::vector<ProcessOutline> processes;  // those with ops
  bool is_left_out = false;
};
using FileOutlines = std::vector<FileOutline*>;

class Outliner final : public RecordSink {
 public:
  Outliner(const std::string& path, RecordSink* sink) : sink_(sink), file_{path} {}

  FileOutline finish() && {
    next_file();
    return std::move(file_);
  }

  void add(const Record& record) override {
    if (sink_ != nullptr) sink_->add(record);
    ProcessOutline& process = processes_[record.process];
    if (const auto* call = std::get_if<CallRecord>(&record.body); call != nullptr && TraceBuilder::is_usable(*call)) {
      process.time = hull(process.time, call->time);
      process.thread = std::min(process.thread, call->thread);
    } else if (const auto* op = std::get_if<OpRecord>(&record.body); op != nullptr && TraceBuilder::is_usable(*op)) {
      process.work = hull(process.work, op->time);
      process.device = std::min(process.device, op->device);
      ++process.ops;
    } else if (const auto* place = std::get_if<RankRecord>(&record.body); place != nullptr && record.name.empty()) {
      process.place = *place;
    } else if (const auto* session = std::get_if<SessionRecord>(&record.body)) {
      file_.profiler = session->profiler;
      process.clock_base = std::clamp(session->clock_base, Nanoseconds(0), latest_time / 2);
    }
  }

  void next_file() override {
    if (sink_ != nullptr) sink_->next_file();
    for (auto& [id, process] : std::exchange(processes_, {})) {
      if (process.ops == 0) continue;
      // The host's clock is the one that files share.
      if (process.time == empty_hull) process.time = process.work;
      const bool work_follows = process.work.start <= process.time.end && process.work.end >= process.time.start;
      if (work_follows) process.time.end = std::max(process.time.end, process.work.end);
      for (Interval* time : {&process.time, &process.work}) {
        *time = {time->start + process.clock_base, time->end + process.clock_base};
      }
      file_.time = hull(file_.time, process.time);
      file_.processes.push_back(process);
    }
  }

 private:
  RecordSink* sink_;
  FileOutline file_;
  std::map<std::uint32_t, ProcessOutline> processes_;
};

// The position of the first that starts after all earlier ones have ended; 0 if there is no such gap.
template <class Item, class Time>
std::size_t first_after_gap(std::vector<Item>& items, Time time_of) {
  std::ranges::stable_sort(items, {}, [&](const Item& item) { return time_of(item).start; });
  Nanoseconds end = Nanoseconds::min();
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (at > 0 && time_of(items[at]).start > end) return at;
    end = std::max(end, time_of(items[at]).end);
  }
  return 0;
}

// A merged file beside its ranks, a converted one beside its source, or a packed one beside the plain one.
void leave_out_repeats(FileOutlines files) {
  const bool all_state_ranks = std::ranges::all_of(files, [](const FileOutline* file) {
    return std::ranges::all_of(file->processes, [](const ProcessOutline& process) { return process.place.size > 0; });
  });
  using Mark = std::tuple<std::size_t, Nanoseconds, Nanoseconds, std::uint32_t, std::uint64_t>;
  const auto mark_of = [&](const ProcessOutline& process) {
    return Mark{process.ops, process.work.start, process.work.end, process.device,
                all_state_ranks ? process.place.rank : process.thread};
  };
  // A rank's own file says more than its part of a merged one, so those are preferred if they are all there.
  std::set<Mark> alone;
  for (const FileOutline* file : files) {
    if (file->processes.size() == 1) alone.insert(mark_of(file->processes[0]));
  }
  std::ranges::stable_sort(files, std::greater(), [&](const FileOutline* file) {
    const auto is_alone = [&](const ProcessOutline& process) { return alone.contains(mark_of(process)); };
    return file->processes.size() > 1 && std::ranges::all_of(file->processes, is_alone) ? 0 : file->processes.size();
  });
  std::map<Mark, const FileOutline*> kept;
  for (FileOutline* file : files) {
    const auto is_kept = [&](const ProcessOutline& process) { return kept.contains(mark_of(process)); };
    file->is_left_out = std::ranges::all_of(file->processes, is_kept);
    if (file->is_left_out) continue;
    if (const auto both = std::ranges::find_if(file->processes, is_kept); both != file->processes.end()) {
      throw TraceError(fmt::format("{} and {} hold some of the same processes; give only one of them",
                                   kept[mark_of(*both)]->path, file->path));
    }
    for (const ProcessOutline& process : file->processes) kept.emplace(mark_of(process), file);
  }
}

// A profiler with a schedule writes a file for each cycle of each process. This keeps the last cycle that all have.
void leave_out_other_cycles(const FileOutlines& files) {
  std::map<std::vector<std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>>, FileOutlines> by_processes;
  for (FileOutline* file : files) {
    // A capture has one window, and only its threads tell that a process is the same.
    if (file->profiler == Profiler::linkcast || file->processes[0].thread == ProcessOutline().thread) continue;
    std::vector<std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>> key;
    for (const ProcessOutline& process : file->processes)
      key.emplace_back(process.place.rank, process.device, process.thread);
    std::ranges::sort(key);
    by_processes[key].push_back(file);
  }
  const FileOutlines* fewest = nullptr;
  for (auto& [key, cycles] : by_processes) {
    std::ranges::stable_sort(cycles, {}, [](const FileOutline* file) { return file->time.start; });
    const auto overlap = [](const FileOutline* one, const FileOutline* next) {
      return next->time.start < one->time.end;
    };
    if (std::ranges::adjacent_find(cycles, overlap) != cycles.end()) return;
    if (fewest == nullptr || cycles.size() < fewest->size()) fewest = &cycles;
  }
  for (auto& [key, cycles] : by_processes) {
    const auto distance = [&](const FileOutline* file) { return abs(file->time.start - fewest->back()->time.start); };
    // Equal counts need no common clock.
    const FileOutline* chosen =
        cycles.size() == fewest->size() ? cycles.back() : std::ranges::min(cycles, {}, distance);
    for (FileOutline* file : cycles) file->is_left_out = file != chosen;
  }
}

std::string separate_runs(const FileOutline& one, const FileOutline& other, std::string_view evidence) {
  return fmt::format("{} and {} {}, so they are separate runs; give the files of one run", one.path, other.path,
                     evidence);
}

void check_ranks_differ(const FileOutlines& files) {
  std::map<std::uint32_t, const FileOutline*> by_rank;
  std::uint32_t size = 0;
  for (const FileOutline* file : files) {
    for (const ProcessOutline& process : file->processes) {
      if (process.place.size <= 1) continue;
      if (size != 0 && size != process.place.size && by_rank.begin()->second != file) {
        throw TraceError(separate_runs(*by_rank.begin()->second, *file,
                                       fmt::format("are of jobs of {} and {} ranks", size, process.place.size)));
      }
      size = process.place.size;
      const FileOutline* first = by_rank.try_emplace(process.place.rank, file).first->second;
      if (first != file) {
        throw TraceError(separate_runs(*first, *file, fmt::format("are both of rank {}", process.place.rank)));
      }
    }
  }
}

std::string find_doubt(FileOutlines files) {
  if (const std::size_t later = first_after_gap(files, [](const FileOutline* file) { return file->time; })) {
    return separate_runs(*files[later - 1], *files[later], "do not overlap in time");
  }
  std::map<std::uint32_t, const FileOutline*> undated;  // by device
  for (const FileOutline* file : files) {
    for (const ProcessOutline& process : file->processes) {
      if (process.time.start >= earliest_date || process.place.size > 0) continue;
      const FileOutline* first = undated.try_emplace(process.device, file).first->second;
      if (first == file) continue;
      return fmt::format(
          "{} and {} use the same GPU and do not say when, so they may be separate runs; give one at a time",
          first->path, file->path);
    }
  }
  return "";
}

}  // namespace

void RunFiles::settle_doubt(const Trace& trace) const {
  if (doubt.empty()) return;
  std::map<std::uint32_t, Interval> exchanging;  // by process
  for (const Op& op : trace.ops) {
    if (!op.is_nccl) continue;
    Interval& time = exchanging.try_emplace(trace.streams[op.stream].process, op.time).first->second;
    time = hull(time, op.time);
  }
  std::vector<Interval> times;
  for (const auto& [process, time] : exchanging) times.push_back(time);
  if (times.size() < files_with_work || first_after_gap(times, std::identity()) != 0) throw TraceError(doubt);
}

RunFiles find_one_run(const std::vector<std::string>& files, RecordSink* sink) {
  std::vector<FileOutline> outlines;
  std::optional<Outliner> outliner;
  read_in_order(
      files, [&](std::size_t file) -> RecordSink& { return outliner.emplace(files[file], sink); },
      [&](std::size_t /*file*/) { outlines.push_back(std::move(*outliner).finish()); });
  const auto remaining = [&] {
    FileOutlines with_work;
    for (FileOutline& file : outlines) {
      if (!file.is_left_out && !file.processes.empty()) with_work.push_back(&file);
    }
    return with_work;
  };
  leave_out_repeats(remaining());
  leave_out_other_cycles(remaining());
  check_ranks_differ(remaining());

  RunFiles run{.doubt = find_doubt(remaining()), .files_with_work = remaining().size()};
  // Nothing tells which cycle a file without device work is of.
  const bool has_choice = std::ranges::any_of(outlines, &FileOutline::is_left_out);
  for (const FileOutline& file : outlines) {
    (file.is_left_out || (has_choice && file.processes.empty()) ? run.left_out : run.files).push_back(file.path);
  }
  return run;
}

}  // namespace linkcast::traces
