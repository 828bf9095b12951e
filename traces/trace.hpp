#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "models/base/index.hpp"
#include "traces/call_kind.hpp"
#include "traces/name_table.hpp"
#include "traces/recorder.hpp"
#include "traces/records.hpp"
#include "traces/warnings.hpp"

namespace linkcast::traces {

enum class WaitKind : std::uint8_t {
  lock,    // mutual exclusion: the GIL, or a semaphore released by the thread that took it, such as a threading.Lock
  signal,  // for something that another thread provides, the thread's own start included
  sleep,   // a sleep, a slow read or write of a file, or any wait that timed out
};

// See HostEventsRecord.
struct HostEvents {
  Nanoseconds time{};
  std::uint32_t count = 0;
  HostEvent kind = HostEvent::operator_call;
};

struct Thread {
  // A wait of no length took what another thread had already provided: a message, a count or a lock. The GIL has no
  // waker, nor has a wait that was ended from outside the program or that outlasted the recording.
  struct Wait {
    Interval time;
    WaitKind kind = WaitKind::signal;
    Index waker = none;       // the thread that ended it, in any process
    Nanoseconds signalled{};  // when the waker did so; never after the wait's end
    std::uint32_t object =
        0;  // numbered across the trace, from 1; 0 if unknown. Memory that is reused keeps its number.
    WaitOn on = WaitOn::unknown;
    bool unfinished = false;  // still under way when the window closed or the process ended
  };

  struct Sample {
    Nanoseconds time{};
    ThreadState state = ThreadState::unknown;
    Nanoseconds weight{1};  // how long it lasted, if the profiler says; periodic samples all count alike
  };

  // See BurstRecord.
  struct Burst {
    Interval time;
    Nanoseconds begun_by{};
    Nanoseconds work{};
    Nanoseconds asleep{};
  };

  std::uint32_t process = 0;
  std::uint64_t id = 0;
  std::vector<Sample> samples;  // by time
  std::vector<Burst> bursts;    // by time
  std::vector<Wait> waits;      // by time; none overlaps another, or lies inside a recorded call

  std::vector<HostEvents> events;         // by time
  std::vector<OperatorRecord> operators;  // by start, and outer ones first
};

struct Stream {
  Index context = 0;  // numbered across processes
  std::uint32_t id = 0;
  std::uint32_t device = 0;
  StreamKind kind = StreamKind::unknown;
  std::int32_t priority = 0;
  std::uint32_t process = 0;
  Index rank = none;  // into Trace::ranks, if the stream is on a rank's GPU
  // In a green context: the context that it is part of, and how many multiprocessors it has.
  Index parent_context = none;
  std::uint32_t multiprocessors = 0;

  bool is_in(Index of_context) const { return context == of_context || parent_context == of_context; }
  Index counters = none;  // into Trace::counters, if its GPU was sampled
};

struct Gpu {
  std::string name;
  GpuRecord limits;
};

struct Call {
  Interval time;
  Nanoseconds blocked_before{};
  NameId name = 0;
  Index thread = 0;
  Index stream = none;  // of a record, wait or sync, if the trace says; for a device sync, any stream of its context
  // The record or write that a wait, sync or query refers to, if the trace says. A write may be a later call.
  Index awaited = none;
  CallKind kind = CallKind::other;
  bool event_known : 1 = false;  // with `awaited` none: the event was not recorded in this trace, so nothing is awaited
  OrderedBy ordered_by : 2 = OrderedBy::event;  // of a record or a wait
  bool not_ready = false;
  std::uint8_t repeats = 0;  // how often a copy call that `validate` can slow was issued; 0 for all other calls
  // Calls such as cudaGetDevice that were numbered since the process's last recorded one, up to 255.
  std::uint8_t unrecorded_before = 0;
  bool faults_counted = false;
  std::uint16_t page_faults = 0;  // that a copy took, up to 65,535
};

// A kernel, copy or memset.
struct Op {
  static constexpr std::uint16_t no_peer = std::numeric_limits<std::uint16_t>::max();

  Interval time;
  std::uint64_t bytes = 0;
  KernelShape shape;  // of a copy, `blocks` is OpRecord::batched_copies
  NameId name = 0;
  Index stream = 0;
  Index call = none;
  Index graph_node = none;  // if a CUDA graph whose edges are known ran it
  OpKind kind = OpKind::kernel;
  CopyKind copy = CopyKind::other;
  HostMemory memory = HostMemory::unknown;
  Migration migration = Migration::none;
  std::uint16_t peer_device = no_peer;  // the other end of a peer copy
  bool is_nccl = false;
  std::uint8_t repeats = 0;  // as Call::repeats, and also for a copy in a graph, whose launch is not repeated

