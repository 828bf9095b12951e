#include <map>
#include <vector>

#include "traces/call_kind.hpp"
#include "traces/importers/nsight_export.hpp"
#include "traces/warnings.hpp"

namespace linkcast::traces {
namespace {

using namespace std::chrono_literals;
using Column = NsightExport::Column;
using Scoped = NsightExport::Scoped;

constexpr std::int64_t backtrace_class = 67;    // of a row that repeats a call, to give its call stack
constexpr std::int64_t not_ready_status = 600;  // cudaErrorNotReady and CUDA_ERROR_NOT_READY

// Blocking and waking a thread takes longer. Quicker calls are most of the table: free locks and buffered reads.
constexpr Nanoseconds shortest_block = 10us;

// "cudaMemcpy_v3020" names the CUDA release that introduced the function. The driver's "_v2" is part of the name.
std::string_view without_release(std::string_view function) {
  const std::size_t digits = function.size() - (function.find_last_not_of("0123456789") + 1);
  const std::string_view rest = function.substr(0, function.size() - digits);
  return digits >= 4 && rest.ends_with("_v") ? rest.substr(0, rest.size() - 2) : function;
}

// Agrees with the capture's classify_system_call on the system calls behind these functions.
ThreadState classify_library_call(std::string_view function) {
  constexpr std::string_view waiting[] = {"pthread_cond_wait",
                                          "pthread_cond_timedwait",
                                          "pthread_cond_clockwait",
                                          "pthread_mutex_lock",
                                          "pthread_mutex_timedlock",
                                          "pthread_mutex_clocklock",
                                          "pthread_rwlock_rdlock",
                                          "pthread_rwlock_wrlock",
                                          "pthread_rwlock_timedrdlock",
                                          "pthread_rwlock_timedwrlock",
                                          "pthread_spin_lock",
                                          "pthread_barrier_wait",
                                          "pthread_join",
                                          "pthread_timedjoin_np",
                                          "sem_wait",
                                          "sem_timedwait",
                                          "sem_clockwait",
                                          "futex",
                                          "poll",
                                          "ppoll",
                                          "select",
                                          "pselect",
                                          "epoll_wait",
                                          "epoll_pwait",
                                          "recv",
                                          "recvfrom",
                                          "recvmsg"};
  constexpr std::string_view sleeping[] = {
      "sleep",  "usleep",  "nanosleep", "clock_nanosleep", "read",     "readv", "pread",  "preadv", "fread",
      "fgets",  "fgetc",   "getc",      "getline",         "getdelim", "write", "writev", "pwrite", "pwritev",
      "fwrite", "fflush",  "fsync",     "fdatasync",       "msync",    "open",  "openat", "fopen",  "fclose",
      "wait",   "waitpid", "system"};
  for (const std::string_view variant : {"64", "_unlocked"}) {
    if (function.ends_with(variant)) function.remove_suffix(variant.size());
  }
  if (std::ranges::find(waiting, function) != std::end(waiting)) return ThreadState::waiting;
  return std::ranges::find(sleeping, function) != std::end(sleeping) ? ThreadState::sleeping : ThreadState::running;
}

// The columns that name an event. An event is recorded many times, and newer exports tell which time is meant.
class EventColumns {
 public:
  explicit EventColumns(SqliteTable& table) : event_(table.column("eventId")), record_(table.column("eventSyncId")) {}

  // 0 if the row names none.
  std::uint64_t key() const {
    const auto event = NsightExport::id(event_);
    return event ? (std::uint64_t{*event} + 1) << 32 | NsightExport::id(record_).value_or(0) : 0;
  }

 private:
  Column event_, record_;
};

class HostReader {
 public:
  explicit HostReader(NsightExport& source) : source_(source) {}

  void read() {
    read_calls();
    read_syncs(read_event_records());
    read_ranges();
    read_blocking_calls();
    read_profiler_overhead();
    read_cupti_overhead();
  }

 private:
  struct NamedCall {
    std::string_view name;
    CallRecord call;
  };

