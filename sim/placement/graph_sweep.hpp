#pragma once

#include "sim/placement/graph_setup.hpp"
#include "sim/sweep/sweep.hpp"

namespace linkcast::placement {

// A sweep in which a task graph is placed afresh at each point of a grid of settings. Each point then takes a
// neighbour's placement if that is faster there, so that the noise of the search does not rank the points.
struct GraphSweep {
  sweep::Sweep grid;                 // only its factors, points and assumptions are set
  std::vector<std::uint64_t> bytes;  // by point: the bytes of all copies
  std::string source;                // of the task times, if that is the same at all points
  std::vector<std::size_t> gpus;     // by point: those that tasks may run on
  std::vector<std::size_t> cores;
  std::optional<RecordedRun> recording;
};

// Parses options of the form NAME=VALUES. Throws InputError for a bad one, or one whose name is among the `fixed` keys.
std::vector<sweep::Factor> parse_graph_factors(const std::vector<std::string>& options,
                                               const std::map<std::string_view, std::string>& fixed);

// Only `threads` and `progress` of `settings` are used.
GraphSweep sweep_graph(const GraphSource& source, const GraphSetup& fixed, const std::vector<sweep::Factor>& factors,
                       const sweep::SweepSettings& settings);

}  // namespace linkcast::placement
