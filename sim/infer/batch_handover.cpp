#include "sim/infer/batch_handover.hpp"

#include <algorithm>
#include <span>

#include "models/base/rounding.hpp"
#include "sim/infer/requests.hpp"

namespace linkcast::infer {
namespace {

// Assumed. Casting, scaling, normalising and reordering one tensor of a batch take a kernel or two each. An upload that
// comes after more work than that is the model's own.
constexpr Index most_ops_between_uploads = 8;
// Those kernels run at the speed of the GPU's memory, so together they take less time than the tensor's upload, or than
// this if it is small.
constexpr Nanoseconds longest_small_kernels = most_ops_between_uploads * std::chrono::microseconds(20);

std::span<const traces::Thread::Wait> waits_ending_in(const traces::Thread& thread, Interval time) {
  const auto after = [&](Nanoseconds instant) {
    return std::ranges::upper_bound(thread.waits, instant, {}, [](const auto& wait) { return wait.time.end; });
  };
  return {after(time.start), after(time.end)};
}

// A capture's request holds only the time that was spent blocked. It began with the first wait for a worker.
Nanoseconds start_of_receiving(const program::Program& program, const RecordedLoader& loader,
                               const RecordedLoader::Ask& ask, Nanoseconds gap_start) {
  const Nanoseconds since = std::min(gap_start, ask.request.start);
  const traces::Thread& consumer = program.trace.threads[program.steps[ask.step].thread];
  for (const traces::Thread::Wait& wait : waits_ending_in(consumer, {since, ask.request.end})) {
    if (std::ranges::binary_search(loader.threads, wait.waker))
      return std::clamp(wait.time.start, since, ask.request.start);
  }
  return ask.request.start;
}

Nanoseconds time_of_ops(const program::Program& program, const program::Step& step) {
  Nanoseconds sum{};
  for (const Index op : program.ops_of(step)) sum = later(sum, program.trace.ops[op].time.length());
  return sum;
}

// Follows the consumer from a request until it has gone on from the batch's uploads. Returns the gaps on the way.
std::vector<Interval> follow_uploads(const program::Program& program, Index first, Index end,
                                     std::vector<Index>& uploads) {
  std::vector<Interval> gaps;
  Index ops_since_upload = 0;
  Nanoseconds time_left{};  // for the kernels before the batch's next upload
  for (Index index = first; index < end && ops_since_upload <= most_ops_between_uploads; ++index) {
    const program::Step& step = program.steps[index];
    if (step.thread != program.steps[first].thread) continue;
    if (!uploads.empty()) gaps.push_back(gap_before(program, index));
    if (step.op_count > 0 && program.trace.ops[program.ops_of(step).front()].copy == traces::CopyKind::h2d) {
      if (time_left < Nanoseconds(0)) break;
      uploads.push_back(index);
      ops_since_upload = 0;
      time_left = std::max(time_left, longest_small_kernels) + time_of_ops(program, step);
    } else if (!uploads.empty()) {
      ops_since_upload += step.op_count;
      time_left -= time_of_ops(program, step);
    }
  }
  return gaps;
}

// Zero if most of the bytes are pinned: a small pageable upload beside a pinned batch is the program's own.
Nanoseconds pageable_time_of(const program::Program& program, std::span<const Index> uploads) {
  Nanoseconds sum{};
  double pageable_lead = 0;  // in bytes
  for (const Index step : uploads) {
    const traces::Op& op = program.trace.ops[program.ops_of(program.steps[step]).front()];
    const bool is_pageable = op.memory == traces::HostMemory::pageable;
    if (is_pageable) sum = later(sum, op.time.length());
    pageable_lead += (is_pageable ? 1 : -1) * static_cast<double>(op.bytes);
  }
  return pageable_lead >= 0 ? sum : Nanoseconds(0);
}

// Takes the time from the longest stretches of the consumer's work, and no more than they hold.
void add_unmapping(const traces::Thread& consumer, std::vector<Interval> gaps, Nanoseconds time,
                   std::vector<Interval>& work) {
  for (Interval& gap : gaps) {
    gap.start = std::min(gap.start, gap.end);
    for (const traces::Thread::Wait& wait : waits_ending_in(consumer, gap)) {
      if (wait.time.length() >= shortest_wait) gap.start = wait.time.end;
    }
  }
  std::ranges::stable_sort(gaps, std::greater(), &Interval::length);
  for (const Interval gap : gaps) {
    const Nanoseconds part = std::min(time, gap.length() - usual_dequeue);
    if (part <= Nanoseconds(0)) return;
    work.push_back({gap.start, gap.start + part});
    time -= part;
  }
}

}  // namespace

std::vector<RecordedLoader::Handover> find_handovers(const program::Program& program, const RecordedLoader& loader) {
  std::vector<RecordedLoader::Handover> handovers(loader.asks.size());
  for (std::size_t index = 0; index < handovers.size(); ++index) {
    const RecordedLoader::Ask& ask = loader.asks[index];
    RecordedLoader::Handover& handover = handovers[index];
    const auto end =
        index + 1 < handovers.size() ? loader.asks[index + 1].step : static_cast<Index>(program.steps.size());
    std::vector<Interval> gaps = follow_uploads(program, ask.step, end, handover.uploads);
    const Nanoseconds upload = pageable_time_of(program, handover.uploads);
    handover.upload_time = upload;
    if (upload == Nanoseconds(0)) handover.uploads.clear();
    if (upload == Nanoseconds(0) || loader.workers == 0) continue;

    // Two requests may share one gap.
    Interval around = gap_before(program, ask.step);
    if (index > 0) around.start = std::max(around.start, loader.asks[index - 1].request.end);
    const Nanoseconds start = start_of_receiving(program, loader, ask, around.start);
    handover.receiving = std::max(Nanoseconds(0), ask.request.end - start - ask.wait);
    if (start < ask.request.start) handover.work.push_back({start, ask.request.start});
    gaps.push_back({around.start, start});
    gaps.push_back({ask.request.end, around.end});
    add_unmapping(program.trace.threads[program.steps[ask.step].thread], std::move(gaps),
                  scaled(upload, unmapping_over_upload), handover.work);
  }
  if (std::ranges::all_of(handovers, [](const auto& handover) { return handover.uploads.empty(); })) return {};
  return handovers;
}

void add_spared_handover(const RecordedLoader::Handover& handover, Index consumer, double share,
                         std::vector<HostWait>& waits) {
  for (const Interval work : handover.work) {
    const Nanoseconds spared = scaled(work.length(), share);
    if (spared > Nanoseconds(0)) waits.push_back({consumer, {work.start, work.start + spared}, HostWait::For::nothing});
  }
}

Duration step_without_waits(const RecordedLoader& loader) {
  const std::vector<RecordedLoader::Ask>& asks = loader.asks;
  Duration busy = asks.back().taken() - asks.front().asked;
  for (const RecordedLoader::Ask& ask : asks) busy -= ask.wait;
  return std::max(Duration(0), busy) / (asks.size() - 1);
}

Duration step_when_pinned(const RecordedLoader& loader, double spared_share) {
  Duration spared{};
  for (const RecordedLoader::Ask& ask : loader.asks) spared += ask.pageable_upload;
  for (const RecordedLoader::Handover& handover : loader.handovers) {
    for (const Interval work : handover.work) spared += Duration(work.length()) * spared_share;
  }
  return std::max(Duration(0), step_without_waits(loader) - spared / loader.asks.size());
}

}  // namespace linkcast::infer
