#include "sim/choice/pricing.hpp"

#include <fmt/format.h>

#include <set>

#include "models/topology.hpp"
#include "sim/predict/gpu_findings.hpp"
#include "sim/what_if/knobs.hpp"
#include "sim/what_if/seating.hpp"

namespace linkcast::choice {
namespace {

bool is_guessed(const predict::Prediction& prediction) { return !prediction.what_if.to && !prediction.source_stated; }

struct Rental {
  std::size_t machines = 1;
  std::size_t gpus = 1;  // in all of them
  std::size_t gpus_used = 1;
};

Rental rental_for(const replay::Recording& recording, const predict::Prediction& prediction) {
  const program::Job& job = recording.job;
  const what_if::WhatIf& what_if = prediction.what_if;
  const models::System& system = system_sold(prediction);
  const std::size_t ranks = what_if.ranks.size(job.world_size);
  const std::size_t used = std::max({ranks * job.gpus_per_rank, job.devices.size(), std::size_t{1}}) * what_if.replicas;
  // A recording machine without a topology gets a guessed one, which does not change what was listed.
  const bool is_one_gpu = system.topology.empty() || (!what_if.to && !recording.source.guessed_fabric.empty());
  if (is_one_gpu) return {used, used, used};
  const std::size_t each = models::Topology(system).gpus();
  std::size_t machines = (used + each - 1) / each;
  if (ranks > 0) {
    std::set<std::size_t> nodes;
    for (const std::size_t place : what_if::place_ranks(system, job.world_size, what_if, job.gpus_per_rank)) {
      nodes.insert(place / each);
    }
    machines = std::max(machines, nodes.size());
  }
  return {machines, machines * each, used};
}

std::string describe_basis(const PriceList& prices, const Offer& offer, const Rental& rental, int replicas) {
  std::vector<std::string> remarks;
  if (prices.wants_spot()) remarks.emplace_back(offer.is_spot ? "spot" : "no spot price");
  if (!offer.region.empty()) remarks.push_back(offer.region);
  if (offer.dearest > offer.per_hour) {
    remarks.push_back("the cheapest offer; the dearest is " + format_price(offer.dearest, prices.currency()));
  }
  std::string basis = fmt::format("{}{} an hour", rental.machines > 1 ? fmt::format("{} x ", rental.machines) : "",
                                  format_price(offer.per_hour, prices.currency()));
  if (!remarks.empty()) basis += fmt::format(" ({})", fmt::join(remarks, ", "));
  if (replicas > 1) basis += fmt::format(", shared by {} replicas", replicas);
  if (rental.gpus_used < rental.gpus)
    basis += fmt::format(", with {} of {} GPUs idle", rental.gpus - rental.gpus_used, rental.gpus);
  return basis;
}

}  // namespace

const models::System& system_sold(const predict::Prediction& prediction) {
  return prediction.what_if.to ? *prediction.what_if.to : prediction.source;
}

std::optional<predict::Price> price_of(const PriceList& prices, const replay::Recording& recording,
                                       const predict::Prediction& prediction) {
  const Offer* offer = is_guessed(prediction) ? nullptr : prices.find(system_sold(prediction).name);
  if (offer == nullptr) return std::nullopt;
  const Rental rental = rental_for(recording, prediction);
  const int replicas = prediction.what_if.replicas;
  return predict::Price{.per_hour = offer->per_hour * static_cast<double>(rental.machines) / replicas,
                        .machines = rental.machines,
                        .currency = prices.currency(),
                        .basis = describe_basis(prices, *offer, rental, replicas)};
}

std::size_t machines_for(const replay::Recording& recording, const predict::Prediction& prediction) {
  return rental_for(recording, prediction).machines;
}

double work_of(const replay::Recording& recording, const what_if::WhatIf& what_if) {
  const std::size_t recorded = std::max<std::size_t>(recording.job.world_size, 1);
  return what_if.data.scale * static_cast<double>(what_if.ranks.size(recorded)) / static_cast<double>(recorded);
}

void add_prices(const PriceList& prices, const replay::Recording& recording,
                std::span<predict::Prediction> predictions) {
  std::vector<std::string> missing;
  for (predict::Prediction& prediction : predictions) {
    prediction.price = price_of(prices, recording, prediction);
    const std::string& name = system_sold(prediction).name;
    if (!prediction.price && !is_guessed(prediction) && std::ranges::count(missing, name) == 0) missing.push_back(name);
  }
  for (std::size_t index = 0; index < predictions.size(); ++index) {
    predict::Prediction& prediction = predictions[index];
    const models::Gpu* own = prediction.target_gpu;
    if (!prediction.price) {
      prediction.notes.push_back(is_guessed(prediction)
                                     ? "The recording machine is a guess, so it has no price. Name it with --from, or "
                                       "other machines with --to."
                                     : prices.explain_missing(missing));
    } else if (prediction.what_if.to && prediction.what_if.to->gpu.empty() && prediction.gpu != nullptr) {
      prediction.notes.push_back(fmt::format("{} names no GPU, so its price is taken to include the {}.",
                                             prediction.what_if.to->name, prediction.gpu->called.front()));
    } else if (predict::lacks_own_gpu(prediction) && !is_followed_by_own_gpu(predictions, index)) {
      prediction.notes.push_back(fmt::format(
          "The price of {} is with its {}, but the time is with {}.{}", prediction.target.name, own->called.front(),
          prediction.gpu != nullptr ? "the " + prediction.gpu->called.front() : "the recording's GPU",
          prediction.recorded_gpu != nullptr ? fmt::format(" For its own time, use --gpu {}.", own->name) : ""));
    }
  }
}

bool is_followed_by_own_gpu(std::span<const predict::Prediction> predictions, std::size_t index) {
  if (index + 1 >= predictions.size()) return false;
  const predict::Prediction& one = predictions[index];
  const what_if::WhatIf& next = predictions[index + 1].what_if;
  if (one.what_if.gpu != nullptr || next.gpu == nullptr || next.gpu != one.target_gpu) return false;
  what_if::WhatIf same = next;
  same.gpu = nullptr;
  same.name = one.what_if.name;
  return describe(same) == describe(one.what_if);
}

}  // namespace linkcast::choice
