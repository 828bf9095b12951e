#include "sim/analysis/possible_saving.hpp"

#include "models/base/busy_time.hpp"
#include "sim/graph/other_hypotheses.hpp"
#include "sim/program/opaque_work.hpp"
#include "sim/program/summary.hpp"

namespace linkcast::analysis {
namespace {

double share_saved(Nanoseconds before, Nanoseconds after) {
  return 1 - Duration(after) / std::max(before, Nanoseconds(1));
}

// No graph can save more than this.
Duration time_of_pinned_copies(const LinkComparison& runs) {
  const replay::Recording& recording = runs.replayer.recording();
  const program::Program& program = recording.program;
  const replay::Retiming retiming(recording, runs.target, runs.what_if);
  Duration on_link{};
  Duration recorded{};
  BusyTime busy;
  for (const traces::Op& op : program.trace.ops) {
    if (!op.crosses_host_link() || !contains(program.window, program.trace, op)) continue;
    if (retiming.copies.method_of(op) == models::Method::pageable) continue;
    on_link += retiming.target.host_route(recording.job.gpu_of(op), program::direction_of(op)).time(op.bytes);
    recorded += op.time.length();
    busy.add(op.time);
  }
  if (recorded == Duration(0)) return on_link;
  // Of copies that run side by side, as those of several GPUs do, only one can be on the critical path.
  return on_link * (busy.during(program.span) / recorded);
}

std::optional<double> saving_with_other_waits(const LinkComparison& runs, const RunVerdict& verdict,
                                              const TimeByCause& endless_path) {
  // The hypotheses differ only in what the host waits for.
  const Duration on_host = endless_path.of(Bottleneck::host) + endless_path.of(Bottleneck::loader);
  const bool host_matters = on_host >= least_link_saving * Duration(endless_path.total());
  if (verdict.link_saving() >= least_link_saving && !host_matters) return std::nullopt;
  const double least = verdict.host_link_saving() + least_link_saving;
  if (time_of_pinned_copies(runs) < least * Duration(runs.replayer.run(runs.target, runs.what_if))) return std::nullopt;

  const replay::Recording& recording = runs.replayer.recording();
  const std::set<infer::Hypothesis> alike =
      graph::hypotheses_alike(recording.program, recording.loaders, runs.replayer.built());
  double most = 0;
  for (const infer::Hypothesis hypothesis : {infer::Hypothesis::loose, infer::Hypothesis::tight}) {
    // Another loader is simulated under each hypothesis in its own way.
    if (alike.contains(hypothesis) && !replay::loader_change(recording.loader, runs.what_if).is_set()) continue;
    const replay::Replayer other(recording, hypothesis);
    most = std::max(most, share_saved(other.run(runs.target, runs.what_if), other.run(runs.endless, runs.what_if)));
  }
  return most < least ? std::nullopt : std::optional(most);
}

std::optional<double> saving_with_unseen_reads(const LinkComparison& runs, const RunVerdict& verdict) {
  if (runs.replayer.recording().host_use.unseen_share.empty()) return std::nullopt;
  const auto if_read = [&](const models::System& system) {
    return runs.replayer.length(system, runs.what_if, {.unseen_reads = true});
  };
  const double saving = share_saved(if_read(runs.target), if_read(runs.endless));
  return saving < verdict.link_saving() + least_link_saving ? std::nullopt : std::optional(saving);
}

// A graph without its nodes, or a copy without a size, may be all link.
double share_of_opaque_work(const program::Program& program, Nanoseconds length) {
  const program::OpaqueWork opaque = program::find_opaque_work(program);
  return Duration(opaque.whole_graphs + opaque.without_size.h2d + opaque.without_size.d2h) /
         std::max(length, Nanoseconds(1));
}

}  // namespace

std::optional<double> find_possible_saving(const LinkComparison& runs, const RunVerdict& verdict,
                                           const TimeByCause& endless_path) {
  const std::optional<double> saving =
      std::max(saving_with_other_waits(runs, verdict, endless_path), saving_with_unseen_reads(runs, verdict));
  const double opaque = share_of_opaque_work(runs.replayer.recording().program, verdict.length);
  if (opaque < least_link_saving) return saving;
  return std::min(1.0, saving.value_or(verdict.host_link_saving()) + opaque);
}

}  // namespace linkcast::analysis
