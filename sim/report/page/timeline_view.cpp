#include "sim/report/page/timeline_view.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <set>

#include "models/base/units.hpp"

namespace linkcast::report {
namespace {

constexpr std::size_t most_gpus = 8;
// The rows of further GPUs are folded, so that the runs stay close enough on the screen to compare.
constexpr std::size_t unfolded_gpus = 2;

Slice slice_of(const traces::Trace& trace, const replay::SimulatedRun::Timed& timed) {
  const traces::Op& op = trace.ops[timed.index];
  Slice slice{.time = timed.time, .name = trace.names[op.name], .bytes = op.bytes};
  if (op.crosses_host_link()) {
    // The profiler's name for a copy is not used, because it may say "Pageable" of a buffer that the what-if pins.
    const bool up = op.copy == traces::CopyKind::h2d;
    slice.name = op.migration != traces::Migration::none ? "Migration" : up ? "Upload" : "Download";
    slice.tone = up ? Tone::upload : Tone::download;
  } else if (op.kind != traces::OpKind::kernel) {
    slice.name = op.kind == traces::OpKind::memset   ? "Memset"
                 : op.copy == traces::CopyKind::peer ? "Copy to a peer"
                                                     : "Copy";
  }
  if (op.is_exchange()) slice.tone = Tone::exchange;
  // Work that was launched before the window can still be running at its start.
  slice.time = {std::max(timed.time.start, Nanoseconds(0)), std::max(timed.time.end, Nanoseconds(0))};
  if (slice.time != timed.time) slice.bytes = 0;
  slice.busy = slice.time.length();
  return slice;
}

std::vector<TimelineRow> rows_of(const traces::Trace& trace, const analysis::Analysis& analysis) {
  std::vector<TimelineRow> rows{{"Critical path"}};
  std::vector<bool> critical(trace.ops.size());
  for (const analysis::PathSegment& segment : analysis.path.segments) {
    rows.front().slices.push_back(
        {.time = segment.time,
         .name = analysis::info_of(segment.cause).label,
         .range = segment.range == none ? std::string_view() : trace.names[trace.ranges[segment.range].name],
         .tone = tone_of(segment.cause)});
    if (segment.op != none) critical[segment.op] = true;
  }
  std::set<std::uint32_t> shown;
  for (std::size_t gpu = 0; gpu < std::min(analysis.gpus.size(), most_gpus); ++gpu) {
    shown.insert(analysis.gpus[gpu].device);
  }
  std::map<std::pair<std::uint32_t, Tone>, std::vector<Slice>> by_row;
  for (const replay::SimulatedRun::Timed& op : analysis.run.ops) {
    const std::uint32_t device = trace.streams[trace.ops[op.index].stream].device;
    if (!shown.contains(device)) continue;
    Slice slice = slice_of(trace, op);
    slice.critical = critical[op.index];
    by_row[{device, slice.tone}].push_back(slice);
  }
  for (auto& [key, slices] : by_row) {
    const auto [device, tone] = key;
    const auto place = static_cast<std::size_t>(std::distance(shown.begin(), shown.find(device)));
    const char* what = tone == Tone::gpu        ? "compute"
                       : tone == Tone::exchange ? "exchange"
                       : tone == Tone::upload   ? "uploads"
                                                : "downloads";
    rows.push_back({shown.size() > 1 ? fmt::format("GPU {} {}", device, what) : capitalised(what), std::move(slices),
                    place >= unfolded_gpus});
  }
  return rows;
}

// Slices are only numbers, in the form that timeline.js reads. Their names go into separate HTML elements.
Html encode(const std::vector<TimelineRow>& rows, const char* summary) {
  std::map<std::string_view, std::size_t> numbers;
  Html names;
  const auto number_of = [&](std::string_view name) {
    const auto [entry, is_new] = numbers.try_emplace(name, numbers.size());
    if (is_new) names += html("<i>{}</i>", {shortened(name)});
    return entry->second;
  };
  Html markup;
  Html folded;
  for (const TimelineRow& row : rows) {
    std::string data;
    Nanoseconds last_start{};
    for (const Slice& slice : row.slices) {
      fmt::format_to(std::back_inserter(data), FMT_COMPILE("{},{},{},{},{},{}"),
                     (slice.time.start - last_start).count(), slice.time.length().count(),
                     2 * static_cast<int>(slice.tone) + (slice.critical ? 0 : 1), number_of(slice.name),
                     number_of(slice.range), slice.bytes);
      if (slice.count > 1)
        fmt::format_to(std::back_inserter(data), FMT_COMPILE(",{},{}"), slice.count, slice.busy.count());
      data += ';';
      last_start = slice.time.start;
    }
    (row.folded ? folded : markup) += html(
        "<div class=\"row{0}\"><span>{1}</span><canvas role=\"img\" aria-label=\"{1}\" data-slices=\"{2}\">"
        "</canvas></div>\n",
        {&row == &rows.front() ? " path" : "", row.label, Html::trusted(std::move(data))});
  }
  if (!folded.empty()) markup += html("<details><summary>{}</summary>\n{}</details>\n", {summary, folded});
  return markup + html("<template>{}</template>\n", {names});
}

}  // namespace

std::vector<Slice> merge_short(const std::vector<Slice>& slices, Nanoseconds grain) {
  struct Open {
    std::size_t index = 0;  // in `merged`
    std::int64_t stretch = 0;
    Nanoseconds longest{};
  };
  std::vector<Slice> merged;
  std::map<std::pair<Tone, bool>, Open> open;
  for (const Slice& slice : slices) {
    const Nanoseconds length = slice.time.length();
    if (grain == Nanoseconds(0) || length > grain) {
      merged.push_back(slice);
      continue;
    }
    const Open fresh{merged.size(), slice.time.start / grain, length};
    const auto [entry, is_first] = open.try_emplace({slice.tone, slice.critical}, fresh);
    Open& group = entry->second;
    if (is_first || group.stretch != fresh.stretch) {
      group = fresh;
      merged.push_back(slice);
      continue;
    }
    Slice& sum = merged[group.index];
    sum.time.end = std::max(sum.time.end, slice.time.end);
    sum.count += slice.count;
    sum.bytes += slice.bytes;
    sum.busy += slice.busy;
    if (length <= group.longest) continue;
    group.longest = length;
    sum.name = slice.name;
    sum.range = slice.range;
  }
  return merged;
}

Html timeline_rows(const std::vector<TimelineRow>& rows, Nanoseconds length, std::size_t most_bytes,
                   const char* folded) {
  constexpr std::size_t least_bytes_per_slice = 12;
  // A finer grain than this would give more slices than fit in the bytes allowed.
  const Nanoseconds finest = length / static_cast<std::int64_t>(most_bytes) + Nanoseconds(1);
  Html markup;
  Nanoseconds grain{};
  for (;; grain = std::max(2 * grain, finest)) {
    std::vector<TimelineRow> merged;
    std::size_t slices = 0;
    for (const TimelineRow& row : rows) {
      merged.push_back({row.label, merge_short(row.slices, grain), row.folded});
      slices += merged.back().slices.size();
    }
    if (slices * least_bytes_per_slice > most_bytes) continue;
    markup = encode(merged, folded);
    if (markup.markup().size() <= most_bytes || grain > length) break;
  }
  if (grain > Nanoseconds(0)) {
    markup += html("<p class=\"note\">To keep this file small, neighbours shorter than {} are merged.</p>\n",
                   {format_duration(grain)});
  }
  return markup;
}

Html timeline_run(const traces::Trace& trace, const analysis::Analysis& analysis, const Html& heading,
                  std::size_t most_bytes) {
  Html markup =
      timeline_rows(rows_of(analysis.run.trace_or(trace), analysis), analysis.run.length, most_bytes, "The other GPUs");
  if (analysis.gpus.size() > most_gpus) {
    markup += html("<p class=\"note\">These are the first {} of {} GPUs.</p>\n",
                   {std::to_string(most_gpus), std::to_string(analysis.gpus.size())});
  }
  return timeline_run(analysis.run.length, heading, markup);
}

Html timeline_run(Nanoseconds length, const Html& heading, const Html& rows) {
  return html("<div class=\"run\" data-length=\"{}\">\n<h3>{}</h3>\n{}</div>\n",
              {std::to_string(length.count()), heading, rows});
}

Html timeline(const Html& runs) {
  return html(R"(<p>The critical path is the chain of work and waits that sets a run's length. Work on it is solid, and
other work is pale. Where operations are too fine to tell apart, a row is filled as high as it is busy.</p>
<noscript><p class="caution">The timeline needs JavaScript, and the rest of this page does not.</p></noscript>
<p class="key"><span class="gpu">Compute</span> <span class="upload">Upload</span> <span class="download">Download</span>
<span class="exchange">Exchange between GPUs</span>
<span class="host">Host</span> <span class="loader">Loader</span> <span class="wait">Launch, sync or stall</span></p>
<div class="timeline">
<div class="controls"><button value="+" aria-label="Zoom in">+</button>
<button value="-" aria-label="Zoom out">&minus;</button> <button value="0">All</button> <output></output>
<span class="hint">Double-click, pinch or Ctrl+scroll to zoom; drag to move</span></div>
<div class="row axis"><span></span><canvas></canvas></div>
{}<div class="tip" hidden></div>
</div>
)",
              {runs});
}

Tone tone_of(analysis::PathCause cause) {
  switch (cause) {
    case analysis::PathCause::host_memory:
    case analysis::PathCause::upload: return Tone::upload;
    case analysis::PathCause::download: return Tone::download;
    case analysis::PathCause::peer: return Tone::exchange;
    case analysis::PathCause::host:
    case analysis::PathCause::fault_handling:
    case analysis::PathCause::staging: return Tone::host;
    case analysis::PathCause::loader: return Tone::loader;
    default: return analysis::info_of(cause).counts_for == analysis::Bottleneck::gpu ? Tone::gpu : Tone::wait;
  }
}

}  // namespace linkcast::report
