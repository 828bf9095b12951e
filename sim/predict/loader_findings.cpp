#include "sim/predict/loader_findings.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/base/units.hpp"
#include "sim/infer/batch_times.hpp"

namespace linkcast::predict {
namespace {

// In six captures, the pinning thread took 1.9 to 2.8 pageable uploads for a batch. The model gives it about 2.5.
constexpr double shortest_pinning = 1.9 / 2.5;
constexpr double longest_pinning = 2.8 / 2.5;

// A core that waits for batches sleeps, and runs slowly when it wakes. Five programs that two workers starved took up
// to this share less with eight than their recorded times gave.
constexpr double most_gain_once_fed = 0.17;

// The default of PyTorch's ImageNet example.
constexpr int usual_workers = 4;

void list_loader_assumptions(const infer::RecordedLoader& loader, const what_if::LoaderChange& change,
                             const replay::LoaderPlan& plan, std::vector<std::string>& list) {
  if (!change.recorded_workers && loader.workers > 0) {
    list.push_back(fmt::format("that the recording had {} (going by {})",
                               fmt::format("{} worker{}", plan.recorded.workers, plan.recorded.workers > 1 ? "s" : ""),
                               loader.workers_from_rhythm ? "the rhythm of its waits"
                               : loader.is_pool           ? "its busy threads"
                                                          : "its busy child processes"));
  }
  if (!change.recorded_prefetch && plan.recorded.workers > 0) {
    list.push_back(
        fmt::format("that each recorded worker could be {} batches ahead (prefetch_factor)", plan.recorded.prefetch));
  }
  const bool changes_one_stage = change.storage_speed || change.preparation_speed || change.changes_cache();
  if (!change.recorded_fetch_share && plan.fetch_share && changes_one_stage) {
    list.push_back(
        fmt::format("that the loader's time asleep ({}) is spent reading data", format_share(*plan.fetch_share)));
  }
  if (change.changes_cache() && change.recorded_cache_share > 0) list.emplace_back("that the recorded cache was LRU");
  if (plan.setup.workers > plan.recorded.workers && !change.cores)
    list.emplace_back("that each worker has a CPU core to itself");
  if ((plan.setup.workers > plan.recorded.workers || change.jobs) && !change.storage_streams) {
    list.emplace_back("that more reads at once do not slow the storage");
  }
}

// The what-if with one fact about the loader set to another value.
template <class T>
Alternative had(std::optional<T> what_if::LoaderChange::*fact, T value) {
  return {.change_what_if = [=](what_if::WhatIf& what_if) { what_if.loader.*fact = value; }};
}

// Where a DataLoader cannot be modelled, its pinning thread may take back all that pinning gains.
void vary_unmodelled_pinning(const replay::Recording& recording, Prediction& prediction, Variations& variations) {
  const bool is_modelled = !recording.loader.asks.empty() && recording.loader.beyond_model == nullptr;
  const bool pins = prediction.what_if.method_for(models::Direction::h2d) == models::Method::pinned;
  if (is_modelled || !pins || prediction.pageable_share.h2d == 0 || !infer::has_data_loader_workers(recording.program))
    return;
  prediction.assumptions.emplace_back("that the DataLoader's pinning thread keeps up, which this window cannot show");
  variations.push_back({.name = "pinning_time",
                        .cause = "how long the loader's thread takes to pin a batch",
                        .remedy = "record five batches or more of one loader, or a run with pin_memory=True",
                        .spread = Spread::readings,
                        .alternatives = {{.change_what_if = [](what_if::WhatIf& what_if) {
                          what_if.pinned = false;
                          what_if.method.reset();
                        }}}});
}

}  // namespace

void vary_loader(const replay::Replayer& replayer, Prediction& prediction, Variations& variations) {
  const infer::RecordedLoader& loader = replayer.recording().loader;
  const what_if::LoaderChange change = replay::loader_change(loader, prediction.what_if);
  vary_unmodelled_pinning(replayer.recording(), prediction, variations);
  if (!change.is_set()) return;
  const replay::LoaderPlan plan(loader, change);
  list_loader_assumptions(loader, change, plan, prediction.assumptions);
  if (plan.unchanged) return;

  using what_if::LoaderChange;
  const auto add = [&](const char* name, const char* cause, const char* remedy, std::vector<Alternative> readings) {
    variations.push_back({name, cause, remedy, Spread::readings, false, std::move(readings)});
  };
  const Nanoseconds missed =
      prediction.baseline - replayer.run(prediction.source, {.loader = change.facts()}, {.loader = {.always = true}});
  variations.push_back({.name = "loader_control",
                        .cause = "how far the simulated loader differs from the recorded one",
                        .remedy = "record a longer window",
                        .alternatives = {{.formula = [=](Nanoseconds time) { return time + missed; }}}});
  add("loader_start", "how many batches were ready when the recording began", "record a longer window",
      {perturbed({.loader = {.other_start = true}})});
  if (plan.recorded.workers > 0 && plan.setup.workers > plan.recorded.workers) {
    const double fed =
        1 - most_gain_once_fed * infer::starvation(loader, infer::simulated_setup(loader, plan.recorded));
    variations.push_back(
        {.name = "idle_cores",
         .cause = "how much faster the host runs once it does not wait for batches",
         .remedy = "record a run with more workers",
         .alternatives = {perturbed({.host_time = fed, .pageable_time = fed, .loader = {.preparation_time = fed}})}});
  }
  if (plan.adds_pinner) {
    const char* remedy = "record a run with pin_memory=True";
    variations.push_back({.name = "pinning_time",
                          .cause = "how long the loader's thread takes to pin a batch",
                          .remedy = remedy,
                          .alternatives = {perturbed({.loader = {.pinning_time = longest_pinning}}),
                                           perturbed({.loader = {.pinning_time = shortest_pinning}})}});
    variations.push_back({.name = "interpreter_lock",
                          .cause = "how often the pinning thread holds the program up with Python's interpreter lock",
                          .remedy = remedy,
                          .alternatives = {perturbed({.loader = {.spared_handover = 0}}),
                                           perturbed({.loader = {.spared_handover = 1}})}});
  }
  const auto workers = static_cast<int>(plan.recorded.workers);
  // Workers that finish in two even groups have the rhythm of half as many.
  if (loader.workers_from_rhythm && !change.recorded_workers) {
    add("recorded_workers", "the number of workers in the recording", "give --recorded-workers",
        {had(&LoaderChange::recorded_workers, workers - 1), had(&LoaderChange::recorded_workers, 2 * workers)});
  }
  if (!loader.workers && !change.recorded_workers) {
    add("recorded_workers", "the number of workers in the recording", "give --recorded-workers",
        {had(&LoaderChange::recorded_workers, std::max(2 * workers, usual_workers))});
  }
  // A framework may keep more threads than it lets run at once.
  if (loader.is_pool && loader.work && !change.recorded_workers) {
    const Duration period =
        Duration(loader.asks.back().taken() - loader.asks.front().taken()) / (loader.asks.size() - 1);
    const double at_once =
        std::clamp<double>(std::round(loader.work->total / std::max(period, Duration(1))), 1, workers);
    add("recorded_workers", "the number of workers in the recording", "give --recorded-workers",
        {had(&LoaderChange::recorded_workers, static_cast<int>(at_once))});
  }
  if (!change.recorded_prefetch && workers > 0) {
    add("recorded_prefetch", "how many batches the recorded workers could be ahead", "give --recorded-prefetch",
        {had(&LoaderChange::recorded_prefetch, 1), had(&LoaderChange::recorded_prefetch, 4)});
  }
  if (!change.cores) {
    add("loader_cores", "whether the host has cores for more workers", "give --loader-cores",
        {had(&LoaderChange::cores, std::max(1.0, static_cast<double>(workers)))});
  }
  if (!change.storage_streams) {
    add("storage_streams", "whether the storage was at its limit", "give --storage-streams",
        {had(&LoaderChange::storage_streams, std::max(1.0, plan.workers_fetching))});
  }
  if (!plan.fetch_share && (change.cores || change.storage_streams)) {
    add("fetch_share", "how much of the workers' time is spent reading data", "give --recorded-fetch-share",
        {had(&LoaderChange::recorded_fetch_share, 0.5), had(&LoaderChange::recorded_fetch_share, 1.0)});
  }
}

}  // namespace linkcast::predict
