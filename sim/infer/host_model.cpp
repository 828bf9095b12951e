#include "sim/infer/host_model.hpp"

#include <algorithm>
#include <set>

#include "models/base/rounding.hpp"
#include "sim/infer/batch_handover.hpp"
#include "sim/infer/batch_times.hpp"
#include "sim/infer/gap_waits.hpp"
#include "sim/infer/queue_bounds.hpp"
#include "sim/infer/recorded_waits.hpp"
#include "sim/infer/requests.hpp"
#include "sim/infer/staging.hpp"
#include "sim/infer/thread_pools.hpp"

namespace linkcast::infer {
namespace {

void sort_by_end(std::vector<HostWait>& waits) {
  std::ranges::stable_sort(waits, {}, [](const HostWait& wait) { return wait.time.end; });
}

// A loader's threads, and those of every process that gives the GPU no work.
std::vector<bool> find_loading_threads(const program::Program& program, std::span<const RecordedLoader> loaders) {
  const std::vector<traces::Thread>& threads = program.trace.threads;
  std::set<std::uint32_t> drivers;
  for (Index thread = 0; thread < threads.size(); ++thread) {
    if (program.drives_gpu[thread]) drivers.insert(threads[thread].process);
  }
  std::vector<bool> loads(threads.size());
  for (Index thread = 0; thread < threads.size(); ++thread) loads[thread] = !drivers.contains(threads[thread].process);
  for (const RecordedLoader& loader : loaders) {
    for (const Index thread : loader.threads) loads[thread] = true;
  }
  return loads;
}

std::vector<HostWait> find_waits(const program::Program& program, std::span<const RecordedLoader> loaders,
                                 const std::vector<bool>& loads, Hypothesis hypothesis) {
  if (hides_its_waits(program.trace)) return pool_handoffs(program, loaders, hypothesis);
  if (!program.trace.waits_recorded) return infer_gap_waits(program, loaders, loads, hypothesis);
  std::vector<HostWait> waits = recorded_waits(program, hypothesis);
  // A thread that spins, or sleeps and looks again, waits without a record of it.
  if (hypothesis == Hypothesis::tight)
    std::ranges::copy(infer_gap_waits(program, loaders, loads, hypothesis), std::back_inserter(waits));
  return waits;
}

void add_batches(const program::Program& program, const RecordedLoader& loader, std::span<const Batch> batches,
                 HostModel& model) {
  const auto first = static_cast<Index>(model.batches.size());
  for (Index index = 0; index < batches.size(); ++index) {
    Batch& batch = model.batches.emplace_back(batches[index]);
    batch.ordered_by += first;
    batch.made_by_consumer = loader.workers == 0;
    for (Index* earlier : {&batch.after, &batch.follows}) *earlier += *earlier == none ? 0 : first;
    const RecordedLoader::Ask& ask = loader.asks[index];
    Interval wait{ask.asked, ask.taken()};
    if (batch.received_by_pinner) wait = {ask.request.start, std::max(wait.end, ask.request.end - usual_dequeue)};
    if (batch.spared_handover > 0)
      add_spared_handover(loader.handovers[index], program.steps[ask.step].thread, batch.spared_handover, model.waits);
    model.waits.push_back({program.steps[ask.step].thread, wait, HostWait::For::batch, first + index});
  }
}

// The changed batches stand for all that the loader's threads did, and for the waits in which the program took them.
void drop_waits_of(const program::Program& program, const RecordedLoader& loader, HostModel& model) {
  const Index consumer = program.steps[loader.asks.front().step].thread;
  std::erase_if(model.waits, [&](const HostWait& wait) {
    if (model.loads[wait.thread] || (wait.what == HostWait::For::thread && model.loads[wait.source])) return true;
    const auto ask = std::ranges::lower_bound(loader.asks, wait.time.end, {}, &RecordedLoader::Ask::taken);
    return wait.thread == consumer && ask != loader.asks.end() && ask->asked < wait.time.end;
  });
}

}  // namespace

HostModel model_host(const program::Program& program, std::span<const RecordedLoader> loaders, Hypothesis hypothesis,
                     std::span<const Batch> changed) {
  HostModel model{.loads = find_loading_threads(program, loaders)};
  model.waits = find_waits(program, loaders, model.loads, hypothesis);
  sort_by_end(model.waits);
  // A bound comes before the wake-up that it holds back, also if both are at the same nanosecond.
  const std::vector<HostWait> bounds = bound_queues(program, model.waits, hypothesis);
  model.waits.insert(model.waits.begin(), bounds.begin(), bounds.end());

  if (!changed.empty()) {
    drop_waits_of(program, loaders.front(), model);
    add_batches(program, loaders.front(), changed, model);
  } else if (!program.trace.waits_recorded) {
    for (const RecordedLoader& loader : loaders) {
      const models::LoaderSetup setup = simulated_setup(loader, recorded_setup(loader));
      add_batches(program, loader, schedule_batches(setup, infer_batch_times(loader, setup, hypothesis)), model);
    }
  }
  add_staging(program, loaders, hypothesis, model.waits);
  sort_by_end(model.waits);
  return model;
}

}  // namespace linkcast::infer
