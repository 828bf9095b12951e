#pragma once

#include <set>

#include "sim/graph/build.hpp"

namespace linkcast::graph {

// The hypotheses that are sure to give the same graph as the likely one, which is among them. It compares what they
// infer, and takes a fraction of the time that building their graphs would. Those that it leaves out may still give it.
std::set<infer::Hypothesis> hypotheses_alike(const program::Program& program,
                                             std::span<const infer::RecordedLoader> loaders, const BuiltGraph& likely);

// Its first half, which needs no graph: those of the `candidates` that infer what the likely hypothesis does.
infer::HypothesisSet hypotheses_inferring_alike(const program::Program& program,
                                                std::span<const infer::RecordedLoader> loaders,
                                                infer::HypothesisSet candidates);

}  // namespace linkcast::graph
