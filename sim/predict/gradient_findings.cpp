#include "sim/predict/gradient_findings.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/base/rounding.hpp"
#include "models/base/units.hpp"
#include "sim/replay/data_parallel.hpp"

namespace linkcast::predict {
namespace {

using GradientEvidence = program::Training::Evidence;

// Assumed: while it runs, an all-reduce takes up to this share of the GPU from the backward pass. NCCL's kernels hold
// a multiprocessor for each channel, and NVLink servers use 16 to 32 channels of their 108 or more.
constexpr double most_taken_by_nccl = 0.25;

std::string_view origin_of_size(const replay::DataParallel& parallel) {
  if (parallel.plan.gradient_bytes) return "as given";
  return parallel.training.evidence == GradientEvidence::shapes ? "from the trace's shapes"
                                                                : "estimated from the optimizer's kernels";
}

Alternative with_gradient_bytes(double bytes) {
  return {.change_what_if = [bytes](what_if::WhatIf& other) { other.ranks.gradient_bytes = std::llround(bytes); }};
}

Alternative with_bucket_bytes(std::uint64_t bytes) {
  return {.change_what_if = [bytes](what_if::WhatIf& other) { other.ranks.bucket_bytes = bytes; }};
}

// Where the gradients' sizes are unknown, other buckets stand in for another order. A language model's embedding is
// complete last, and may be half of its bytes. A convolutional network's last layers hold most of its.
void vary_gradient_order(const replay::DataParallel& parallel, Variations& variations) {
  if (parallel.training.evidence == GradientEvidence::shapes) return;
  const std::uint64_t cap = parallel.plan.bucket_bytes.value_or(program::ddp_bucket_bytes);
  const bool sees_pass = parallel.training.evidence != GradientEvidence::steps;
  variations.push_back(
      {.name = "gradient_order",
       .cause = "how late in the backward pass the large gradients come",
       .remedy = "record with torch.profiler and record_shapes=True",
       .alternatives = {with_bucket_bytes(std::max(cap, parallel.gradient_bytes / (sees_pass ? 2 : 1))),
                        with_bucket_bytes(cap / 4)}});
}

// How long the all-reduces run beside other work, which they may slow.
Nanoseconds hidden_exchange_time(const replay::Replayer& replayer, const Prediction& prediction) {
  const engine::Timeline timeline = replayer.timeline(prediction.target, prediction.what_if);
  const std::span<const graph::Node> nodes = replayer.built().graph.nodes();
  std::vector<Interval> exchanges;
  for (const graph::NcclNodes& kernel : replayer.built().nccl) exchanges.push_back(timeline[kernel.moving]);
  const BusyTime exchanging(std::move(exchanges));
  Nanoseconds hidden{};
  for (Index node = 0; node < nodes.size(); ++node) {
    if (nodes[node].is_op() && !nodes[node].is_nccl && !nodes[node].on_link)
      hidden += exchanging.during(timeline[node]);
  }
  return hidden;
}

}  // namespace

void describe_gradient_exchange(const replay::Replayer& replayer, Prediction& prediction) {
  const replay::DataParallel* parallel = replayer.recording().data_parallel.get();
  if (parallel == nullptr || !parallel->plan.exchanges) return;
  prediction.notes.push_back(fmt::format(
      "Each rank runs the recorded batch, and all-reduces {} of gradients ({}) in {} bucket{} a step, as PyTorch's DDP "
      "does. Samples per second grow by the speed-up times the number of ranks.",
      format_bytes(parallel->gradient_bytes), origin_of_size(*parallel), parallel->buckets,
      parallel->buckets == 1 ? "" : "s"));
  const auto assume = [&](const char* text) { prediction.assumptions.emplace_back(text); };
  switch (parallel->training.evidence) {
    case GradientEvidence::shapes: break;
    case GradientEvidence::operators: assume("that all gradients are of one size"); break;
    case GradientEvidence::thread: assume("that the backward pass produces gradients at an even pace"); break;
    case GradientEvidence::steps:
      assume("that the last two thirds of each step's kernels are its backward pass");
      break;
  }
  if (parallel->training.accumulates() && !prediction.what_if.ranks.no_sync) {
    assume("that of the backward passes before an optimizer's step only the last exchanges gradients (--no-sync)");
  }
  if (!replayer.recording().loaders.empty() && !prediction.what_if.loader.jobs) {
    assume("that each rank's loader has the cores and the storage that the recorded one had (--loader-jobs)");
  }
}

void vary_gradient_exchange(const replay::Replayer& replayer, const Prediction& prediction, Variations& variations) {
  const replay::DataParallel* parallel = replayer.recording().data_parallel.get();
  if (parallel == nullptr || !parallel->plan.exchanges) return;
  const std::optional<program::ParameterEstimate>& size = parallel->training.size;
  if (!parallel->plan.gradient_bytes && size && size->least_bytes < size->most_bytes) {
    variations.push_back(
        {.name = "gradient_bytes",
         .cause = "the gradients' size, which is estimated from the optimizer's kernels",
         .remedy = "give --gradient-bytes",
         .alternatives = {with_gradient_bytes(size->most_bytes), with_gradient_bytes(size->least_bytes)}});
  }
  vary_gradient_order(*parallel, variations);
  if (parallel->training.accumulates() && !prediction.what_if.ranks.no_sync) {
    variations.push_back(
        {.name = "no_sync",
         .cause = "whether every backward pass of a step exchanges its gradients",
         .remedy = "give --no-sync on or off",
         .spread = Spread::readings,
         .alternatives = {{.change_what_if = [](what_if::WhatIf& all) { all.ranks.no_sync = false; }}}});
  }
  constexpr const char* record_two = "record the job on two or more GPUs";
  // gradient_as_bucket_view=True halves this work. Buffers to broadcast and a search for unused parameters add to it.
  variations.push_back({.name = "ddp_work",
                        .cause = "the time of DDP's own calls and copies",
                        .remedy = record_two,
                        .alternatives = {perturbed({.ddp_work = 2}), perturbed({.ddp_work = 0.5})},
                        .opposite_ratio = 0.5});
  const Nanoseconds lost = scaled(hidden_exchange_time(replayer, prediction), most_taken_by_nccl);
  variations.push_back({.name = "nccl_share",
                        .cause = "how much the all-reduces slow the kernels beside them",
                        .remedy = record_two,
                        .alternatives = {{.formula = [lost](Nanoseconds time) { return later(time, lost); }}}});
}

}  // namespace linkcast::predict
