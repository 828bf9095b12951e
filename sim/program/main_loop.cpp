#include "sim/program/main_loop.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <utility>

#include "models/base/statistics.hpp"
#include "models/base/text.hpp"
#include "sim/program/launch_sequence.hpp"
#include "sim/program/named_ranges.hpp"
#include "traces/marks.hpp"

namespace linkcast::program {
namespace {

// These shares and factors are conventions.
constexpr double least_coverage = 0.5;  // of the work, in a main loop
constexpr double nearly_all = 0.9;
constexpr double warm_up_factor = 3;  // a warm-up step takes this many times as long as nearly all later ones
// A slow step after this many at the final pace is a stall. Compiling and capturing a CUDA graph come after one to
// three.
constexpr std::size_t settled_steps = 5;
// Bounds that keep the search linear in the trace.
constexpr std::size_t most_markers_tried = 64;
constexpr std::size_t most_warm_up_steps = 32;

// A range's start and length are rounded apart, so two that are back to back can overlap by this much.
constexpr Nanoseconds rounding{1};

constexpr std::string_view profiler_step = "ProfilerStep";

struct LoopCandidate {
  std::string_view name;
  std::vector<Interval> steps;
  double coverage = 0;
  bool encloses = false;  // the range holds the step's launches, and does not just mark a place in it
};

// As in "train_step", "Iteration" and "batch".
bool is_called_step(std::string_view name) {
  const std::string lower = to_lower(name);
  return std::ranges::any_of(std::initializer_list<std::string_view>{"step", "iter", "iteration", "batch"},
                             [&](std::string_view word) { return lower.ends_with(word); });
}

// A framework's operators and a library's calls repeat too, inside the steps. So do annotations of host accesses.
bool belongs_to_library(std::string_view name) {
  if (name.find("::") != name.npos) return !is_called_step(name);
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"nccl", "gloo:", "cublas", "cudnn", "Xla", "Thunk", "linkcast "},
      [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// Work launched between two ranges belongs to the earlier one. A range that launches nothing is no step.
std::vector<Interval> steps_from_ranges(const LaunchSequence& launches, const std::vector<Interval>& ranges) {
  std::vector<Interval> steps;
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    const Interval step{ranges[index].start, index + 1 < ranges.size() ? ranges[index + 1].start : ranges[index].end};
    if (launches.position_at(step.start) == launches.position_at(step.end)) continue;
    if (!steps.empty()) steps.back().end = step.start;
    steps.push_back(step);
  }
  return steps;
}

class LoopFinder {
 public:
  LoopFinder(const traces::Trace& trace, const Window& window) : launches_(trace, window) {
    for (const traces::Range& range : trace.ranges) {
      const Interval inside{std::max(range.time.start, window.host.start), std::min(range.time.end, window.host.end)};
      if (range.kind != traces::RangeKind::annotation || inside.end <= inside.start ||
          trace.threads[range.thread].process != launches_.process()) {
        continue;
      }
      std::vector<Interval>& repeats = ranges_[{without_number(trace.names[range.name]), range.thread}];
      if (repeats.empty() || inside.start + rounding >= repeats.back().end) repeats.push_back(inside);
    }
  }

  MainLoop find() && {
    std::optional<LoopCandidate> chosen = stated_steps(traces::marked_step);
    if (!chosen) chosen = stated_steps(profiler_step);
    if (!chosen) {
      add_named_loops();
      const auto is_step = [](const LoopCandidate& loop) { return loop.encloses && is_called_step(loop.name); };
      if (std::ranges::any_of(candidates_, is_step)) {
        std::erase_if(candidates_, std::not_fn(is_step));
      } else {
        add_unnamed_loops();
      }
      chosen = outermost();
    }
    if (!chosen) return {};
    const std::size_t warm_up = count_warm_up(chosen->steps);
    return {std::string(chosen->name), launches_.process(), std::move(chosen->steps), warm_up};
  }

 private:
  // The user placed them, so even one counts.
  std::optional<LoopCandidate> stated_steps(std::string_view name) const {
    for (const auto& [key, ranges] : ranges_) {
      if (key.first != name) continue;
      LoopCandidate loop{name, steps_from_ranges(launches_, ranges)};
      if (!loop.steps.empty()) return loop;
    }
    return std::nullopt;
  }

  // A cheap test that spares most markers the full one. The last mark may have a step before or after it.
  bool may_cover_most(const std::vector<Index>& marks) const {
    if (marks.size() < 2) return false;
    const Index period = marks.back() - marks[marks.size() - 2];
    return launches_.share_of_work(marks.front() - std::min(marks.front(), period),
                                   std::min(launches_.size(), marks.back() + period)) > least_coverage;
  }

  void add_named_loops() {
    std::size_t tried = 0;
    std::vector<LoopCandidate> closing;  // ranges called steps, with which the run ends
    for (const auto& [key, ranges] : ranges_) {
      if (ranges.size() < 2 || belongs_to_library(key.first)) continue;
      std::vector<Index> marks;
      Index inside = 0;
      for (const Interval range : ranges) {
        const Index start = launches_.position_at(range.start);
        inside += launches_.position_at(range.end) - start;
        if (marks.empty() || start > marks.back()) marks.push_back(start);
      }
      const Index end = launches_.position_at(ranges.back().end);
      // Around a step, a loader's threads may launch too.
      if (inside >= (is_called_step(key.first) ? least_coverage : nearly_all) * (end - marks.front())) {
        LoopCandidate loop{key.first, steps_from_ranges(launches_, ranges), launches_.share_of_work(marks.front(), end),
                           true};
        const bool ends_run = loop.coverage >= nearly_all * launches_.share_of_work(marks.front(), launches_.size());
        if (ends_run && loop.steps.size() > 1 && is_called_step(key.first)) closing.push_back(loop);
        add(std::move(loop));
      } else if (may_cover_most(marks) && ++tried <= most_markers_tried) {
        if (const auto cuts = launches_.cut_at(marks)) add({key.first, launches_.host_times(*cuts), cuts->coverage});
      }
    }
    // A start-up that tunes kernels or makes up data can launch more than the steps do.
    if (candidates_.empty()) candidates_ = std::move(closing);
  }

