#include "sim/placement/task_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace linkcast::placement {
namespace {

Duration work_left(const TaskGraph& graph) {
  Duration left = longest_work;
  for (const TaskGraph::Vertex& task : graph.tasks) left -= std::max(task.cpu, task.gpu).value();
  return left;
}

void change_times(TaskGraph::Vertex& task, const auto& change) {
  for (std::optional<Nanoseconds>* time : {&task.cpu, &task.gpu}) {
    if (*time) *time = std::max(rounded(change(Duration(**time))), Nanoseconds(1));
  }
}

// The tasks of each stage that has several.
std::vector<std::vector<Index>> find_stages(const TaskGraph& graph) {
  std::map<std::tuple<Index, std::string_view, bool, bool>, std::vector<Index>> alike;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const TaskGraph::Vertex& task = graph.tasks[index];
    if (task.is_main_program) continue;
    alike[{graph.depths[index], kind_of_task(task.name), task.cpu.has_value(), task.gpu.has_value()}].push_back(index);
  }
  std::vector<std::vector<Index>> stages;
  for (auto& [key, tasks] : alike) {
    if (tasks.size() > 1) stages.push_back(std::move(tasks));
  }
  return stages;
}

TaskGraph::Vertex unlinked(TaskGraph::Vertex task) {
  task.reads.clear();
  task.writes.clear();
  return task;
}

// Tasks of one depth do not wait for each other, so merging them makes no cycle.
void merge_blocks(const TaskGraph& graph, std::size_t count, TaskGraph& merged) {
  std::vector<Index> leaders(graph.tasks.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  for (const std::vector<Index>& stage : find_stages(graph)) {
    for (std::size_t at = 0; at < stage.size(); ++at) leaders[stage[at]] = stage[at - at % count];
  }
  std::vector<Index> now_at(graph.tasks.size());
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const TaskGraph::Vertex& task = graph.tasks[index];
    if (leaders[index] == index) {
      now_at[index] = static_cast<Index>(merged.tasks.size());
      merged.tasks.push_back(unlinked(task));
      continue;
    }
    TaskGraph::Vertex& leader = merged.tasks[now_at[index] = now_at[leaders[index]]];
    if (task.cpu) *leader.cpu += *task.cpu;
    if (task.gpu) *leader.gpu += *task.gpu;
    leader.scratch_bytes += task.scratch_bytes;
  }
  merged.data = graph.data;
  for (TaskGraph::Datum& datum : merged.data) {
    if (datum.writer != none) datum.writer = now_at[datum.writer];
    for (Index& reader : datum.readers) reader = now_at[reader];
  }
}

void split_blocks(const TaskGraph& graph, Index count, TaskGraph& split) {
  const auto check = [&](std::size_t size, std::size_t most, std::string_view things) {
    if (size <= most) return;
    throw InputError(fmt::format("{} would have over {} {}; give a larger --block-scale", graph.name, most, things));
  };
  std::vector<Index> parts(graph.tasks.size(), 1);
  for (const std::vector<Index>& stage : find_stages(graph)) {
    for (const Index task : stage) parts[task] = count;
  }
  std::vector<Index> first(graph.tasks.size());
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    first[index] = static_cast<Index>(split.tasks.size());
    check(split.tasks.size() + parts[index], most_tasks, "tasks");
    TaskGraph::Vertex part = unlinked(graph.tasks[index]);
    change_times(part, [&](Duration time) { return time / parts[index]; });
    part.scratch_bytes /= parts[index];
    for (Index number = 1; number <= parts[index]; ++number) {
      split.tasks.push_back(part);
      if (parts[index] > 1) split.tasks.back().name += fmt::format("/{}", number);
    }
  }
  std::size_t edges = 0;
  for (const TaskGraph::Datum& datum : graph.data) {
    const bool is_dealt = datum.readers.size() == 1 && parts[datum.readers.front()] > 1;
    const bool has_split_writer = datum.writer != none && parts[datum.writer] > 1;
    const Index pieces = is_dealt || has_split_writer ? count : 1;
    for (Index at = 0; at < pieces; ++at) {
      TaskGraph::Datum piece{.bytes = (datum.bytes + at) / pieces, .is_result = datum.is_result};
      if (datum.writer != none) piece.writer = first[datum.writer] + (has_split_writer ? at : 0);
      for (const Index reader : datum.readers) {
        for (Index part = is_dealt ? at : 0; part < (is_dealt ? at + 1 : parts[reader]); ++part) {
          piece.readers.push_back(first[reader] + part);
        }
      }
      check(edges += std::max<std::size_t>(piece.readers.size(), 1), most_edges, "edges");
      split.data.push_back(std::move(piece));
    }
  }
}

}  // namespace

