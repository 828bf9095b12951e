#include "sim/predict/notes.hpp"

#include <fmt/format.h>

#include <utility>

#include "models/base/text.hpp"
#include "sim/predict/machine_findings.hpp"
#include "sim/predict/variation.hpp"
#include "sim/program/summary.hpp"
#include "sim/what_if/host.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::predict {
namespace {

// A speed-up is printed to two decimals, so a smaller loss does not show.
constexpr double visibly_slower = 1.01;

constexpr std::string_view slower_between_gpus = "the GPUs share links, or reach each other more slowly";

double host_link_rate(const models::System& system, models::Direction direction) {
  return system.host_link.pinned[direction].bandwidth.value.bytes_per_second;
}

what_if::WhatIf with_links_alone(const Prediction& prediction) {
  what_if::WhatIf what_if = prediction.what_if;
  if (what_if.to) {
    what_if.to = what_if::links_alone(prediction.source, *what_if.to, what_if.method == models::Method::migration);
  }
  return what_if;
}

// Whether any time can depend on the figures that belong to a host.
bool depends_on_host(const replay::Recording& recording, const Prediction& prediction) {
  return prediction.pageable_share.h2d + prediction.pageable_share.d2h > 0 || prediction.what_if.method ||
         !recording.host_use.kernels.empty();
}

// Whether the row only repeats the one before it with another GPU.
bool repeats_with_gpu(std::span<const Prediction> predictions, std::size_t index) {
  if (index == 0) return false;
  what_if::WhatIf what_if = predictions[index].what_if;
  const what_if::WhatIf& before = predictions[index - 1].what_if;
  what_if.name = before.name;
  return std::exchange(what_if.gpu, before.gpu) != before.gpu && describe(what_if) == describe(before);
}

void split_off_host(const replay::Replayer& replayer, Prediction& prediction, bool is_explained) {
  if (!prediction.what_if.to || !depends_on_host(replayer.recording(), prediction)) return;
  const what_if::WhatIf what_if = with_links_alone(prediction);
  const Nanoseconds time = replayer.run(replayer.target_of(prediction.source, what_if), what_if);
  if (time == prediction.predicted) return;
  prediction.links_alone = time;
  const Duration part = std::chrono::abs(prediction.predicted - time);
  if (is_explained || part < noticeable_share * Duration(time)) return;
  const bool stages = what_if::needs_staging(prediction.target);
  const bool staging_differs = stages != what_if::needs_staging(prediction.source) &&
                               prediction.pageable_share.h2d + prediction.pageable_share.d2h > 0;
  const std::string_view how = !staging_differs ? "has its own rates for the host's copies and page faults"
                               : stages         ? "must copy pageable memory through pinned buffers"
                                                : "reads pageable memory directly";
  prediction.notes.push_back(
      fmt::format("The system {} {}, which {} {}. Its links alone would give {}.", quote(prediction.target.name), how,
                  prediction.predicted < time ? "saves" : "adds", format_duration(part), format_duration(time)));
}

// Without this, a link that needs no staging would seem to gain too little.
void note_page_faults(const replay::Recording& recording, Prediction& prediction) {
  if (what_if::needs_staging(prediction.target) || prediction.pageable_share.h2d + prediction.pageable_share.d2h == 0 ||
      prediction.what_if.ranks.moves_ranks() || prediction.what_if.data.is_set())
    return;
  const replay::Retiming retiming(recording, prediction.target, prediction.what_if);
  Duration faults{};
  for (const Index index : recording.program.launched) {
    const traces::Op& op = recording.program.trace.ops[index];
    if (op.crosses_host_link() && retiming.copies.method_of(op) == models::Method::pageable)
      faults += retiming.copies.faults_of(op, op.time.length());
  }
  if (faults < (visibly_slower - 1) * Duration(prediction.predicted)) return;
  prediction.notes.push_back(fmt::format(
      "Pageable copies spend about {} on page faults in new host memory, on any link. Reuse or pin those buffers.",
      format_duration(faults)));
}

void explain_engines(const replay::Replayer& replayer, Prediction& prediction) {
  if (!copies_side_by_side(replayer.recording().job, prediction.target)) return;
  models::System in_turn = prediction.target;
  in_turn.copy_engines = 2;
  const Nanoseconds time = replayer.run(in_turn, prediction.what_if);
  if (prediction.predicted < visibly_slower * Duration(time)) return;
  prediction.notes.push_back(fmt::format(
      "{} copy engines are slower than two: copies that share the link all end late, and so do the kernels that wait "
      "for the first of them. If the GPU takes them in turn, as an H100 does, the time is {}.",
      prediction.target.copy_engines, format_duration(time)));
}

void note_pinning_thread(const replay::Recording& recording, Prediction& prediction) {
  if (prediction.what_if.loader.pinning || !replay::loader_change(recording.loader, prediction.what_if).pinning) return;
  prediction.notes.emplace_back(
      "The DataLoader's batches are pinned by its one thread, as with pin_memory=True, and that time is counted.");
}

// A run with the recording's host.
struct LinkRun {
  std::string name;
  what_if::WhatIf what_if;
  models::System target;
  Nanoseconds time{};
  std::string other_changes;
};

LinkRun link_run_of(const replay::Replayer& replayer, const Prediction& prediction) {
  LinkRun run{
      prediction.change, with_links_alone(prediction), {}, prediction.links_alone.value_or(prediction.predicted)};
  run.target = replayer.target_of(prediction.source, run.what_if);
  what_if::WhatIf rest = prediction.what_if;
  rest.name.clear();
  rest.to.reset();
  rest.bandwidth_scale = 1;
  run.other_changes = describe(rest);
  return run;
}

bool has_faster_link(const LinkRun& one, const LinkRun& other) {
  const auto ratio = [&](models::Direction direction) {
    return host_link_rate(one.target, direction) / host_link_rate(other.target, direction);
  };
  const auto [least, most] = std::minmax({ratio(models::Direction::h2d), ratio(models::Direction::d2h)});
  // A target that keeps the data elsewhere has a note of its own.
  return one.target.data_on == other.target.data_on && one.other_changes == other.other_changes && least >= 1 &&
         most > visibly_slower;
}

struct Schedule {
  std::vector<Index> copies;  // those of each GPU and direction, in the order in which they start
  Duration kernel_time{};     // summed, so kernels that share the GPU add more
};

Schedule schedule_of(const replay::Replayer& recorded, const LinkRun& run) {
  const std::shared_ptr<const replay::Replayer> replayer = recorded.under(run.what_if);
  const engine::Timeline timeline = replayer->timeline(run.target, run.what_if);
  const std::span<const graph::Node> nodes = replayer->built().graph.nodes();
  const traces::Trace& trace = replayer->recording().program.trace;
  Schedule schedule;
  for (Index node = 0; node < nodes.size(); ++node) {
    if (nodes[node].is_transfer()) schedule.copies.push_back(node);
    if (nodes[node].is_op() && !nodes[node].is_nccl && trace.ops[nodes[node].op].kind == traces::OpKind::kernel) {
      schedule.kernel_time += timeline[node].length();
    }
  }
  std::ranges::stable_sort(schedule.copies, {}, [&](Index node) {
    const traces::Op& op = trace.ops[nodes[node].op];
    return std::tuple(replayer->recording().job.gpu_of(op), program::direction_of(op), timeline[node].start);
  });
  return schedule;
}

std::string why_slower(const replay::Replayer& replayer, const LinkRun& fast, const LinkRun& slow) {
  // Give the slower link's machine the faster rates. If that explains under half of the loss, they are not to blame.
  models::System widened = slow.target;
  for (const models::Direction direction : models::directions) {
    widened.host_link.pinned[direction].bandwidth = fast.target.host_link.pinned[direction].bandwidth;
  }
  if (replayer.run(widened, slow.what_if) < (slow.time + fast.time) / 2) {
    const program::Job& job = replayer.recording().job;
    if (job.devices.size() > 1 || job.reaches_peers() || fast.what_if.ranks.size(1) > 1)
      return std::string(slower_between_gpus);
    if (!replayer.recording().host_use.kernels.empty()) return "kernels that use host memory wait longer on it";
    return "it has more latency, or keeps less of its rate while both directions are busy";
  }
  const Schedule on_fast = schedule_of(replayer, fast);
  const Schedule on_slow = schedule_of(replayer, slow);
  if (on_fast.kernel_time > visibly_slower * on_slow.kernel_time) {
    return "kernels of several streams meet and share the GPU, so they end together and hide fewer of the copies";
  }
  if (on_fast.copies != on_slow.copies) {
    return "copies become ready in another order, and a copy engine takes them as they come, so kernels wait longer "
           "for theirs";
  }
  return "work starts earlier, and so takes the GPU or the link from work that more depends on";
}

void explain_slower_links(const replay::Replayer& replayer, std::span<Prediction> predictions) {
  const Prediction& any = predictions.front();
  std::vector<LinkRun> runs;
  for (const Prediction& prediction : predictions) runs.push_back(link_run_of(replayer, prediction));
  runs.push_back({"the recording's", {}, any.source, any.baseline, describe(what_if::WhatIf())});
  std::vector<std::size_t> held_by_other_links;
  for (std::size_t index = 0; index < predictions.size(); ++index) {
    const LinkRun* best = nullptr;
    for (const LinkRun& other : runs) {
      if (has_faster_link(runs[index], other) && (best == nullptr || other.time < best->time)) best = &other;
    }
    if (best == nullptr || runs[index].time < visibly_slower * Duration(best->time)) continue;
    const std::string reason = why_slower(replayer, runs[index], *best);
    if (reason == slower_between_gpus) {
      held_by_other_links.push_back(index);
      continue;
    }
    predictions[index].notes.push_back(
        fmt::format("The link of \"{}\" is faster than {}, yet the run is slower: {}.", runs[index].name,
                    best == &runs.back() ? best->name : "that of \"" + best->name + '"', reason));
  }
  // This is common among servers, so they share one sentence.
  std::vector<std::string> names;
  for (const std::size_t index : held_by_other_links) {
    const std::string name = quote(predictions[index].target.name);
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  for (const std::size_t index : held_by_other_links) {
    predictions[index].notes.push_back(
        fmt::format("On {}, the host link is faster than on another machine here, yet the run is slower: {}.",
                    fmt::join(names, ", "), slower_between_gpus));
  }
}

}  // namespace

void add_notes(const replay::Replayer& replayer, std::span<Prediction> predictions) {
  if (predictions.empty()) return;
  for (std::size_t index = 0; index < predictions.size(); ++index) {
    Prediction& prediction = predictions[index];
    split_off_host(replayer, prediction, repeats_with_gpu(predictions, index));
    note_page_faults(replayer.recording(), prediction);
    explain_engines(replayer, prediction);
    note_pinning_thread(replayer.recording(), prediction);
  }
  explain_slower_links(replayer, predictions);
}

}  // namespace linkcast::predict
