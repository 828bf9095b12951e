#include "sim/replay/loader_plan.hpp"

#include <cmath>
#include <numeric>

#include "models/base/errors.hpp"
#include "sim/infer/batch_handover.hpp"
#include "sim/infer/batch_times.hpp"

namespace linkcast::replay {
namespace {

using Ask = infer::RecordedLoader::Ask;

// Without the workers' records, their time is known only if the program waited for them in most rounds.
constexpr double least_starvation_for_pace = 0.5;

// Copying a worker's batch to pinned memory, over its pageable upload. The destination is not in cache as the driver's
// staging buffer is. With unmapping and receiving, that makes the 2.5 uploads that the thread was measured
// to take on average, under Lightning, the Transformers Trainer and a plain loop.
constexpr double pinning_copy_over_upload = 1.5;

void demand(bool holds, const char* refusal) {
  if (!holds) throw UnanswerableError(refusal);
}

// Some fetch while others prepare, so the fuller of the two stages sets how many of a pool's threads get on at once.
double threads_at_work(const models::LoaderSetup& setup, double fetching, double preparing) {
  const double both = fetching + preparing;
  if (setup.workers == 0 || both == 0) return 1;
  return both / std::max({both / static_cast<double>(setup.workers), fetching / setup.storage_streams,
                          preparing / setup.cores});
}

// What fetching takes over what it took. A hit in this node's cache takes no time asleep.
double fetch_factor(const what_if::LoaderChange& change) {
  const double speed = change.storage_speed.value_or(1);
  if (!change.changes_cache()) return 1 / speed;
  demand(change.recorded_cache_share.has_value(),
         "no trace shows how much of the data set was cached; give --recorded-cache-share, such as 0% or 35%");
  const double recorded_share = change.recorded_cache_share.value_or(0);
  const double recorded_misses = 1 - models::hit_rate(models::CachePolicy::lru, recorded_share);
  demand(recorded_misses > 0, "a run that was all cached does not show what a miss costs; record one that was not");

  const int nodes = change.cache_nodes.value_or(1);
  const models::CachePolicy policy =
      change.cache_policy.value_or(nodes > 1 ? models::CachePolicy::never_evict : models::CachePolicy::lru);
  demand(nodes == 1 || policy == models::CachePolicy::never_evict,
         "a partitioned cache never evicts; leave --cache-policy or --cache-nodes out");
  demand(nodes == 1 || change.remote_speed,
         "no trace shows how fast another node's cache is; give --remote-cache-speed, as a multiple of the storage's");
  const double share = change.cache_share.value_or(recorded_share);
  const double hits = models::hit_rate(policy, share * nodes);
  const double remote_hits = hits - models::hit_rate(policy, share);
  return ((1 - hits) / speed + remote_hits / change.remote_speed.value_or(1)) / recorded_misses;
}

models::LoaderSetup stated_setup(const infer::RecordedLoader& loader, const what_if::LoaderChange& change) {
  demand(!loader.asks.empty(),
         "no data loader was found in this window; loader what-ifs need five batches or more from a PyTorch "
         "DataLoader, from worker processes in a capture, or from requests in ranges named next_batch");
  demand(loader.beyond_model == nullptr, loader.beyond_model);
  // Pinning comes after the workers, so their number matters little to it.
  demand(change.recorded_workers || loader.workers || !change.changes_workers(),
         "the trace does not show how many workers the loader had; give --recorded-workers");
  const std::size_t workers =
      change.recorded_workers ? *change.recorded_workers : infer::recorded_setup(loader).workers;
  demand(!loader.workers || (workers == 0) == (loader.workers == 0),
         "the trace disagrees on whether the loader had workers; leave --recorded-workers out");
  return {.workers = workers,
          .prefetch = static_cast<std::size_t>(change.recorded_prefetch.value_or(models::usual_prefetch)),
          .cores = change.cores.value_or(models::LoaderSetup::unlimited),
          .storage_streams = change.storage_streams.value_or(models::LoaderSetup::unlimited)};
}

// Like jobs get like shares of the host. Those that share one preparation pool their workers instead.
models::LoaderSetup changed_setup(models::LoaderSetup setup, const what_if::LoaderChange& change) {
  if (change.workers) setup.workers = *change.workers;
  if (change.prefetch) setup.prefetch = *change.prefetch;
  const int jobs = change.jobs.value_or(1);
  demand(jobs == 1 || change.cores, "no trace shows how many cores the jobs would share; give --loader-cores");
  demand(setup.workers > 0 || !(change.prefetch || change.shared_preparation),
         "a loader without workers has no queue to deepen or to share; give --loader-workers too");
  if (change.shared_preparation) {
    setup.workers *= jobs;
  } else {
    setup.cores /= jobs;
    setup.storage_streams /= jobs;
  }
  return setup;
}

// What the what-if's pinning adds to a batch. A batch that is made in the program's own process only needs the copy.
Duration added_pinning(const infer::RecordedLoader& loader, std::size_t batch, bool from_worker_process) {
  Duration upload = loader.asks[batch].pageable_upload;
  if (loader.is_data_loader) upload = loader.handovers.empty() ? Nanoseconds(0) : loader.handovers[batch].upload_time;
  if (!from_worker_process) return upload;
  const Duration receiving = loader.handovers.empty() ? Nanoseconds(0) : loader.handovers[batch].receiving;
  return receiving + upload * (pinning_copy_over_upload + infer::unmapping_over_upload);
}

Duration mean_time(std::span<const models::BatchWork> batches) {
  Duration sum{};
  for (const models::BatchWork& batch : batches) sum += batch.fetch + batch.preparation;
  return sum / batches.size();
}

// The mean time for a batch of each stage, if the others never held it up.
struct Paces {
  Duration workers{};
  Duration consumer{};
  double at_work = 1;  // the workers that the cores and the storage let get on at once
};

// The what-if holds before the window too, in a run taken to be as long again. These say how far that moves the queue
// from its recorded state, each from 0 to 1.
struct QueueShift {
  double drained = 0;      // towards a loader that has long been behind
  double filled = 0;       // towards one that has long kept up
  bool staggered = false;  // added workers that are behind do not deliver in the groups of the recorded ones
};

// A loader that kept up and now falls behind has lost its lead. One that was behind already owes any lead to a pause,
// which it still gets.
double share_drained(Paces old_paces, Duration new_pace, std::size_t count, const models::LoaderSetup& setup) {
  const Duration step = old_paces.consumer;
  if (old_paces.workers > step || new_pace <= step) return 0;
  return std::min(1.0, (new_pace - step) * count / (new_pace * setup.depth()));
}

// The share of its queue that a loader fills while `count` batches are taken.
double share_filled(Paces paces, std::size_t count, const models::LoaderSetup& setup) {
  if (setup.workers == 0 || paces.workers >= paces.consumer) return 0;
  return std::min(1.0, (paces.consumer - paces.workers) * count / std::max(Duration(1), paces.workers * setup.depth()));
}

// How far the workers had got with their first orders as the window opened. Each worker of the what-if is as far as the
// recorded one at its place in the round, before the shift.
void set_head_start(std::span<const models::BatchWork> recorded, const models::LoaderSetup& was,
                    const models::LoaderSetup& is, Paces paces, QueueShift shift,
                    std::span<models::BatchWork> batches) {
  for (std::size_t index = 0; index < std::min(batches.size(), is.depth()); ++index) {
    if (index > 0 && batches[index].start_up) return;
    const std::size_t peer = ((index + 1) * was.workers + is.workers - 1) / is.workers - 1;
    double& left = batches[index].left = peer < std::min(recorded.size(), was.depth()) ? recorded[peer].left : 1;
    if (batches.front().start_up > Duration(0)) continue;
    const double behind = std::min(1.0, static_cast<double>(index + 1) / paces.at_work);
    // In a full queue, the batch was ordered depth - index steps ago.
    const double made = paces.consumer * (is.depth() - index) / std::max(Duration(1), paces.workers * paces.at_work);
    left = std::lerp(shift.staggered ? std::min(left, behind) : left, behind, shift.drained);
    left = std::min(left, std::lerp(left, std::max(0.0, 1 - made), shift.filled));
  }
}

// The pinning thread had `lead` for the batches that were done before the window.
void pin_ahead(Duration lead, std::span<models::BatchWork> batches) {
  for (models::BatchWork& batch : batches) {
    lead *= 1 - batch.left;
    const Duration done = std::min(batch.pinning, lead);
    batch.pinning -= done;
    lead -= done;
  }
}

}  // namespace

what_if::LoaderChange loader_change(const infer::RecordedLoader& loader, const what_if::WhatIf& what_if) {
  what_if::LoaderChange change = what_if.loader;
  const bool pins_uploads =
      what_if.method_for(models::Direction::h2d) == models::Method::pinned && what_if.only_calls.empty();
  const bool has_workers = change.workers ? *change.workers > 0 : loader.workers != 0;
  change.pinning |= pins_uploads && has_workers && !loader.handovers.empty() && loader.beyond_model == nullptr;
  return change;
}

LoaderPlan::LoaderPlan(const infer::RecordedLoader& loader, const what_if::LoaderChange& change,
                       infer::Hypothesis hypothesis, const LoaderPerturbation& perturbation)
    : recorded(stated_setup(loader, change)),
      setup(changed_setup(recorded, change)),
      fetch_share(change.recorded_fetch_share) {
  const std::vector<Ask>& asks = loader.asks;
  if (!fetch_share && loader.work)
    fetch_share = Duration(loader.work->asleep) / std::max(loader.work->total, Nanoseconds(1));
  demand(fetch_share || !(change.storage_speed || change.preparation_speed || change.changes_cache() || change.jobs),
         "the trace does not tell fetching from preparing; give --recorded-fetch-share, or use linkcast capture");
  const double fetch_scale = fetch_factor(change);
  const double preparation_scale = 1 / change.preparation_speed.value_or(1);
  const models::LoaderSetup was = infer::simulated_setup(loader, recorded);
  const models::LoaderSetup is = infer::simulated_setup(loader, setup);
  const bool slower =
      setup.workers < recorded.workers || fetch_scale > 1 || preparation_scale > 1 || setup.cores < recorded.cores;
  demand(!slower || loader.work || recorded.workers == 0 || infer::starvation(loader, was) >= least_starvation_for_pace,
         "the loader kept up, so this trace does not show how much it had to spare; use linkcast capture");

  // Time spent in line for a core or the storage is no work.
  const std::vector<models::BatchWork> times = infer::infer_batch_times(loader, was, hypothesis);
  const double threads = loader.is_pool ? static_cast<double>(recorded.workers) : 1;
  const Duration period = std::max(Duration(1), Duration(asks.back().taken() - asks.front().asked) / asks.size());
  const double at_work =
      std::min(threads * mean_time(times) / period, std::max(1.0, static_cast<double>(recorded.workers)));
  const double share = fetch_share.value_or(0);
  workers_fetching = at_work * share;
  const double fetching =
      share * std::min(1.0, recorded.storage_streams / workers_fetching) * fetch_scale * perturbation.fetch_time;
  const double preparing = (1 - share) * std::min(1.0, recorded.cores / (at_work - workers_fetching)) *
                           preparation_scale * perturbation.preparation_time;
  const double sharing = loader.is_pool ? threads / threads_at_work(setup, fetching, preparing) : 1;

  const bool has_worker_processes = setup.workers > 0 && !loader.is_pool;
  bool pins_more = false;
  Duration pinning_pace{};
  std::vector<models::BatchWork> work(asks.size());
  for (std::size_t index = 0; index < asks.size(); ++index) {
    const Duration added = change.pinning ? added_pinning(loader, index, has_worker_processes) : Duration(0);
    pins_more = pins_more || added > Duration(0);
    const models::BatchWork& batch = times[index];
    work[index] = {.fetch = batch.preparation * fetching * sharing,
                   .preparation = batch.preparation * preparing * sharing,
                   .pinning = (added * perturbation.pinning_time + batch.pinning) * perturbation.preparation_time};
    pinning_pace += work[index].pinning / asks.size();
    if (batch.start_up || index == 0)
      work[index].start_up = batch.start_up.value_or(Duration(0)) * perturbation.preparation_time;
  }
  adds_pinner = pins_more && has_worker_processes;
  if (is.workers > 0) {
    const std::size_t count = asks.size();
    const Paces old_paces{mean_time(times) / std::max<std::size_t>(1, was.workers), infer::step_without_waits(loader)};
    const Duration step =
        pins_more ? infer::step_when_pinned(loader, perturbation.spared_handover) : old_paces.consumer;
    const double at_once = threads_at_work(is, fetching, preparing);
    const Paces paces{mean_time(work) / at_once, pins_more ? std::max(step, pinning_pace) : step, at_once};
    QueueShift shift{.drained = was.workers == 0 ? 1 : share_drained(old_paces, paces.workers, count, is),
                     .filled = std::max(0.0, share_filled(paces, count, is) - share_filled(old_paces, count, was)),
                     .staggered = is.workers > was.workers};
    if (perturbation.other_start) shift = {.drained = shift.filled > 0 ? shift.drained : 1 - shift.drained};
    set_head_start(times, was, is, paces, shift, work);
    // The thread had the step before the window, and what it gained in the earlier ones.
    const Duration lead = step + std::max(Duration(0), step - pinning_pace) * count;
    pin_ahead(pins_more ? lead : lead * shift.filled, work);
  }
  batches = infer::schedule_batches(is, work);
  for (infer::Batch& batch : batches) {
    batch.received_by_pinner = adds_pinner && recorded.workers > 0;
    if (batch.received_by_pinner && !loader.handovers.empty()) batch.spared_handover = perturbation.spared_handover;
  }
  unchanged = setup.workers == recorded.workers && setup.prefetch == recorded.prefetch &&
              change.jobs.value_or(1) == 1 && fetch_scale == 1 && preparation_scale == 1 && !pins_more;
}

}  // namespace linkcast::replay
