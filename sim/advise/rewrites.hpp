#pragma once

#include "sim/replay/replayer.hpp"

// Changes to a program, made to its work graph. docs/guides/bottleneck.md gives each one's rule and limits.
// `steps` are positions in Program::steps, in order.

namespace linkcast::advise {

// The copies get a stream and a second buffer of their own: uploads run a round ahead, and downloads are read a round
// late. A round is what a thread copies between two other ops.
replay::Rewrite overlap_copies(const program::Program& program, const graph::BuiltGraph& built,
                               std::span<const Index> steps);

// Small copies of one kind that directly follow each other, two or more in each run.
std::vector<std::vector<Index>> find_mergeable_runs(const program::Program& program, std::span<const Index> steps);
// Each such run becomes one copy, timed by `system`'s curve for the sum of its sizes.
replay::Rewrite merge_copies(const program::Program& program, const graph::BuiltGraph& built,
                             std::span<const Index> steps, const models::System& system);

// The host no longer waits in these calls. The GPU keeps the order that they gave it.
replay::Rewrite drop_waits(const program::Program& program, const graph::BuiltGraph& built,
                           std::span<const Index> steps);

// These calls, which allocate or free memory, are not made. `calls` are indices into the trace's, in order.
replay::Rewrite spare_calls(const program::Program& program, const graph::BuiltGraph& built,
                            std::span<const Index> calls);

}  // namespace linkcast::advise
