#pragma once

#include <optional>
#include <string_view>

#include "traces/trace.hpp"

namespace linkcast::program {

// The part of a trace that a command analyses: the CUDA calls made during `host`, and their device work.
struct Window {
  Interval host;
  // Whether the window extends until the work launched in it has finished. Turn it off to compare with a rerun, which
  // is timed on the host.
  bool awaits_device = true;
  // The larger window that this is a part of. The program's steps are looked for there, since a part of the outer loop
  // would show only an inner one.
  std::optional<Interval> cut_from;
};

inline Window cut_from(const Window& outer, Interval host) {
  return {.host = host, .cut_from = outer.cut_from.value_or(outer.host)};
}

// The range or time window that was chosen at capture. Without one, from the first CUDA call or device record to the
// last.
Window default_window(const traces::Trace& trace);

// From the first start of the named range to its last end. The name may also be as linkcast prints it: without the
// range's number, escaped or shortened.
std::optional<Window> find_range(const traces::Trace& trace, std::string_view name);
// The same, but throws a TraceError that lists some of the ranges if there is none of that name.
Window range_window(const traces::Trace& trace, std::string_view name);

inline bool contains(const Window& window, const traces::Call& call) {
  return call.time.start >= window.host.start && call.time.end <= window.host.end;
}
// Whether the op was launched in the window. An op with no known launch counts if it runs during the window.
inline bool contains(const Window& window, const traces::Trace& trace, const traces::Op& op) {
  if (op.call != none) return contains(window, trace.calls[op.call]);
  return op.time.end >= window.host.start && op.time.start <= window.host.end;
}
// Whether any op counts as the window's.
bool has_work(const Window& window, const traces::Trace& trace);

// The recorded interval of the window, extended to the end of its device work.
Interval recorded_span(const Window& window, const traces::Trace& trace);

}  // namespace linkcast::program
