#include "sim/infer/recorded_loader.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "models/base/rounding.hpp"
#include "models/base/statistics.hpp"
#include "models/loader.hpp"
#include "sim/infer/batch_handover.hpp"
#include "sim/infer/ordered_work.hpp"
#include "sim/infer/workers.hpp"

namespace linkcast::infer {
namespace {

using Ask = RecordedLoader::Ask;

constexpr std::array<std::string_view, 3> asks_of_workers{
    "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", "IteratorGetNextOp::DoCompute",
    "IteratorGetNextAsOptionalOp::DoCompute"};
constexpr std::array<std::string_view, 1> asks_without_workers{
    "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"};
constexpr std::array<std::string_view, 1> asks_of_any_loader{"next_batch"};

// Handing a batch over took DALI and tf.data under a tenth of the time that their threads spent on making it.
constexpr double largest_handover_of_making = 0.1;

Nanoseconds time_in(std::span<const Request> requests) {
  Nanoseconds sum{};
  for (const Request& request : requests) sum = later(sum, request.time.length());
  return sum;
}

std::vector<Request> blocked_parts(const program::Program& program, std::vector<Request> requests) {
  for (Request& request : requests) request = blocked_part(program, request);
  return requests;
}

void add_pageable_uploads(const program::Program& program, std::vector<Ask>& asks) {
  const Index thread = program.steps[asks.front().step].thread;
  for (const Index index : program.launched) {
    const traces::Op& op = program.trace.ops[index];
    const traces::Call& call = program.trace.calls[op.call];
    if (op.copy != traces::CopyKind::h2d || op.memory != traces::HostMemory::pageable || call.thread != thread)
      continue;
    const auto next = std::ranges::upper_bound(asks, call.time.start, {}, &Ask::asked);
    if (next != asks.begin()) next[-1].pageable_upload = later(next[-1].pageable_upload, op.time.length());
  }
}

// All of each request is the making of its batch.
RecordedLoader loader_without_workers(const program::Program& program, std::span<const Request> requests) {
  RecordedLoader loader{.workers = 0};
  RecordedLoader::Work work;
  for (const Request& request : requests) {
    const Nanoseconds time = request.time.length();
    loader.asks.push_back({request.step, request.time.start, time, time, 1, 1});
    work.total += time / std::ssize(requests);
    work.asleep += std::min(time, program.blocked_before(program.steps[request.step])) / std::ssize(requests);
  }
  if (program.trace.blocking_known) loader.work = work;
  return loader;
}

// Workers that start together deliver together, so the usual distance between the long waits is their number.
RecordedLoader loader_by_rhythm(std::span<const Request> requests) {
  RecordedLoader loader{.asks = split_requests(requests)};
  // A wait is long if it is at least half of the typical one, weighted by time.
  double sum = 0;
  double squares = 0;
  for (const Ask& ask : loader.asks) {
    sum += Duration(ask.excess).count();
    squares += std::pow(Duration(ask.excess).count(), 2);
  }
  std::vector<std::size_t> distances;
  std::optional<std::size_t> previous;
  std::size_t waited = 0;
  for (std::size_t batch = 0; batch < loader.asks.size(); ++batch) {
    if (2 * Duration(loader.asks[batch].excess).count() * sum <= squares) continue;
    waited += loader.asks[batch].wait > Nanoseconds(0) ? 1 : 0;
    if (previous) distances.push_back(batch - *previous);
    previous = batch;
  }
  // It is a rhythm if it repeats and goes on through most of the window. The waits that start each epoch are further
  // apart than a GPU has cores to feed it.
  const std::size_t rhythm = distances.size() + 1 < fewest_batches ? 1 : quantile(distances, 0.5);
  if (rhythm <= models::most_workers && 2 * (distances.size() + 1) * rhythm >= requests.size()) loader.rhythm = rhythm;
  loader.workers_from_rhythm = loader.rhythm > 1 && 2 * waited > distances.size();
  if (loader.workers_from_rhythm) loader.workers = rhythm;
  return loader;
}

// Busy workers' batches run together, so their work is divided by the batches taken meanwhile. The queue may fill or
// drain at either end of the window, so the ends are left out, and whole rounds of the workers are counted.
RecordedLoader::Work work_per_batch(const traces::Trace& trace, std::span<const Index> threads,
                                    std::span<const Ask> asks, std::size_t round) {
  const std::size_t depth = models::usual_prefetch * round;
  const std::size_t first = asks.size() > 3 * depth ? depth : 0;
  const std::size_t span = asks.size() - 1 - 2 * first;
  const std::size_t batches = span < round ? span : span - span % round;
  const RecordedLoader::Work work = work_of(trace, threads, {asks[first].taken(), asks[first + batches].taken()});
  return {.total = work.total / static_cast<std::int64_t>(batches),
          .asleep = work.asleep / static_cast<std::int64_t>(batches)};
}

RecordedLoader loader_with(const program::Program& program, std::span<const Request> requests,
                           const std::vector<Index>& workers, bool is_pool) {
  const traces::Trace& trace = program.trace;
  const std::size_t count = is_pool ? workers.size() : most_alive_at_once(trace, workers);
  RecordedLoader loader{.asks = split_requests(requests), .workers = count, .is_pool = is_pool, .threads = workers};
  loader.work = work_per_batch(trace, workers, loader.asks, is_pool ? 1 : count);
  if (!is_pool) add_ordered_work(program, workers, count, loader);
  for (Ask& ask : loader.asks) ask.opens_epoch = ask.wait > Nanoseconds(0) && all_idle_at(trace, workers, ask.asked);
  return loader;
}

// The other threads of the workers' processes, and the one that pins: the busiest in the background of the consumer's.
void add_assistants(const program::Program& program, RecordedLoader& loader) {
  const std::vector<traces::Thread>& threads = program.trace.threads;
  std::set<std::uint32_t> processes;
  for (const Index worker : std::exchange(loader.threads, {})) processes.insert(threads[worker].process);
  const std::uint32_t consumer = threads[program.steps[loader.asks.front().step].thread].process;
  const bool pins = loader.asks[loader.asks.size() / 2].pageable_upload == Nanoseconds(0);
  RecordedLoader::Work& work = loader.work.value();
  Index pinner = none;
  for (Index thread = 0; thread < threads.size(); ++thread) {
    if (processes.contains(threads[thread].process)) loader.threads.push_back(thread);
    if (!pins || threads[thread].process != consumer || program.drives_gpu[thread] ||
        threads[thread].bursts.size() < fewest_batches)
      continue;
    const RecordedLoader::Work its = work_per_batch(program.trace, {&thread, 1}, loader.asks, loader.workers.value());
    if (its.total - its.asleep <= work.pinning) continue;
    work.pinning = its.total - its.asleep;
    pinner = thread;
  }
  if (pinner != none) loader.threads.push_back(pinner);
}

// The other threads of the consumer's process, if they upload more than it does between its first request and its last.
std::vector<Index> find_uploaders(const program::Program& program, Index consumer, std::span<const Request> requests) {
  const traces::Trace& trace = program.trace;
  std::set<Index> others;
  double bytes_beyond_consumer = 0;
  for (const Index index : program.launched) {
    const traces::Op& op = trace.ops[index];
    const traces::Call& call = trace.calls[op.call];
    if (op.copy != traces::CopyKind::h2d || trace.threads[call.thread].process != trace.threads[consumer].process)
      continue;
    if (call.time.start < requests.front().time.start || call.time.start > requests.back().time.end) continue;
    bytes_beyond_consumer += (call.thread == consumer ? -1 : 1) * static_cast<double>(op.bytes);
    if (call.thread != consumer) others.insert(call.thread);
  }
  return bytes_beyond_consumer > 0 ? std::vector(others.begin(), others.end()) : std::vector<Index>();
}

// A range named next_batch says nothing of what lies behind it. The batches are made by whoever works most for them.
RecordedLoader loader_behind_marks(const program::Program& program, Index consumer, const std::vector<Request>& marked,
                                   const std::vector<Index>& workers) {
  const Interval span{marked.front().time.start, marked.back().time.end};
  const auto busy = [&](std::span<const Index> threads) {
    const RecordedLoader::Work work = work_of(program.trace, threads, span);
    return Duration(work.total - work.asleep);
  };
  const std::vector<Request> requests = blocked_parts(program, marked);
  const std::vector<Index> pool = find_pool(program, consumer, marked);
  const std::vector<Index> uploaders = find_uploaders(program, consumer, marked);
  // The consumer makes them if it works through most of its requests, and for longer than a handover of the others'
  // work takes.
  const Duration own = Duration(time_in(marked) - time_in(requests)) / largest_handover_of_making;
  const Duration others = std::max({busy(workers), busy(pool), busy(uploaders)});
  const bool decodes_on_gpu = !uploaders.empty() && others == busy(uploaders);
  if (!decodes_on_gpu && (others == Duration(0) || (others < own && 2 * time_in(requests) <= time_in(marked))))
    return loader_without_workers(program, marked);
  if (!decodes_on_gpu && others == busy(workers)) return loader_with(program, requests, workers, false);
  if (!decodes_on_gpu) return loader_with(program, requests, pool, true);
  return {.asks = split_requests(requests),
          .beyond_model =
              "the loader's threads give the GPU work, as a decoder on the GPU does, and are not modelled; record it "
              "with its work on the CPU"};
}

bool has_data_loader_ranges(const traces::Trace& trace) {
  return std::ranges::any_of(trace.ranges, [&](const traces::Range& range) {
    const std::string_view name = trace.names[range.name];
    return name == asks_of_workers.front() || name == asks_without_workers.front();
  });
}

// Its own kernels are in the namespace at::native, whose name may be mangled.
bool runs_pytorch(const traces::Trace& trace) {
  for (traces::NameId id = 0; id < trace.names.size(); ++id) {
    const std::string_view name = trace.names[id];
    if (name.find("at::native") != name.npos || name.find("2at6native") != name.npos) return true;
  }
  return false;
}

std::vector<RecordedLoader> recognise(const program::Program& program) {
  std::vector<RecordedLoader> loaders;
  const std::vector<Index> workers = find_worker_processes(program);
  for (const auto& [thread, marked] : find_marked_requests(program, asks_of_workers)) {
    const std::vector<Request> requests = blocked_parts(program, marked);
    loaders.push_back(workers.empty() ? loader_by_rhythm(requests) : loader_with(program, requests, workers, false));
  }
  if (!loaders.empty()) return loaders;
  for (const auto& [thread, marked] : find_marked_requests(program, asks_without_workers))
    loaders.push_back(loader_without_workers(program, marked));
  if (!loaders.empty()) return loaders;
  for (const auto& [thread, marked] : find_marked_requests(program, asks_of_any_loader)) {
    loaders.push_back(program.trace.recorder.records_all_threads ? loader_behind_marks(program, thread, marked, workers)
                                                                 : loader_by_rhythm(blocked_parts(program, marked)));
  }
  if (!loaders.empty() || workers.empty()) return loaders;
  const Nanoseconds worked = work_of(program.trace, workers, program.window.host).total;
  for (const auto& [thread, requests] : find_requests_before_uploads(program)) {
    // Child processes that worked less than the program waited, such as idle compilers, are not what it waited for.
    const Nanoseconds least = time_in(requests) / 2 + usual_dequeue * std::ssize(requests);
    if (worked > least) loaders.push_back(loader_with(program, requests, workers, false));
  }
  return loaders;
}

}  // namespace

bool has_data_loader_workers(const program::Program& program) {
  const traces::Trace& trace = program.trace;
  const auto asks_workers = [&](const traces::Range& range) {
    return trace.names[range.name] == asks_of_workers.front();
  };
  return std::ranges::any_of(trace.ranges, asks_workers) ||
         (runs_pytorch(trace) && !find_worker_processes(program).empty());
}

std::vector<RecordedLoader> find_loaders(const program::Program& program) {
  std::vector<RecordedLoader> loaders = recognise(program);
  for (RecordedLoader& loader : loaders) {
    add_pageable_uploads(program, loader.asks);
    const bool has_worker_processes = !loader.threads.empty() && !loader.is_pool;
    if (has_worker_processes) add_assistants(program, loader);
    std::ranges::sort(loader.threads);
    if (loaders.size() == 1)
      loader.is_data_loader =
          has_data_loader_ranges(program.trace) || (has_worker_processes && runs_pytorch(program.trace));
    if (loader.is_data_loader) loader.handovers = find_handovers(program, loader);
    if (loaders.size() > 1)
      loader.beyond_model =
          "several threads or processes are fed by loaders; record one of them, and give --loader-jobs for the rest";
  }
  return loaders;
}

}  // namespace linkcast::infer
