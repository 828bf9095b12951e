// Measures the inference of waits against the truth. Each linkcast capture given is replayed twice: as it is, and
// stripped of what a PyTorch trace lacks. Prints how many recorded waits were found, and how far the predictions part.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "sim/graph/build.hpp"
#include "sim/predict/predict.hpp"
#include "traces/load.hpp"

namespace {

using namespace linkcast;

// The op that is waited for, and who waits: an op, or the host at the time of its return.
using Wait = std::pair<Index, std::int64_t>;

std::set<Wait> waits_of(const traces::Trace& trace) {
  const program::Program program(trace, program::default_window(trace));
  const graph::BuiltGraph built = graph::build_work_graph(program, infer::find_loaders(program));
  const std::span<const graph::Node> nodes = built.graph.nodes();
  std::set<Wait> waits;
  for (Index from = 0; from < nodes.size(); ++from) {
    for (const graph::Edge& edge : built.graph.edges_from(from)) {
      if (edge.cause == graph::Cause::event_wait) waits.emplace(nodes[from].op, nodes[edge.to].op);
      if (edge.cause == graph::Cause::host_sync) waits.emplace(nodes[from].op, nodes[edge.to].recorded.start.count());
    }
  }
  return waits;
}

void strip(traces::Trace& trace) {
  trace.recorder = traces::describe_recorder(traces::Profiler::pytorch);
  trace.blocking_known = trace.waits_recorded = trace.host_copies_recorded = false;
  trace.host_copies.clear();
  for (traces::Call& call : trace.calls) {
    call = traces::Call{.time = call.time, .name = call.name, .thread = call.thread, .kind = call.kind};
  }
  for (traces::Op& op : trace.ops) op.graph_node = none;
  for (traces::Stream& stream : trace.streams) stream = {stream.context, stream.id, stream.device};
  for (traces::Thread& thread : trace.threads) {
    thread.samples.clear();
    thread.waits.clear();
  }
}

// Relative to the baseline, so that the two profilers' different costs drop out.
double speedup(const traces::Trace& trace, double scale) {
  return predict::predict(trace, program::default_window(trace), std::nullopt, {.bandwidth_scale = scale}).speedup();
}

void compare(const std::filesystem::path& path) {
  const traces::Trace exact = traces::load_trace({path});
  traces::Trace stripped = traces::load_trace({path});
  strip(stripped);
  const std::set<Wait> recorded = waits_of(exact);
  const std::set<Wait> inferred = waits_of(stripped);
  const auto found = std::ranges::count_if(inferred, [&](const Wait& wait) { return recorded.contains(wait); });
  const auto shift = [&](double scale) { return 100 * (speedup(exact, scale) / speedup(stripped, scale) - 1); };
  fmt::print("{:28}{:>9}{:>9}{:>9}{:>+8.1f}%{:>+8.1f}%\n", path.stem().string(), recorded.size(), found,
             std::ssize(inferred) - found, shift(0.25), shift(4));
}

}  // namespace

int main(int argc, char** argv) try {
  fmt::print("{:28}{:>9}{:>9}{:>9}{:>9}{:>9}\n", "capture", "recorded", "found", "invented", "x0.25", "x4");
  std::for_each(argv + 1, argv + argc, compare);
} catch (const std::exception& error) {
  std::fprintf(stderr, "inference: %s\n", error.what());
  return 2;
}
