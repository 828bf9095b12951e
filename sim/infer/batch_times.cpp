#include "sim/infer/batch_times.hpp"

#include <algorithm>
#include <cmath>

namespace linkcast::infer {
namespace {

using Ask = RecordedLoader::Ask;

// Assumed: a worker's second thread, which passes batches on, adds up to as much again to the time that a capture shows
// for an order.
constexpr double unseen_share_of_order = 1;

// What was left of a batch ordered before the window, if a capture shows its worker's backlog. The later orders in that
// are the untouched ones.
std::optional<Duration> left_of(const RecordedLoader& loader, const models::LoaderSetup& setup, std::size_t batch,
                                Duration typical) {
  if (loader.backlogs.size() != setup.workers) return std::nullopt;
  const std::optional<Nanoseconds>& backlog = loader.backlogs[batch % setup.workers];
  if (!backlog) return std::nullopt;
  const std::size_t later_orders = setup.prefetch - 1 - batch / setup.workers;
  return std::clamp<Duration>(*backlog - typical * later_orders, Duration(0), typical);
}

// The schedule's rule, run backwards. Times count from the first request.
std::vector<models::BatchWork> times_from_waits(const RecordedLoader& loader, const models::LoaderSetup& setup,
                                                Duration typical) {
  const std::vector<Ask>& asks = loader.asks;
  const auto taken = [&](std::size_t batch) { return Duration(asks[batch].taken() - asks.front().asked); };
  std::vector<models::BatchWork> batches(asks.size());
  std::vector<Duration> done(asks.size());
  // A request also waits while a busy worker passes on a batch that was long done. If the workers kept up even at their
  // longest, the rest of a longer wait says nothing about the batch's making.
  const Duration longest = (1 + unseen_share_of_order) * typical;
  const bool had_time_to_spare =
      !loader.backlogs.empty() && longest * asks.size() < taken(asks.size() - 1) * setup.workers;
  std::size_t epoch = 0;
  Duration opened{};      // when the epoch's first batches were ordered
  double head_start = 1;  // how sure it is that the window opened with the batches so far all ready
  for (std::size_t batch = 0; batch < asks.size(); ++batch) {
    const Ask& ask = asks[batch];
    models::BatchWork& work = batches[batch];
    if (ask.opens_epoch) epoch = batch;
    const Duration asked = ask.asked - asks.front().asked;
    if (loader.work)
      work.pinning =
          std::min<Duration>(loader.work->pinning, taken(batch) - (batch == epoch ? asked : taken(batch - 1)));
    const Duration latest = taken(batch) - work.pinning;
    if (batch == epoch) opened = asked + work.start_up.emplace(std::max(Duration(0), latest - asked - typical));

    const bool is_first_order = batch < epoch + setup.depth();
    Duration begun = is_first_order ? opened : taken(batch - setup.depth());
    if (batch >= epoch + setup.workers) begun = std::max(begun, done[batch - setup.workers]);
    const bool began_before_window = is_first_order && epoch == 0;
    head_start *= 1 - ask.lateness;
    std::optional<Duration> recorded;
    if (began_before_window) recorded = left_of(loader, setup, batch, typical);
    if (!is_first_order) recorded = asks[batch - setup.depth()].ordered_work;
    const Duration unseen =
        std::min(latest, begun + recorded.value_or(began_before_window ? typical * (1 - head_start) : typical));
    Duration late = latest - unseen;
    if (recorded && had_time_to_spare) late = std::min(late, unseen_share_of_order * typical);
    done[batch] = std::max(begun, unseen + late * ask.just_done);

    const Duration inside = done[batch] - begun;
    work.preparation = began_before_window ? std::max(inside, typical) : inside;
    if (work.preparation > Duration(0)) work.left = inside / work.preparation;
  }
  return batches;
}

// The batches that were waited for are the slow ones, so the others take less than the mean.
std::vector<models::BatchWork> times_with_mean(const RecordedLoader& loader, const models::LoaderSetup& setup,
                                               Duration mean) {
  constexpr int refinements = 4;  // each leaves at most the waited batches' share of the error
  Duration typical = mean;
  for (int round = 0; round < refinements; ++round) {
    Duration sum{};
    for (const models::BatchWork& batch : times_from_waits(loader, setup, typical)) sum += batch.preparation;
    if (sum > mean * loader.asks.size()) typical *= mean * loader.asks.size() / sum;
  }
  return times_from_waits(loader, setup, typical);
}

}  // namespace

models::LoaderSetup recorded_setup(const RecordedLoader& loader) {
  return {.workers = loader.workers.value_or(loader.rhythm)};
}

models::LoaderSetup simulated_setup(const RecordedLoader& loader, models::LoaderSetup setup) {
  return loader.is_pool && setup.workers > 0 ? models::LoaderSetup{.workers = 1, .prefetch = setup.prefetch} : setup;
}

double starvation(const RecordedLoader& loader, const models::LoaderSetup& setup) {
  // The first batches were ordered before the window, and say nothing of the pace.
  const std::size_t round = std::max<std::size_t>(1, setup.workers);
  double late = 0;
  double rounds = 0;
  for (std::size_t first = setup.depth(); first + round <= loader.asks.size(); first += round, ++rounds) {
    late += std::ranges::max(std::span(loader.asks).subspan(first, round), {}, &Ask::lateness).lateness;
  }
  return rounds > 0 ? late / rounds : 0;
}

std::vector<models::BatchWork> infer_batch_times(const RecordedLoader& loader, const models::LoaderSetup& setup,
                                                 Hypothesis hypothesis) {
  const std::vector<Ask>& asks = loader.asks;
  if (setup.workers == 0) {
    std::vector<models::BatchWork> batches(asks.size());
    std::ranges::transform(asks, batches.begin(),
                           [](const Ask& ask) { return models::BatchWork{.preparation = ask.wait}; });
    return batches;
  }
  if (loader.work)
    return times_with_mean(loader, setup,
                           Duration(loader.work->total) / (loader.is_pool ? loader.workers.value_or(1) : 1));
  const Duration just_in_time =
      Duration(asks.back().taken() - asks.front().taken()) * setup.workers / (asks.size() - 1);
  const double share = hypothesis == Hypothesis::tight   ? 1
                       : hypothesis == Hypothesis::loose ? 0
                                                         : starvation(loader, setup);
  return times_from_waits(loader, setup, just_in_time * share);
}

}  // namespace linkcast::infer
