#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "models/base/collective_operation.hpp"
#include "models/base/errors.hpp"
#include "models/base/time.hpp"

// What a profiler observed, one record at a time and in no particular order. The capture library, the trace reader
// and every importer produce records; the trace writer stores them and TraceBuilder links them.

namespace linkcast::traces {

// No record may end after this, in the year 2116, so that the sum of two times cannot overflow.
inline constexpr Nanoseconds latest_time{std::int64_t{1} << 62};

// A trace that cannot be used. The message names the file, the place and the remedy.
struct TraceError : InputError {
  using InputError::InputError;
};

// The values of these enums are those of trace.proto.
enum class OpKind : std::uint8_t { kernel, copy, memset };
enum class CopyKind : std::uint8_t { other, h2d, d2h, d2d, peer, h2h };
// `storage` is no memory: GPUDirect Storage moved the data straight between a file and the GPU.
enum class HostMemory : std::uint8_t { unknown, pinned, pageable, managed, storage };
// What a stream does with a value in memory or in an external semaphore: write it, or wait until it passes a test.
enum class ValueOp : std::uint8_t { none, write, at_least, equal, bitwise_and, bitwise_nor };
// Why the driver moved pages of managed memory.
enum class Migration : std::uint8_t { none, unknown, prefetch, page_fault, speculative, eviction, access_counters };
enum class StreamKind : std::uint8_t { unknown, legacy, blocking, non_blocking };
enum class RangeKind : std::uint8_t { annotation, profiler_stall, queue_full };
enum class ThreadState : std::uint8_t {
  unknown,
  running,
  sleeping,  // or in another system call whose length does not depend on when it starts, such as reading a file
  waiting,   // for another thread or process
};
// What a thread waited on.
enum class WaitOn : std::uint8_t {
  unknown,
  condition,  // a condition variable, futex or barrier: a wake-up that finds nobody waiting is lost
  semaphore,  // Python's locks too
  stream,     // a pipe or a socket
  event,      // an eventfd, or a connection to accept
  poll,       // any of several descriptors
  start,      // the thread's own creation
  exit,       // of another thread or process
  gil,        // Python's interpreter lock
  timer,
  file,
};
enum class WaitEnd : std::uint8_t { woken, timed_out, unfinished };
enum class Profiler : std::uint8_t { unknown, linkcast, pytorch, nsight_systems, xplane };
// What a profiler logs on the host besides CUDA calls. Only their number matters, for what logging them cost.
enum class HostEvent : std::uint8_t { operator_call, operator_with_shapes, python_call, memory };
inline constexpr std::size_t host_event_kinds = 4;
enum class OperatorRole : std::uint8_t {
  work,
  gradient,   // at its end a parameter's gradient is complete. Its bytes are the gradient's, or 0 if unknown.
  optimizer,  // a step of an optimizer; it has no bytes
};

inline std::string_view to_string(HostMemory memory) {
  constexpr std::array<std::string_view, 5> names{"unknown", "pinned", "pageable", "managed", "storage"};
  return names[static_cast<std::size_t>(memory)];
}

// Stream ids are unique only within a context.
struct StreamKey {
  std::uint32_t context = 0;
  std::uint32_t id = 0;

