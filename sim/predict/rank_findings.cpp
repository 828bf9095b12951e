#include "sim/predict/rank_findings.hpp"

#include <fmt/core.h>

#include "models/cluster.hpp"
#include "sim/replay/job_target.hpp"

namespace linkcast::predict {
namespace {

// The least error of the model in a collective's time. A job's collectives differ from those of nccl-tests, to which
// the regimes are fitted.
constexpr double least_collective_error = 0.25;

std::size_t nodes_in_use(const replay::Routes& routes) {
  const std::size_t node_gpus = routes.fabric().topology().gpus();
  std::set<std::size_t> nodes;
  for (const std::size_t place : routes.seating().places) nodes.insert(place / node_gpus);
  return nodes.size();
}

// What a system of one GPU became for a job of several.
std::string describe_cards(const replay::Routes& target, const program::Job& job) {
  const std::string& name = target.system().name;
  const std::size_t ranks = target.seating().places.size();
  const std::size_t nodes = nodes_in_use(target);
  const std::size_t node_gpus = target.fabric().topology().gpus();
  if (ranks == 0) {
    return fmt::format("that the {} GPUs are cards like that of {}, without NVLink", job.devices.size(), name);
  }
  if (node_gpus == 1) return fmt::format("that the {} ranks run on {} nodes like {}", ranks, nodes, name);
  const bool has_nvlink = std::ranges::any_of(target.system().topology, models::is_nvlink);
  return fmt::format("that the {} ranks run on {} cards like that of {}, each with a host link of its own{}", ranks,
                     nodes > 1 ? fmt::format("{} nodes of up to {}", nodes, node_gpus) : std::to_string(ranks), name,
                     has_nvlink ? "" : " and no NVLink");
}

}  // namespace

void list_rank_assumptions(const replay::Replayer& replayer, const replay::Retiming& change, Prediction& prediction) {
  const program::Job& job = replayer.recording().job;
  const what_if::WhatIf& what_if = prediction.what_if;
  const auto assume = [&](std::string text) { prediction.assumptions.push_back(std::move(text)); };
  if (replayer.recording().data_parallel && job.collectives.empty()) return;
  if (replay::becomes_cards(replayer.recording(), what_if)) assume(describe_cards(change.target, job));
  if (job.collectives.empty()) return;
  if (what_if.extra_latency > Duration(0) || (what_if.latency_scale != 1 && what_if.link != "network")) {
    assume("that this change of latency leaves collectives alone");
  }
  const bool has_added_exchange = replayer.recording().data_parallel != nullptr;
  if (job.world_size == 1 && !has_added_exchange && (what_if.to || what_if.needs_topology())) {
    assume("that the job has one rank, since the trace does not say");
  }
  // Taking NVLink out changes no time if PCIe was guessed, so the guess is named then too.
  const bool changes_times = change.collectives.changes_times();
  const std::string& fabric = replayer.recording().source.guessed_fabric;
  if (has_added_exchange) {
    if (!fabric.empty() && !what_if.to && !what_if.ranks.nvlink) {
      assume(fmt::format("that the ranks' GPUs are joined {} (no --to)", fabric));
    }
  } else if (!fabric.empty() && (changes_times || what_if.ranks.nvlink)) {
    assume(fmt::format("that the recording's GPUs were joined {} ({})", fabric,
                       replayer.recording().source.stated ? "--from has no topology" : "no --from"));
  }
  if (!changes_times) return;
  if (what_if.ranks.size(job.world_size) > job.world_size) {
    assume("that added ranks run as fast as the recorded ones, each with a batch of the recorded size");
  }
  const std::size_t nodes = nodes_in_use(change.target);
  if (nodes < 2) return;
  if (what_if.to && !models::has_network(*what_if.to)) assume("that each node has one InfiniBand card of 200 Gb/s");
  assume(fmt::format("that the network between {} nodes of {} has no congestion, and works {} GPUDirect RDMA", nodes,
                     prediction.target.name, prediction.target.direct.network ? "with" : "without"));
}

void vary_collectives(const replay::Replayer& replayer, const Prediction& prediction, Variations& variations) {
  const program::Job& job = replayer.recording().job;
  const what_if::WhatIf& what_if = prediction.what_if;
  if (job.collectives.empty()) return;
  const replay::Retiming change(replayer.recording(), prediction.target, what_if);
  if (!change.collectives.changes_times()) return;
  const auto with = [](replay::NcclPerturbation perturbation) { return perturbed({.nccl = perturbation}); };
  const bool stated = replayer.recording().source.states_fabric();
  Variation rest{
      .name = "collective_rest",
      .cause = "why the recorded collectives took longer than their links need",
      .remedy = stated ? "record all ranks, on a machine like the target" : "record all ranks, and give --from",
      .spread = Spread::readings};
  // The prediction scales that time for a collective that is recorded whole on a stated machine, and keeps it
  // otherwise.
  const auto scales = [=](const program::Job::Collective& kind) { return stated && kind.whole; };
  if (!std::ranges::all_of(job.collectives, scales)) rest.alternatives.push_back(with({replay::NcclRest::scales}));
  if (std::ranges::any_of(job.collectives, scales)) rest.alternatives.push_back(with({replay::NcclRest::stays}));
  if (what_if.to) rest.alternatives.push_back(with({replay::NcclRest::vanishes}));
  if (!replayer.recording().data_parallel) variations.push_back(std::move(rest));
  const double error = std::max(least_collective_error, change.collectives.target_spread());
  const double faster = std::min(1 - least_collective_error, 1 / (1 + error));
  variations.push_back({.name = "collective_model",
                        .cause = "the model's error in the time of collectives",
                        .remedy = "run the job on such a machine, and give its traces to linkcast validate --against",
                        .alternatives = {with({.change = faster}), with({.change = 1 + error})}});
  if (std::ranges::count(job.collectives, std::uint64_t{0}, &program::Job::Collective::bytes) > 0) {
    variations.push_back({.name = "collective_size",
                          .cause = "the sizes that were guessed for collectives",
                          .remedy = "record with linkcast capture, or with record_shapes=True",
                          .spread = Spread::readings,
                          .alternatives = {with({replay::NcclRest::is_all})}});
  }
}

}  // namespace linkcast::predict
