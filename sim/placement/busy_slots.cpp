#include "sim/placement/busy_slots.hpp"

#include <algorithm>

namespace linkcast::placement {
namespace {

// Moving or scanning this many intervals costs about as much as finding their run.
constexpr std::size_t longest_run = 64;

// The first of `count` items that ends after `time`, or else the last. Work is mostly planned near the end.
template <class Item>
Item* first_past(Item* items, std::size_t count, Nanoseconds time) {
  if (count == 1 || items[count - 2].end.count() <= time.count()) return items + count - 1;
  return std::partition_point(items, items + count - 2, [time](const Item& item) { return item.end <= time; });
}

}  // namespace

BusySlots::Run* BusySlots::run_past(Nanoseconds time) { return first_past(runs_.data(), runs_.size(), time); }

Nanoseconds BusySlots::search(Nanoseconds ready, Nanoseconds length) {
  Run* run = run_past(ready);
  const Interval* next = first_past(run->busy.data(), run->busy.size(), ready);
  while (next->start < ready + length) {
    if (run->widest_gap >= length) {
      const bool sees_all_gaps = next == run->busy.data();
      Nanoseconds widest{};
      for (; next != &run->busy.back(); ++next) {
        const Nanoseconds gap = next[1].start - next->end;
        if (gap >= length) return next->end;
        widest = std::max(widest, gap);
      }
      if (sees_all_gaps) run->widest_gap = widest;
    }
    ready = run->end;
    if (run++ == &runs_.back()) break;
    next = run->busy.data();
  }
  return ready;
}

void BusySlots::reserve(Interval time) {
  last_end_ = std::max(last_end_, time.end);
  if (runs_.empty()) return runs_.push_back({{time}, time.end});
  Run& run = *run_past(time.start);
  std::vector<Interval>& busy = run.busy;
  run.widest_gap = std::max({run.widest_gap, time.start - run.end, busy.front().start - time.end});
  const auto after = run.end <= time.start
                         ? busy.end()
                         : busy.begin() + (first_past(busy.data(), busy.size(), time.start) - busy.data());
  run.end = std::max(run.end, time.end);
  const bool joins_earlier = after != busy.begin() && after[-1].end == time.start;
  const bool joins_later = after != busy.end() && after->start == time.end;
  if (joins_earlier) {
    after[-1].end = joins_later ? after->end : time.end;
    if (joins_later) busy.erase(after);
  } else if (joins_later) {
    after->start = time.start;
  } else {
    busy.insert(after, time);
  }
  if (busy.size() <= longest_run) return;
  Run later{{busy.begin() + longest_run / 2, busy.end()}, run.end, run.widest_gap};
  busy.resize(longest_run / 2);
  run.end = busy.back().end;
  runs_.insert(runs_.begin() + (&run - runs_.data()) + 1, std::move(later));
}

}  // namespace linkcast::placement