std::string_view kind_of_task(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  constexpr std::string_view separators = "_-/ ";
  for (std::size_t at = name.find_first_of(separators); at != name.npos; at = name.find_first_of(separators, at + 1)) {
    std::string_view word = name.substr(at + 1);
    if (word.starts_with("ID")) word.remove_prefix(2);
    if (!word.empty() && digits.find(word.front()) != digits.npos) return name.substr(0, at);
  }
  return name.substr(0, name.find_last_not_of(digits) + 1);
}

Duration most_task_overhead(const TaskGraph& graph) {
  return std::max(work_left(graph), Duration(0)) / static_cast<double>(graph.tasks.size() + 1);
}

void add_task_overhead(TaskGraph& graph, Duration overhead) {
  if (overhead > most_task_overhead(graph)) {
    throw InputError(graph.name + " would take decades; give a smaller --task-overhead");
  }
  graph.task_overhead = rounded(overhead);
  for (TaskGraph::Vertex& task : graph.tasks) {
    if (!task.is_main_program) change_times(task, [&](Duration time) { return time + graph.task_overhead; });
  }
}

void port_to_gpu(TaskGraph& graph, double speedup, const std::vector<std::string>& kinds) {
  std::set<std::string_view> present;
  std::set<std::string_view> found;
  for (TaskGraph::Vertex& task : graph.tasks) {
    if (task.is_main_program) continue;
    present.insert(kind_of_task(task.name));
    bool is_named = kinds.empty();
    for (const std::string& kind : kinds) {
      if (!task.name.starts_with(kind)) continue;
      is_named = true;
      found.insert(kind);
    }
    if (task.gpu || !is_named) continue;
    task.gpu = std::max(scaled(*task.cpu, 1 / speedup), Nanoseconds(1));
    graph.assumes_gpu_times = true;
  }
  for (const std::string& kind : kinds) {
    if (found.contains(kind)) continue;
    throw InputError(fmt::format("--gpu-tasks: {} has no tasks called {}; {}", graph.name, quote(kind),
                                 printable(suggest(kind, {present.begin(), present.end()}))));
  }
  if (work_left(graph) < Duration(0)) throw InputError(graph.name + " would take decades; give a higher --gpu-speedup");
}

double parse_block_scale(std::string_view text) {
  constexpr double typed_precision = 0.02;  // so that 0.33 is a third
  const double scale = parse_factor(text);
  const double whole = std::round(std::max(scale, 1 / scale));
  if (whole <= most_tasks && std::abs(std::max(scale, 1 / scale) / whole - 1) < typed_precision) {
    return scale < 1 ? 1 / whole : whole;
  }
  throw ValueError(quote(text) + " merges or splits no whole number of tasks; give one such as 0.25, 0.5, 2 or 3");
}

TaskGraph with_block_scale(const TaskGraph& graph, double scale) {
  TaskGraph changed = graph;
  changed.tasks.clear();
  changed.data.clear();
  changed.order.clear();
  if (scale < 1) {
    split_blocks(graph, static_cast<Index>(std::lround(1 / scale)), changed);
  } else {
    merge_blocks(graph, std::lround(scale), changed);
  }
  link_tasks(changed);
  return changed;
}

}  // namespace linkcast::placement
