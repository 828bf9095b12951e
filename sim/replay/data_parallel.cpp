#include "sim/replay/data_parallel.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/kernel_time.hpp"
#include "sim/graph/graph_editor.hpp"
#include "sim/graph/profiler_cost.hpp"
#include "sim/replay/gpu_model.hpp"

namespace linkcast::replay {
namespace {

// What DDP costs the host, in traced kernel launches, which follow the host's speed. Measured in PyTorch 2.11's traces
// of ResNet-50 and GPT-2 with one rank.
constexpr double launches_per_gradient_copy = 2.5;
constexpr double launches_per_all_reduce = 26;
// For a GPU that is not in the table.
constexpr Bandwidth assumed_memory_bandwidth{1e12};

std::uint64_t gradient_bytes_of(const program::Training& training, const ExchangePlan& plan) {
  if (training.passes.empty()) {
    throw UnanswerableError(
        "the trace has no kernel launch to put a gradient exchange after; for independent jobs use "
        "--replicas");
  }
  if (plan.gradient_bytes) return *plan.gradient_bytes;
  // No model is near this, and sums of buckets stay far from overflowing.
  constexpr double most_bytes = 0x1p50;
  if (training.size) return std::llround(std::min(training.size->bytes, most_bytes));
  constexpr std::string_view by_option = "give --gradient-bytes, the trained parameters times the bytes of each";
  if (training.evidence == program::Training::Evidence::steps) {
    throw UnanswerableError(fmt::format(
        "the trace has no NCCL kernel and shows no backward pass; if it is training, {}; for independent jobs use "
        "--replicas",
        by_option));
  }
  throw UnanswerableError(fmt::format(
      "the trace does not tell how large the gradients are; {}, or record with torch.profiler and record_shapes=True",
      by_option));
}

}  // namespace

std::optional<ExchangePlan> plan_exchange(const Recording& recording, const what_if::WhatIf& what_if, double own_work) {
  const what_if::RankChange& change = what_if.ranks;
  if (!change.ranks || recording.data_parallel) return std::nullopt;
  if (recording.job.world_size > 1 || !recording.program.trace.exchanges.empty()) {
    if (!change.gradient_bytes && !change.bucket_bytes && !change.no_sync) return std::nullopt;
    throw UnanswerableError(
        "the trace is of a job with ranks, whose collectives the added ones join; leave out --gradient-bytes, "
        "--bucket-size and "
        "--no-sync");
  }
  if (recording.job.devices.size() > 1) {
    throw UnanswerableError(fmt::format(
        "the trace has {} GPUs and no NCCL kernel; for --ranks record one GPU, or for independent jobs use --replicas",
        recording.job.devices.size()));
  }
  if (*change.ranks == 1) return ExchangePlan();
  return ExchangePlan{.exchanges = true,
                      .gradient_bytes = change.gradient_bytes,
                      .bucket_bytes = change.bucket_bytes,
                      .no_sync = change.no_sync.value_or(true),
                      .gpu = gpu_under(recording, what_if),
                      .own_work = own_work};
}

std::unique_ptr<const Recording> with_exchange(const Recording& recording, const ExchangePlan& plan) {
  const program::Program& program = recording.program;
  program::Training training;
  std::uint64_t bytes = 0;
  if (plan.exchanges) {
    training = program::find_training(program.trace, program.window);
    bytes = gradient_bytes_of(training, plan);
  }
  std::vector<std::vector<program::Bucket>> passes;
  std::size_t most = 0;
  for (const program::BackwardPass& pass : training.passes) {
    if (plan.no_sync && !pass.ends_step) continue;
    most = std::max(most, passes.emplace_back(program::fill_buckets(pass, bytes, plan.bucket_bytes)).size());
  }
  const auto added = std::make_shared<const DataParallel>(
      DataParallel{plan, std::move(training), bytes, most, {program.trace, passes}});
  auto changed =
      std::make_unique<Recording>(added->exchange.trace, program.window,
                                  recording.source.stated ? std::optional(recording.source.system) : std::nullopt);
  changed->data_parallel = added;
  return changed;
}

graph::BuiltGraph with_exchange_calls(const Recording& recording, graph::BuiltGraph built) {
  const DataParallel* parallel = recording.data_parallel.get();
  if (parallel == nullptr || parallel->training.has_ddp) return built;
  const program::Program& program = recording.program;
  const Duration launch = parallel->plan.own_work * Duration(graph::launch_time(program));
  graph::GraphEditor editor(built.graph);
  for (const auto& [index, tensors] : parallel->exchange.added) {
    const traces::Op& op = program.trace.ops[index];
    const auto step = std::ranges::lower_bound(program.steps, op.call, {}, &program::Step::call);
    if (step == program.steps.end() || step->call != op.call) continue;
    const double launches = op.is_nccl ? launches_per_all_reduce : tensors * launches_per_gradient_copy;
    for (graph::GraphEditor::Arc* arc : editor.causes(built.node_of_step[step - program.steps.begin()])) {
      if (arc->edge.cause == graph::Cause::host_order) arc->edge.lag += rounded(launches * launch);
    }
  }
  return {std::move(editor).finish(), built.unresolved_waits, std::move(built.node_of_step), std::move(built.nccl)};
}

void time_exchange_copies(const Recording& recording, std::span<engine::Task> tasks) {
  const DataParallel* parallel = recording.data_parallel.get();
  if (parallel == nullptr || parallel->training.has_ddp) return;
  const models::Gpu* gpu = parallel->plan.gpu;
  const Bandwidth memory = gpu != nullptr ? models::sustained_bandwidth(*gpu) : assumed_memory_bandwidth;
  for (const auto& [index, tensors] : parallel->exchange.added) {
    const traces::Op& op = recording.program.trace.ops[index];
    if (op.is_nccl) continue;
    // Each gradient is read and written by a kernel of its own.
    const Duration time = memory.time_for(2 * static_cast<double>(op.bytes)) + tensors * models::kernel_latency;
    tasks[index] = {.alone = rounded(parallel->plan.own_work * time)};
  }
}

}  // namespace linkcast::replay
