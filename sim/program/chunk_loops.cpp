#include "sim/program/chunk_loops.hpp"

#include <fmt/core.h>

#include <boost/container_hash/hash.hpp>
#include <set>

#include "models/base/busy_time.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace linkcast::program {
namespace {

// The first chunk fills the pipeline, the last drains it, and two more show whether the rate is steady.
constexpr std::size_t fewest_chunks = 4;
// A chunk of a table has one read per column. Bounding the reads keeps the search linear.
constexpr std::size_t most_reads_per_chunk = 64;

// What one call put on the GPU.
struct LaunchedWork {
  const Step* step = nullptr;
  std::size_t kind = 0;     // a hash of its ops, without their sizes
  std::uint64_t bytes = 0;  // read from host memory
  bool computes = false;
};

using WorkSequence = std::span<const LaunchedWork>;

// Consecutive iterations of a loop, as a range of launches.
struct Repetition {
  std::size_t start = 0;
  std::size_t period = 0;
  std::size_t rounds = 0;

  std::size_t end() const { return start + period * rounds; }
};

LaunchedWork work_of(const Program& program, const HostUse& use, const Step& step) {
  LaunchedWork work{&step};
  for (const Index index : program.ops_of(step)) {
    const traces::Op& op = program.trace.ops[index];
    work.bytes += bytes_read(program.trace, use, index);
    work.computes |= op.kind == traces::OpKind::kernel;
    // The driver cuts a prefetch into pieces as it likes, and a graph's branches run in any order.
    if (op.migration == traces::Migration::none) work.kind += boost::hash_value(std::tuple(op.name, op.copy));
  }
  return work;
}

std::vector<std::vector<LaunchedWork>> launches_by_thread(const Program& program, const HostUse& use,
                                                          std::string_view name) {
  const traces::Trace& trace = program.trace;
  BusyTime named;
  if (!name.empty()) range_window(trace, name);  // throws, and lists the ranges that there are
  for (const traces::Range& range : trace.ranges) {
    if (range.kind == traces::RangeKind::annotation && trace.names[range.name] == name) named.add(range.time);
  }
  std::vector<std::vector<LaunchedWork>> launches(trace.threads.size());
  for (const Step& step : program.steps) {
    if (step.op_count == 0 || (!name.empty() && named.during(program.time_of(step)) == Nanoseconds(0))) continue;
    launches[step.thread].push_back(work_of(program, use, step));
  }
  return launches;
}

std::size_t count_rounds(WorkSequence launches, std::size_t period, std::size_t most) {
  const WorkSequence later = launches.subspan(period, std::min(launches.size(), period * most) - period);
  const auto unlike = std::ranges::mismatch(later, launches, {}, &LaunchedWork::kind, &LaunchedWork::kind).in1;
  return 1 + (unlike - later.begin()) / period;
}

std::vector<Repetition> find_repetitions(WorkSequence launches, bool must_compute);

// The length of the shortest chunk that repeats from the first launch on and holds no loop itself; 0 if there is none.
std::size_t find_period(WorkSequence launches, bool must_compute) {
  bool computes = !must_compute;
  std::size_t reads = 0;
  for (std::size_t period = 1; period * fewest_chunks <= launches.size() && reads < most_reads_per_chunk; ++period) {
    computes |= launches[period - 1].computes;
    if (launches[period].bytes == 0) continue;
    ++reads;
    if (!computes || count_rounds(launches, period, fewest_chunks) < fewest_chunks) continue;
    return find_repetitions(launches.first(period), must_compute).empty() ? period : 0;
  }
  return 0;
}

std::vector<Repetition> find_repetitions(WorkSequence launches, bool must_compute) {
  std::vector<Repetition> found;
  for (std::size_t start = 0; start < launches.size();) {
    const WorkSequence rest = launches.subspan(start);
    if (const std::size_t period = rest.front().bytes > 0 ? find_period(rest, must_compute) : 0; period > 0) {
      start = found.emplace_back(Repetition{start, period, count_rounds(rest, period, rest.size())}).end();
    } else {
      ++start;
    }
  }
  return found;
}

// Counts the launches that prefetch for a loop: those at the end of `before` that match a launch of its first chunk.
std::size_t count_filling(WorkSequence before, WorkSequence chunk) {
  std::set<std::pair<std::size_t, std::uint64_t>> alike;
  for (const LaunchedWork& work : chunk) alike.emplace(work.kind, work.bytes);
  const auto is_alike = [&](const LaunchedWork& work) { return alike.contains({work.kind, work.bytes}); };
  return std::find_if_not(before.rbegin(), before.rend(), is_alike) - before.rbegin();
}

void add_loops(const Program& program, WorkSequence launches, ChunkLoops& found) {
  // If a thread launches no kernel at all, another thread computes on its uploads, so its loops need none.
  const bool must_compute = std::ranges::any_of(launches, &LaunchedWork::computes);
  std::size_t next = 0;
  for (const Repetition& loop : find_repetitions(launches, must_compute)) {
    const WorkSequence before = launches.subspan(next, loop.start - next);
    next = loop.start - count_filling(before, launches.subspan(loop.start, loop.period));
    found.loops.push_back({static_cast<Index>(found.bytes.size()), static_cast<Index>(loop.rounds)});
    for (std::size_t round = 1; round <= loop.rounds; ++round) {
      std::uint64_t bytes = 0;
      for (; next < loop.start + round * loop.period; ++next) {
        bytes += launches[next].bytes;
        for (const Index op : program.ops_of(*launches[next].step)) {
          found.chunk_of[op] = static_cast<Index>(found.bytes.size());
          found.is_upload[op] = program.trace.ops[op].copy == traces::CopyKind::h2d;
        }
      }
      found.bytes.push_back(bytes);
    }
  }
}

}  // namespace

std::uint64_t bytes_read(const traces::Trace& trace, const HostUse& use, Index op) {
  if (trace.ops[op].copy == traces::CopyKind::h2d) return trace.ops[op].bytes;
  const auto kernel = use.kernels.find(op);
  if (kernel == use.kernels.end()) return 0;
  std::uint64_t faulted = 0;
  for (const Index fault : kernel->second.faults) faulted += bytes_read(trace, use, fault);
  std::uint64_t scanned = 0;
  for (const traces::HostAccess& access : kernel->second.accesses) {
    if (access.direction == traces::CopyKind::h2d && access.pattern == traces::AccessPattern::sequential) {
      scanned += access.bytes;
    }
  }
  return std::max(faulted, scanned);
}

ChunkLoops find_chunk_loops(const Program& program, const HostUse& use, std::string_view range) {
  const std::size_t ops = program.trace.ops.size();
  ChunkLoops found{.chunk_of = std::vector<Index>(ops, none), .is_upload = std::vector<bool>(ops)};
  for (const auto& launches : launches_by_thread(program, use, range)) add_loops(program, launches, found);
  if (!found.loops.empty()) return found;
  throw UnanswerableError(
      fmt::format("no loop streams data in {}; record {} or more like chunks that each read host memory and compute",
                  range.empty() ? "this window" : "the range " + quote(range), fewest_chunks));
}

}  // namespace linkcast::program
