#pragma once

#include "sim/placement/graph_analysis.hpp"
#include "sim/placement/graph_sweep.hpp"
#include "sim/sweep/sensitivity.hpp"

// What `place`, `analyze`, `sweep` and `report` say about a task graph.

namespace linkcast::report {

// A heading and rows, for a terminal or a page.
using TextTable = std::vector<std::vector<std::string>>;
TextTable strategy_table(const placement::Placement& placement);
TextTable processor_table(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis);
TextTable link_table(const placement::GraphAnalysis& analysis);
std::string describe_problem(const placement::PlacedGraph& placed);
std::string describe_memory(const placement::PlacedGraph& placed);
// How long a recorded workflow took, and how far its replay is from that. Empty for any other graph.
std::string describe_recording(const std::optional<placement::RecordedRun>& run);
// Where the task times come from, and what is assumed, a line each.
std::string describe_basis(const std::string& source, const std::set<std::string>& assumptions);

std::string placement_text(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis);
std::string analysis_text(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis);
std::string to_json_text(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis);
std::string graph_page(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis);

std::string to_text(const placement::GraphSweep& sweep, const sweep::Sensitivity& ranking);
std::string to_csv(const placement::GraphSweep& sweep);
std::string to_json_text(const placement::GraphSweep& sweep, const sweep::Sensitivity& ranking);

}  // namespace linkcast::report