  void read_calls() {
    SqliteTable rows = source_.table("CUPTI_ACTIVITY_KIND_RUNTIME");
    const Column start = rows.column("start"), end = rows.column("end"), global_id = rows.column("globalTid");
    const Column name = rows.column("nameId"), correlation = rows.column("correlationId");
    const Column status = rows.column("returnValue"), event_class = rows.column("eventClass");
    std::map<Scoped, NamedCall> repeats;
    while (rows.next()) {
      const auto [process, thread] = source_.thread(global_id);
      const NamedCall row{without_release(source_.string(name)),
                          {.thread = thread,
                           .time = source_.interval(start, end),
                           .correlation = NsightExport::correlation(correlation),
                           .not_ready = status.integer() == not_ready_status}};
      if (event_class.integer() == backtrace_class) {
        repeats.emplace(Scoped{process, row.call.correlation}, row);
      } else {
        add_call(process, row);
      }
    }
    if (!repeats.empty()) add_unrepeated_calls(std::move(repeats));
  }

  // A row with a call stack stands for its call if that has no other row.
  void add_unrepeated_calls(std::map<Scoped, NamedCall> repeats) {
    SqliteTable rows = source_.table("CUPTI_ACTIVITY_KIND_RUNTIME");
    const Column global_id = rows.column("globalTid"), correlation = rows.column("correlationId");
    const Column event_class = rows.column("eventClass");
    while (rows.next()) {
      if (event_class.integer() == backtrace_class) continue;
      repeats.erase({source_.process(global_id), NsightExport::correlation(correlation)});
    }
    for (const auto& [id, row] : repeats) add_call(id.first, row);
  }

  CallKind kind_of(std::string_view function) {
    const auto [known, is_new] = kinds_.try_emplace(function);
    return is_new ? known->second = classify_call(function) : known->second;
  }

  void add_call(std::uint32_t process, const NamedCall& row) {
    if (!row.name.empty() && row.call.thread == 0) source_.warn(warning::incomplete_records);
    if (row.name == "cudaMallocManaged" || row.name == "cuMemAllocManaged") source_.warn(warning::host_memory_mapped);
    if (kind_of(row.name) == CallKind::device_sync) device_syncs_.emplace_back(process, row.call.correlation);
    source_.note_caller({process, row.call.thread});
    source_.add(process, row.name, row.call);
  }

  // Returns the events that were recorded, sorted.
  std::vector<Scoped> read_event_records() {
    SqliteTable rows = source_.table("CUPTI_ACTIVITY_KIND_CUDA_EVENT");
    const Column global_id = rows.column("globalPid"), correlation = rows.column("correlationId");
    const Column context = rows.column("contextId"), stream = rows.column("streamId");
    const EventColumns event(rows);
    std::vector<Scoped> recorded;
    while (rows.next()) {
      const SyncRecord record{.correlation = NsightExport::correlation(correlation),
                              .stream = stream_key(context, stream),
                              .event = event.key()};
      if (record.correlation == 0 || !record.stream) continue;
      recorded.emplace_back(source_.process(global_id), record.event);
      source_.add(recorded.back().first, "", record);
    }
    std::ranges::sort(recorded);
    return recorded;
  }

  // The call's name says what a row is. Its syncType does not: the codes differ between releases, and a query has the
  // code of a sync.
  void read_syncs(const std::vector<Scoped>& recorded) {
    SqliteTable rows = source_.table("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION");
    const Column global_id = rows.column("globalPid"), correlation = rows.column("correlationId");
    const Column context = rows.column("contextId"), stream = rows.column("streamId");
    const EventColumns event(rows);
    std::ranges::sort(device_syncs_);
    while (rows.next()) {
      const std::uint32_t process = source_.process(global_id);
      SyncRecord sync{.correlation = NsightExport::correlation(correlation), .stream = stream_key(context, stream)};
      if (NsightExport::id(context) && std::ranges::binary_search(device_syncs_, Scoped{process, sync.correlation})) {
        sync.stream = StreamKey{*NsightExport::id(context)};
      }
      // Most exports leave the records out. To name the event then would say that the wait is for nothing.
      if (std::ranges::binary_search(recorded, Scoped{process, event.key()})) sync.event = event.key();
      if (sync.stream || sync.event != 0) source_.add(process, "", sync);
    }
  }

