#include "sim/program/window.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>

#include "models/base/text.hpp"
#include "sim/program/named_ranges.hpp"
#include "traces/marks.hpp"

namespace linkcast::program {
namespace {

// In a truncated trace, ends the window at the last device record, because later calls have lost their ops.
Window trimmed(Interval host, const traces::Trace& trace) {
  Interval device = empty_hull;
  for (const traces::Op& op : trace.ops) device = hull(device, op.time);
  if (trace.warnings.contains(traces::warning::cut_short)) {
    host.end = std::max(host.start, std::min(host.end, device.end));
  }
  return {host};
}

template <class Matches>
Interval hull_of_ranges(const traces::Trace& trace, Matches matches) {
  Interval whole = empty_hull;
  for (const traces::Range& range : trace.ranges) {
    if (range.kind == traces::RangeKind::annotation && matches(trace.names[range.name]))
      whole = hull(whole, range.time);
  }
  return whole;
}

Interval hull_of_range(const traces::Trace& trace, std::string_view name) {
  return hull_of_ranges(trace, [&](std::string_view recorded) { return recorded == name; });
}

// Whether `typed` is what a table shows for the name, whether or not a shell took the quotes away.
bool is_printed_as(std::string_view name, std::string_view typed) {
  if (name.empty() || typed.empty()) return name == typed;
  if (name.front() != typed.front() && typed.front() != '"' && typed.front() != '\\') return false;
  const std::string quoted = quote(name);
  std::string bare = quoted.substr(1);
  bare.erase(bare.rfind('"'), 1);
  return typed == name || typed == quoted || typed == bare ||
         (bare.ends_with("...") && bare == fmt::format("{}...", typed));
}

// Suggests ranges for an error message. Names that contain `asked` come first, and then the longest ranges, since a
// framework's own ranges are many and short.
std::string list_ranges(const traces::Trace& trace, std::string_view asked) {
  constexpr std::size_t most_listed = 8;
  std::map<std::string_view, Nanoseconds> lengths;
  for (const traces::Range& range : trace.ranges) {
    if (range.kind != traces::RangeKind::annotation) continue;
    Nanoseconds& longest = lengths[without_number(trace.names[range.name])];
    longest = std::max(longest, range.time.length());
  }
  if (lengths.empty()) return "the trace has none, so leave --range out";

  std::vector<std::string_view> names(lengths.size());
  std::ranges::transform(lengths, names.begin(), [](const auto& entry) { return entry.first; });
  std::ranges::stable_sort(names, std::greater(), [&](std::string_view name) {
    return std::pair(boost::algorithm::icontains(name, asked), lengths[name]);
  });
  names.resize(std::min(names.size(), most_listed));
  return fmt::format("choose one of '{}'{}", fmt::join(names, "', '"),
                     lengths.size() > most_listed ? " and more, which analyze --list-ranges shows" : "");
}

}  // namespace

Window default_window(const traces::Trace& trace) {
  const std::string_view chosen = trace.captured_range.empty() ? traces::marked_window : trace.captured_range;
  if (const Interval range = hull_of_range(trace, chosen); range != empty_hull) return trimmed(range, trace);
  Interval whole = empty_hull;
  for (const traces::Call& call : trace.calls) whole = hull(whole, call.time);
  for (const traces::Op& op : trace.ops) whole = hull(whole, op.time);
  // Work launched before a delayed capture began may have started before it too.
  if (trace.captured_window) whole.start = std::clamp(trace.captured_window->start, whole.start, whole.end);
  return trimmed(whole, trace);
}

std::optional<Window> find_range(const traces::Trace& trace, std::string_view name) {
  Interval whole = hull_of_range(trace, name);
  if (whole == empty_hull) {
    whole =
        hull_of_ranges(trace, [&](std::string_view recorded) { return is_printed_as(without_number(recorded), name); });
  }
  return whole == empty_hull ? std::nullopt : std::optional(trimmed(whole, trace));
}

Window range_window(const traces::Trace& trace, std::string_view name) {
  if (const std::optional<Window> window = find_range(trace, name)) return *window;
  throw traces::TraceError(fmt::format("no range named '{}'; {}", name, list_ranges(trace, name)));
}

bool has_work(const Window& window, const traces::Trace& trace) {
  return std::ranges::any_of(trace.ops, [&](const traces::Op& op) { return contains(window, trace, op); });
}

Interval recorded_span(const Window& window, const traces::Trace& trace) {
  Interval span = window.host;
  if (!window.awaits_device) return span;
  for (const traces::Op& op : trace.ops) {
    if (op.time.end > span.end && contains(window, trace, op)) span.end = op.time.end;
  }
  return span;
}

}  // namespace linkcast::program
