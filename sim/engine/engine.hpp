#pragma once

#include <functional>
#include <optional>

#include "sim/engine/machine.hpp"
#include "sim/graph/work_graph.hpp"

namespace linkcast {

// When each node ran, counted from the start of the window.
using Timeline = std::vector<Interval>;

// An edge's lag in this replay, or nothing if the edge does not apply.
using LagOf = std::function<std::optional<Nanoseconds>(const Edge&)>;

// Told of each stretch of time in which a kernel or transfer ran at a constant speed.
using ProgressObserver = std::function<void(Index node, Interval time, double speed)>;

// Runs a work graph on a machine, one task per node. The same input always gives the same timeline.
//
// A node is ready when the last of its causes has ended and that edge's lag has passed. A transfer then queues for its
// engine, in order of readiness, except that an engine stays with a stream whose next copy is ready. Running kernels
// and transfers advance at the speeds of share_machine, which change only when one starts or ends.
Timeline simulate(const WorkGraph& graph, std::span<const Task> tasks, const Machine& machine, const LagOf& lag_of,
                  const ProgressObserver& observe = {});

}  // namespace linkcast