  bool operator==(const StreamKey&) const = default;
};

struct KernelShape {
  std::uint64_t blocks = 0;
  std::uint32_t shared_bytes_per_block = 0;
  std::uint16_t threads_per_block = 0;
  std::uint16_t registers_per_thread = 0;
};

// A CUDA call, named by its function.
struct CallRecord {
  std::uint64_t thread = 0;
  Interval time;
  std::uint64_t correlation = 0;    // shared with the device work it launched; 0 if unknown
  std::optional<StreamKey> stream;  // of a record, a wait or a sync; a device sync gives its context alone
  std::uint64_t event = 0;          // identifies the event while it lives; 0 if unknown
  bool not_ready = false;           // a query that found the work unfinished
  Nanoseconds blocked_before{};  // how long the thread was off its CPU since its previous call, if the profiler knows
  std::optional<std::uint32_t> page_faults;  // that the thread took in a large copy, if they were counted
  ValueOp value_op = ValueOp::none;          // with one, `event` is the value's address or the semaphore
  std::uint64_t value = 0;
};

// The stream and event of a record, wait or sync, from profilers that report them apart from the call.
struct SyncRecord {
  std::uint64_t correlation = 0;
  std::optional<StreamKey> stream;
  std::optional<StreamKey> event_stream;
  std::uint64_t event_record_correlation = 0;
  std::uint64_t event = 0;  // as in CallRecord
};

// A kernel, copy or memset, named by the kernel.
struct OpRecord {
  OpKind kind = OpKind::kernel;
  CopyKind copy = CopyKind::other;
  HostMemory memory = HostMemory::unknown;
  std::uint32_t device = 0;
  std::uint32_t peer_device = 0;  // where a peer copy goes
  StreamKey stream;
  Interval time;
  std::uint64_t correlation = 0;
  std::uint64_t bytes = 0;
  KernelShape shape;
  std::uint64_t graph_node = 0;           // if a CUDA graph ran it
  Migration migration = Migration::none;  // a migration is a copy that needs no call, and its stream means nothing
  std::uint32_t batched_copies = 0;       // how many copies of a batch the record holds; 0 for any other op
};

struct RangeRecord {
  RangeKind kind = RangeKind::annotation;
  std::uint64_t thread = 0;
  Interval time;
};

// One end of a range, written as it happens so that a killed program keeps its open ranges.
// An end closes the latest open range of the same `scope`.
struct RangeMarkRecord {
  bool opens = false;
  std::uint64_t thread = 0;
  std::uint64_t scope = 0;
  Nanoseconds time{};
};

struct StreamRecord {
  StreamKey stream;
  StreamKind kind = StreamKind::unknown;
  std::int32_t priority = 0;  // lower runs first
  // If the stream's context is a green one: the context that it is part of, and its share of the GPU. Otherwise 0.
  std::uint32_t parent_context = 0;
  std::uint32_t multiprocessors = 0;
};

// Named by the GPU's model. Limits are per multiprocessor; 0 if unknown.
struct GpuRecord {
  std::uint32_t device = 0;
  std::uint32_t multiprocessors = 0;
  std::uint32_t max_threads = 0;
  std::uint32_t max_registers = 0;
  std::uint32_t max_shared_bytes = 0;
  std::uint64_t identity = 0;  // from its UUID, so the same in processes that number their GPUs differently
};

// Something was lost or guessed `count` times; named by the warning.
struct WarningRecord {
  std::uint64_t count = 1;
};

// How the recording was made; named by the range that it was restricted to, if any.
struct SessionRecord {
  Profiler profiler = Profiler::unknown;
  std::uint32_t copy_repeats = 1;    // above 1, the link was slowed by issuing copies that many times
  std::optional<Interval> window;    // the part of the run that was asked for
  Nanoseconds clock_base{};          // to add to every time of this record's process; importers may learn it late
  bool records_host = false;         // the waits and large memcpy calls of every thread were recorded
  bool records_all_order = false;    // so were waits on values and semaphores, and the events of contexts and processes
  std::uint64_t peak_gpu_bytes = 0;  // the most that the program had allocated on one GPU; 0 if unknown
};

// Marks a copy call, or a copy node of a CUDA graph, that `validate` can slow by repeating it, and says how often it
// was issued.
struct RepeatRecord {
  std::uint64_t correlation = 0;
  std::uint32_t repeats = 1;
  std::uint64_t graph_node = 0;
  std::uint64_t repeated_node = 0;  // the program's own node, which `graph_node` is or repeats
};

// A node of a CUDA graph exists, and may follow another node, or be the copy of one that an executable graph runs.
struct GraphNodeRecord {
  std::uint64_t node = 0;
  std::uint64_t follows = 0;
  std::uint64_t copy_of = 0;
};

// What a thread that makes CUDA calls was doing at one moment.
struct ThreadSampleRecord {
  std::uint64_t thread = 0;
  Nanoseconds time{};
  ThreadState state = ThreadState::unknown;
};

// A thread was inside a call of the operating system that can block.
struct BlockedRecord {
  std::uint64_t thread = 0;
  Interval time;
  ThreadState state = ThreadState::unknown;
};

// Any thread of the program, found at work between two looks from outside that found it waiting.
struct BurstRecord {
  std::uint64_t thread = 0;
  Interval time;          // those two looks
  Nanoseconds noticed{};  // from the first of them to the next look, by which it had begun
  Nanoseconds work{};     // on a CPU, in line for one, asleep or reading a file
  Nanoseconds asleep{};   // the last two alone
};

// A read or a poll that finds its data ready returns sooner than this, also where system calls are emulated.
inline constexpr Nanoseconds shortest_blocking_call = std::chrono::microseconds(50);

// A call that can block until another thread acts on the same `object`. It may have returned at once.
struct WaitRecord {
  std::uint64_t thread = 0;
  Interval time;
  std::uint64_t object = 0;  // the same in every process of a capture; 0 if unknown
  std::uint32_t bytes = 0;   // read from a stream
  std::uint32_t left = 0;    // after the call: the stream's unread bytes, or the semaphore's value
  WaitOn on = WaitOn::unknown;
  WaitEnd end = WaitEnd::woken;
};

// A call that can end a wait on `object`: a signal, a post, a write, or a thread's creation or exit.
struct WakeRecord {
  std::uint64_t thread = 0;
  Interval time;  // only a write has a length
  std::uint64_t object = 0;
  std::uint32_t count = 1;  // the bytes written, or the most waits that it can end
  bool unlocks = false;     // a post by the thread that last took the semaphore
};

// Copies shorter than this take some 20 us, and their addresses are not recorded.
inline constexpr std::size_t smallest_host_copy = std::size_t{256} << 10;

// The addresses of a memcpy by `thread` or, with a `correlation`, of that CUDA copy call. Without one, an address of 0
// is a file: cuFileRead or cuFileWrite moved the bytes between it and the GPU.
struct MemoryCopyRecord {
  std::uint64_t thread = 0;
  Interval time;
  std::uint64_t to = 0;
  std::uint64_t from = 0;
  std::uint64_t bytes = 0;
  std::uint64_t correlation = 0;
};

// The driver pinned host memory or, with no `bytes`, released what it had pinned at `address`.
struct PinRecord {
  Nanoseconds time{};
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool managed = false;  // it allocated or freed managed memory instead
};

// A process exported an event or device memory through CUDA's IPC, or opened what another had exported.
struct SharedRecord {
  Nanoseconds time{};
  std::uint64_t address = 0;  // in this process: of the memory, or the event's handle
  std::uint64_t bytes = 0;    // 1 for an event
  std::uint64_t key = 0;      // the same in both processes; 0 when what was opened at `address` is closed
  bool exports = false;
};

// Some events of one kind that a thread logged in quick succession.
struct HostEventsRecord {
  std::uint64_t thread = 0;
  Nanoseconds time{};  // of the first
  HostEvent kind = HostEvent::operator_call;
  std::uint32_t count = 0;
};

// A framework's operator, with the work that its inputs' shapes give the kernels that `thread` launches during `time`.
struct OperatorRecord {
  std::uint64_t thread = 0;
  Interval time;
  std::uint64_t bytes = 0;       // read and written
  std::uint64_t operations = 0;  // of a matrix product, a convolution or attention; 0 for all others
  std::uint64_t largest_input_bytes = 0;
  std::uint32_t element_bytes = 0;  // of that input
  OperatorRole role = OperatorRole::work;
};

// A call of NCCL, named by its group if that is known. Its kernel has the `correlation`, or else is launched by
// `thread` during `time`, or else is the next one that the thread launches.
struct NcclRecord {
  CollectiveOperation operation = CollectiveOperation::unknown;
  bool per_rank = false;  // `bytes` is one rank's share of the larger buffer, and not all of it
  std::uint64_t thread = 0;
  Interval time;
  std::uint64_t correlation = 0;
  std::uint64_t bytes = 0;
  std::uint32_t group_size = 0;  // 0 if unknown
  std::uint32_t first_rank = 0;
  std::uint32_t rank_stride = 0;  // from each of the group's ranks to the next; 0 if unknown or uneven
  std::int32_t peer = -1;         // of a send or a receive: its position in the group
};

// The process's position in the group that names the record. Without a name, that is the whole job.
struct RankRecord {
  std::uint32_t rank = 0;
  std::uint32_t size = 0;
};

enum class CounterSource : std::uint8_t { unknown, performance_monitor, nvml };
// By Counter, of traces/counters.hpp. All are sums over time: bytes or nanoseconds.
using CounterValues = std::array<float, 12>;

// What a GPU's hardware counters counted during `time`, for all processes together.
struct CountersRecord {
  std::uint64_t gpu = 0;  // its identity or, if its GpuRecord has none, its device number
  Interval time;
  CounterValues values{};
  std::uint16_t measured = 0;  // a bit for each of the values
  CounterSource source = CounterSource::unknown;
};

struct Record {
  using Body =
      std::variant<CallRecord, SyncRecord, OpRecord, RangeRecord, RangeMarkRecord, StreamRecord, GpuRecord,
                   WarningRecord, SessionRecord, RepeatRecord, GraphNodeRecord, ThreadSampleRecord, BlockedRecord,
                   BurstRecord, NcclRecord, RankRecord, WaitRecord, WakeRecord, MemoryCopyRecord, PinRecord,
                   SharedRecord, HostEventsRecord, CountersRecord, OperatorRecord>;

  std::uint32_t process = 0;
  std::string_view name;  // valid during RecordSink::add
  Body body;
};

class RecordSink {
 public:
  virtual ~RecordSink() = default;
  virtual void add(const Record& record) = 0;
  // Records added from here on were recorded into another file.
  virtual void next_file() {}

  void warn(std::string_view name, std::uint64_t count = 1) {
    if (count > 0) add({.name = name, .body = WarningRecord{count}});
  }
};

}  // namespace linkcast::traces