  // Something that each step launches once, such as the loss's kernel, is among the rarest things that repeat.
  void add_unnamed_loops() {
    std::vector<std::vector<Index>> markers = launches_.occurrences();
    std::erase_if(markers, [this](const std::vector<Index>& marks) { return !may_cover_most(marks); });
    std::ranges::stable_sort(markers, {}, [](const std::vector<Index>& marks) { return marks.size(); });
    constexpr std::size_t most_of_one_count = 4;
    std::map<std::size_t, std::size_t> tried_by_count;
    std::size_t tried = 0;
    std::size_t inner_from = launches_.size() + 1;
    for (const std::vector<Index>& marks : markers) {
      if (++tried_by_count[marks.size()] > most_of_one_count) continue;
      if (marks.size() >= inner_from || ++tried > most_markers_tried) return;
      const auto cuts = launches_.cut_at(marks);
      if (!cuts || !most_involve_host(cuts->at)) continue;
      add({unnamed_loop, launches_.host_times(*cuts), cuts->coverage});
      if (cuts->coverage >= nearly_all) inner_from = std::min(inner_from, 2 * marks.size());
    }
  }

  bool most_involve_host(const std::vector<Index>& cuts) const {
    std::size_t count = 0;
    for (std::size_t step = 1; step < cuts.size(); ++step) {
      if (launches_.involves_host(cuts[step - 1], cuts[step])) ++count;
    }
    return 2 * count > cuts.size() - 1;
  }

  void add(LoopCandidate loop) {
    if (loop.steps.size() > 1 && loop.coverage > least_coverage) candidates_.push_back(std::move(loop));
  }

  // Of the loops that hold about as much work as any, the one with the fewest steps. An inner loop has at least twice
  // as many, so candidates with about as many are the same loop, and the best description of it wins.
  std::optional<LoopCandidate> outermost() {
    if (candidates_.empty()) return std::nullopt;
    const double most = std::ranges::max_element(candidates_, {}, &LoopCandidate::coverage)->coverage;
    std::erase_if(candidates_, [&](const LoopCandidate& loop) { return loop.coverage < nearly_all * most; });
    const auto count = [](const LoopCandidate& loop) { return loop.steps.size(); };
    const std::size_t fewest = count(*std::ranges::min_element(candidates_, {}, count));
    std::erase_if(candidates_, [&](const LoopCandidate& loop) { return 2 * count(loop) >= 3 * fewest; });
    return *std::ranges::max_element(candidates_, {}, [&](const LoopCandidate& loop) {
      return std::tuple(loop.encloses, loop.name != unnamed_loop, count(loop), -loop.steps.front().start);
    });
  }

  std::size_t count_warm_up(const std::vector<Interval>& steps) const {
    // The host may run ahead, so a step is over once its work on the GPU is.
    std::vector<Nanoseconds> times;
    Nanoseconds over = steps.front().start;
    for (const Interval step : steps) {
      const Nanoseconds end = std::max({over, step.end, launches_.finished(launches_.position_at(step.end))});
      times.push_back(end - std::exchange(over, end));
    }
    const auto launched = [this](Interval step) {
      return launches_.position_at(step.end) - launches_.position_at(step.start);
    };
    // The second of only two steps may be short because the trace ends in it.
    if (steps.size() == 2 && 2 * launched(steps[1]) < launched(steps[0])) return 0;
    for (std::size_t count = std::min(steps.size() / 2, most_warm_up_steps); count > 0; --count) {
      // A high quantile, because a loader that falls behind makes every few steps slow.
      const Nanoseconds slow =
          quantile(std::vector(times.begin() + static_cast<std::ptrdiff_t>(count), times.end()), 0.95);
      if (times[count - 1] <= warm_up_factor * Duration(slow)) continue;
      const std::span before = std::span(times).first(count - 1).last(std::min(count - 1, settled_steps));
      if (before.size() < settled_steps || median(std::vector(before.begin(), before.end())) > slow) return count;
    }
    return 0;
  }

  LaunchSequence launches_;
  std::map<std::pair<std::string_view, Index>, std::vector<Interval>> ranges_;  // by name and thread
  std::vector<LoopCandidate> candidates_;
};

}  // namespace

MainLoop find_main_loop(const traces::Trace& trace, const Window& window) {
  if (window.cut_from) {
    MainLoop loop = LoopFinder(trace, {*window.cut_from}).find();
    const auto before = std::ranges::lower_bound(loop.steps, window.host.start, {}, &Interval::start);
    loop.warm_up -= std::min<std::size_t>(loop.warm_up, before - loop.steps.begin());
    const bool has_loop = !loop.steps.empty();
    std::erase_if(loop.steps, [&](Interval step) { return hull(step, window.host) != window.host; });
    if (has_loop) return loop;
  }
  return LoopFinder(trace, window).find();
}

}  // namespace linkcast::program
