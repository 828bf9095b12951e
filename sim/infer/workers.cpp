#include "sim/infer/workers.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "models/base/rounding.hpp"
#include "models/base/statistics.hpp"

namespace linkcast::infer {
namespace {

// The threads that share the work, without loggers and idle workers. Their number is the participation ratio
// (sum of times)^2 / (sum of squared times), which is n for n equal workers and hardly changes with a few idle ones.
std::vector<Index> busiest_of(const program::Program& program, const std::vector<Index>& threads) {
  std::vector<std::pair<double, Index>> by_time;
  double sum = 0;
  double squares = 0;
  for (const Index thread : threads) {
    const RecordedLoader::Work work = work_of(program.trace, {&thread, 1}, program.window.host);
    const double time = Duration(work.total - work.asleep).count();
    by_time.emplace_back(time, thread);
    sum += time;
    squares += time * time;
  }
  std::ranges::sort(by_time, std::greater());
  std::vector<Index> busiest(squares > 0 ? std::lround(sum * sum / squares) : 0);
  for (std::size_t index = 0; index < busiest.size(); ++index) busiest[index] = by_time[index].second;
  return busiest;
}

}  // namespace

// Release 0.1.0 sampled threads every 2 ms, which can fall into step with their sleeps and find all of them or none.
// So a thread that sleeps at all is taken to do so whenever it is in a burst and not on a CPU.
RecordedLoader::Work work_of(const traces::Trace& trace, std::span<const Index> threads, Interval time) {
  RecordedLoader::Work work;
  for (const Index thread : threads) {
    const std::vector<traces::Thread::Burst>& bursts = trace.threads[thread].bursts;
    Nanoseconds on_cpu{};
    Nanoseconds in_bursts{};
    bool sleeps = false;
    auto burst = std::ranges::upper_bound(bursts, time.start, {}, [](const auto& each) { return each.time.end; });
    for (; burst != bursts.end() && burst->time.start < time.end; ++burst) {
      const Duration inside = std::min(burst->time.end, time.end) - std::max(burst->time.start, time.start);
      const double share = inside / std::max(burst->time.length(), Nanoseconds(1));
      on_cpu = later(on_cpu, scaled(burst->work - burst->asleep, share));
      in_bursts =
          later(in_bursts, scaled(trace.waits_recorded ? burst->work : burst->time.end - burst->begun_by, share));
      sleeps = sleeps || burst->asleep > Nanoseconds(0);
    }
    const Nanoseconds total = sleeps ? std::max(on_cpu, in_bursts) : on_cpu;
    work.total = later(work.total, total);
    work.asleep = later(work.asleep, total - on_cpu);
  }
  return work;
}

std::vector<Index> find_worker_processes(const program::Program& program) {
  const std::vector<traces::Thread>& threads = program.trace.threads;
  std::map<std::uint32_t, Index> main_thread;
  std::set<std::uint32_t> drivers;
  for (Index thread = 0; thread < threads.size(); ++thread) {
    Index& main = main_thread.try_emplace(threads[thread].process, thread).first->second;
    // Id 0 stands for a thread that the profiler could not name.
    if (threads[thread].id != 0 && (threads[main].id == 0 || threads[thread].id < threads[main].id)) main = thread;
    if (program.drives_gpu[thread]) drivers.insert(threads[thread].process);
  }
  // A launcher, such as torchrun, is older than the processes that drive the GPU.
  std::uint64_t first_driver = std::numeric_limits<std::uint64_t>::max();
  for (const std::uint32_t process : drivers) first_driver = std::min(first_driver, threads[main_thread[process]].id);
  // A worker's batch may be copied into shared memory by a second thread, which can be the busier of the two.
  std::map<std::uint32_t, std::pair<Nanoseconds, Index>> busiest;
  for (Index thread = 0; thread < threads.size(); ++thread) {
    const std::uint32_t process = threads[thread].process;
    if (drivers.contains(process) || threads[main_thread[process]].id < first_driver) continue;
    const std::pair its(work_of(program.trace, {&thread, 1}, program.window.host).total, thread);
    auto& most = busiest.try_emplace(process, its).first->second;
    most = std::max(most, its);
  }
  std::vector<Index> workers;
  for (const auto& [process, most] : busiest) workers.push_back(most.second);
  workers = busiest_of(program, workers);
  std::ranges::sort(workers, {}, [&](Index worker) { return threads[worker].bursts.front().time.start; });
  return workers;
}

std::vector<Index> find_pool(const program::Program& program, Index consumer, std::span<const Request> requests) {
  const std::vector<traces::Thread>& threads = program.trace.threads;
  std::vector<Index> pool;
  for (Index thread = 0; thread < threads.size(); ++thread) {
    if (threads[thread].process == threads[consumer].process && !program.drives_gpu[thread]) pool.push_back(thread);
  }
  pool = busiest_of(program, pool);
  // A pool is as busy between the requests as on the whole, and a team not at all. The line is drawn halfway.
  const auto rate = [&](Interval time) {
    return Duration(work_of(program.trace, pool, time).total) / std::max(time.length(), Nanoseconds(1));
  };
  std::vector<double> between;
  for (std::size_t index = 1; index < requests.size(); ++index)
    between.push_back(rate({requests[index - 1].time.end, requests[index].time.start}));
  const bool works_ahead =
      median(std::move(between)) > rate({requests.front().time.start, requests.back().time.end}) / 2;
  return works_ahead ? pool : std::vector<Index>();
}

std::size_t most_alive_at_once(const traces::Trace& trace, std::span<const Index> workers) {
  std::ptrdiff_t most = 0;
  for (const Index newest : workers) {
    const Nanoseconds born = trace.threads[newest].bursts.front().time.start;
    most = std::max(most, std::ranges::count_if(workers, [&](Index worker) {
                      const std::vector<traces::Thread::Burst>& bursts = trace.threads[worker].bursts;
                      return bursts.front().time.start <= born && born <= bursts.back().time.end;
                    }));
  }
  return most;
}

bool all_idle_at(const traces::Trace& trace, std::span<const Index> threads, Nanoseconds time) {
  return work_of(trace, threads, {time - longest_dequeue, time}).total == Nanoseconds(0);
}

}  // namespace linkcast::infer