  static std::optional<StreamKey> stream_key(const Column& context, const Column& stream) {
    const auto id = NsightExport::id(stream);
    return id ? std::optional(StreamKey{NsightExport::id(context).value_or(0), *id}) : std::nullopt;
  }

  void read_ranges() {
    // Push, start, push with pop and start with end; then the same four as imported from an .nvtxt file.
    constexpr std::int64_t range_types[] = {35, 37, 59, 60, 66, 68, 70, 71};
    SqliteTable rows = source_.table("NVTX_EVENTS");
    const Column start = rows.column("start"), end = rows.column("end"), global_id = rows.column("globalTid");
    const Column type = rows.column("eventType"), text = rows.column("text"), text_id = rows.column("textId");
    while (rows.next()) {
      const bool closed = end.integer().has_value();
      const auto code = type.integer();
      if (code ? std::ranges::count(range_types, *code) == 0 : !closed) continue;
      const auto [process, thread] = source_.thread(global_id);
      std::string_view name = source_.text(text);
      if (name.empty()) name = source_.string(text_id);
      if (closed) {
        source_.add(process, name, RangeRecord{RangeKind::annotation, thread, source_.interval(start, end)});
      } else {
        source_.add(process, name, RangeMarkRecord{.opens = true, .thread = thread, .time = source_.instant(start)});
      }
    }
  }

  void read_blocking_calls() {
    SqliteTable rows = source_.table("OSRT_API");
    const Column start = rows.column("start"), end = rows.column("end"), global_id = rows.column("globalTid");
    const Column name = rows.column("nameId");
    while (rows.next()) {
      const auto [process, thread] = source_.thread(global_id);
      if (!source_.is_caller({process, thread})) continue;
      const Interval time = source_.interval(start, end);
      if (time != Interval{} && time.length() >= 0ns && time.length() < shortest_block) continue;
      const ThreadState state = classify_library_call(source_.string(name));
      if (state != ThreadState::running) source_.add(process, "", BlockedRecord{thread, time, state});
    }
  }

  // What the profiler does on a thread of its own holds nobody up. Older exports give CUPTI's work no thread, and of
  // that only the flushing of buffers is done on the side.
  void read_profiler_overhead() {
    SqliteTable rows = source_.table("PROFILER_OVERHEAD");
    const Column start = rows.column("start"), end = rows.column("end"), global_id = rows.column("globalTid");
    const Column name_id = rows.column("nameId");
    while (rows.next()) {
      const auto [process, thread] = source_.thread(global_id);
      const std::string_view name = source_.string(name_id);
      if (thread == 0 ? name.ends_with("Buffer flush") : !source_.is_caller({process, thread})) continue;
      source_.add(process, name, RangeRecord{RangeKind::profiler_stall, thread, source_.interval(start, end)});
    }
  }

  // The other kinds, compiling and loading code, happen without a profiler too.
  void read_cupti_overhead() {
    constexpr std::int64_t buffer_flush = 3, instrumentation = 4, resource = 5, command_buffer_full = 8;
    SqliteTable rows = source_.table("CUPTI_ACTIVITY_KIND_OVERHEAD");
    const Column start = rows.column("start"), end = rows.column("end"), global_id = rows.column("globalTid");
    const Column name = rows.column("nameId"), type = rows.column("overheadType");
    while (rows.next()) {
      const auto [process, thread] = source_.thread(global_id);
      const std::int64_t code = type.integer().value_or(0);
      const bool stalls = code == buffer_flush || code == instrumentation || code == resource;
      if (code != command_buffer_full && !(stalls && source_.is_caller({process, thread}))) continue;
      const RangeKind kind = stalls ? RangeKind::profiler_stall : RangeKind::queue_full;
      source_.add(process, source_.string(name), RangeRecord{kind, thread, source_.interval(start, end)});
    }
  }

  NsightExport& source_;
  std::unordered_map<std::string_view, CallKind> kinds_;  // the names live in `source_`
  std::vector<Scoped> device_syncs_;                      // by correlation
};

}  // namespace

void read_nsight_host(NsightExport& source) { HostReader(source).read(); }

}  // namespace linkcast::traces
