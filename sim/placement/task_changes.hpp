#pragma once

#include <string_view>

#include "sim/placement/task_graph.hpp"

// What-ifs about a graph's tasks. They leave the main program's own steps as they are, and throw InputError if the
// graph would pass its limits.

namespace linkcast::placement {

// A task's name up to its first number: mProject for mProject_ID0000012, map for map_3_ID7, and t for t12.
std::string_view kind_of_task(std::string_view name);

// Adds a time to every task, on either kind of processor.
void add_task_overhead(TaskGraph& graph, Duration overhead);
// The largest overhead that keeps the sum of all times within longest_work.
Duration most_task_overhead(const TaskGraph& graph);

// Lets the tasks that run only on a core run on a GPU too, `speedup` times as fast. Only those whose names start with
// one of `kinds` can, or all if that is empty.
void port_to_gpu(TaskGraph& graph, double speedup, const std::vector<std::string>& kinds);

// Parses a whole number, or one divided by a whole number. Throws ValueError.
double parse_block_scale(std::string_view text);
// The same work in blocks that are `scale` times as large. Two or more tasks of one kind at one depth are taken to be
// the blocks of a stage, with times in proportion to their sizes. Neighbours are merged, or each is split. A part of a
// split task reads its share of the data that only that task read, and all of the data that it shared.
TaskGraph with_block_scale(const TaskGraph& graph, double scale);

}  // namespace linkcast::placement