  bool crosses_host_link() const { return copy == CopyKind::h2d || copy == CopyKind::d2h; }
  bool is_exchange() const { return is_nccl || copy == CopyKind::peer; }  // between GPUs
  // A record of a batch may hold many.
  std::uint64_t copies() const { return kind == OpKind::copy ? std::max<std::uint64_t>(1, shape.blocks) : 0; }
};
static_assert(sizeof(Op) == 64);

// A memcpy between pageable memory and memory that the driver has pinned.
struct HostCopy {
  Interval time;
  Index thread = 0;
  std::uint64_t bytes = 0;
  CopyKind direction = CopyKind::h2d;  // h2d: into the pinned memory; d2h: out of it
  Index call = none;                   // the CUDA copy call that next sent, or last filled, those pinned bytes
};

// Host memory that kernels can reach without a copy: one pinned or managed allocation.
struct HostAllocation {
  Interval held;
  std::uint64_t bytes = 0;
  std::uint32_t process = 0;
  bool managed = false;
  bool copied = false;  // a recorded CUDA copy of at least `smallest_host_copy` bytes began or ended in it
};

// The samples of one GPU's counters. See CountersRecord.
struct GpuCounters {
  struct Sample {
    Interval time;
    CounterValues values{};
  };

  std::vector<Sample> samples;  // by time; none overlaps another, and what lies between two was not measured
  std::uint16_t measured = 0;
  CounterSource source = CounterSource::unknown;
};

enum class AccessPattern : std::uint8_t { sequential, random, dependent };

// What a kernel itself reads (h2d) or writes (d2h) of host memory.
struct HostAccess {
  CopyKind direction = CopyKind::h2d;
  AccessPattern pattern = AccessPattern::sequential;
  std::uint64_t bytes = 0;
  std::uint64_t access_bytes = 0;  // of each access, unless they are in sequence
};

struct Range {
  Interval time;
  NameId name = 0;
  Index thread = 0;
  RangeKind kind = RangeKind::annotation;
};

inline constexpr std::uint32_t largest_job = 1U << 17;  // in ranks

// One GPU of one process, in a job that uses NCCL.
struct Rank {
  std::uint32_t number = 0;
  std::uint32_t process = 0;
  std::uint32_t device = 0;
};

// The NCCL kernels that do one collective together, or one kernel's sends and receives.
struct Exchange {
  CollectiveOperation operation = CollectiveOperation::unknown;
  bool whole = false;           // the kernels of all ranks that take part were found
  Index group = 0;              // of a send or a receive: the sender and the receiver
  std::uint64_t bytes = 0;      // the larger of a rank's buffers; 0 if unknown
  std::vector<Index> ops;       // at most one for each rank
  std::vector<Index> partners;  // of sends and receives: the kernels at their other ends
};

// One recorded run, whatever profiler made it. Calls, ops and ranges are sorted by start, and there is at least one op.
struct Trace {
  NameTable names;
  std::vector<Call> calls;
  std::vector<Op> ops;
  std::vector<Range> ranges;
  std::vector<HostCopy> host_copies;  // by start; those of at least `smallest_host_copy` bytes
  std::vector<Thread> threads;
  std::vector<Stream> streams;
  std::vector<Gpu> gpus;
  std::vector<GpuCounters> counters;
  std::vector<HostAllocation> host_allocations;
  std::vector<std::vector<Index>> graph_nodes;  // for each, the nodes that it follows
  // By kernel, from the hardware counters of another run. No trace file holds them.
  std::vector<std::pair<Index, std::vector<HostAccess>>> counted_accesses;

  // All are empty without NCCL kernels. Otherwise each of those is in one exchange.
  std::vector<Rank> ranks;                         // those that were recorded, by number
  std::vector<std::vector<std::uint32_t>> groups;  // the numbers of their ranks, recorded or not
  std::vector<Exchange> exchanges;
  std::uint32_t world_size = 0;

  Profiler profiler = Profiler::unknown;
  Recorder recorder;
  bool blocking_known = false;  // whether Call::blocked_before was measured
  bool waits_recorded = false;  // whether Thread::waits was
  bool host_copies_recorded = false;
  std::uint32_t copy_repeats = 1;
  std::uint64_t peak_gpu_bytes = 0;         // see SessionRecord
  std::string captured_range;               // the range that the capture was restricted to, if any
  std::optional<Interval> captured_window;  // the time that it was restricted to, if any
  Warnings warnings;
  WarningDetails warning_details;
};

}  // namespace linkcast::traces
