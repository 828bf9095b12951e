#include "sim/spark/task_parts.hpp"

#include <algorithm>
#include <utility>

namespace linkcast::spark {
namespace {

// The metrics overlap, so each part takes what those before it leave.
TaskParts split(const TaskRun& task, const Stage& stage, const Application& application, Bandwidth link) {
  TaskParts parts{.link_bytes = task.file_bytes + task.shuffle_bytes};
  Duration left = task.finished - task.launched;
  const auto take = [&](Part part, Duration time) {
    time = std::clamp(time, Duration(0), left);
    parts[part] += time;
    left -= time;
    return time;
  };
  take(Part::scheduling, task.running > Duration(0) || task.cpu > Duration(0) ? left - task.running : Duration(0));
  Duration on_cpu = task.cpu;
  if (application.uses_rapids) {
    const Duration gpu = task.gpu_held > Duration(0) ? task.gpu_held : task.gpu;
    take(Part::gpu_wait, task.gpu_wait);
    const Duration copies = task.gpu_copies + (gpu > Duration(0) ? link.time_for(parts.link_bytes) : Duration(0));
    const Duration on_link = take(Part::host_link, std::min(copies, std::max(gpu, task.gpu_copies)));
    // A thread spins while it waits for the GPU, which Spark counts as CPU time.
    on_cpu -= on_link + take(Part::gpu, gpu - on_link);
  }
  take(Part::fetch, task.fetch_wait);
  take(Part::shuffle_write, task.shuffle_write);
  take(Part::operators, on_cpu);
  take(stage.runs_python                          ? Part::python
       : task.file_bytes + task.spilled_bytes > 0 ? Part::storage
                                                  : Part::unknown,
       left);
  return parts;
}

// By stage: the slot time that was lost while its tasks waited, as for an executor that was late or too far from the
// data. It can be negative, since the driver fills a slot before it stamps the end of the task that held it.
std::vector<Duration> idle_slot_times(const Application& application) {
  struct Change {
    Nanoseconds time{};
    Index launch_of = none;  // a stage
    int running = 0;
    int waiting = 0;
  };
  std::vector<Change> changes;
  for (Index index = 0; index < application.stages.size(); ++index) {
    const std::vector<TaskRun>& tasks = application.stages[index].tasks;
    changes.push_back({.time = tasks.front().launched, .waiting = static_cast<int>(tasks.size())});
    for (const TaskRun& task : tasks)
      changes.insert(changes.end(), {{task.launched, index, 1, -1}, {task.finished, none, -1}});
  }
  std::ranges::stable_sort(changes, {}, &Change::time);
  std::vector<Duration> idle(application.stages.size());
  Duration unclaimed{};
  Change now{changes.front().time};
  for (const Change& change : changes) {
    if (now.waiting > 0)
      unclaimed += std::min(application.slots - now.running, now.waiting) * Duration(change.time - now.time);
    now = {change.time, none, now.running + change.running, now.waiting + change.waiting};
    if (change.launch_of != none) idle[change.launch_of] += std::exchange(unclaimed, {});
  }
  return idle;
}

}  // namespace

std::vector<std::vector<TaskParts>> split_tasks(const Application& application, Bandwidth link) {
  const std::vector<Duration> idle = idle_slot_times(application);
  std::vector<std::vector<TaskParts>> stages;
  for (const Stage& stage : application.stages) {
    const Duration idle_each = idle[stages.size()] / static_cast<double>(stage.tasks.size());
    std::vector<TaskParts>& tasks = stages.emplace_back();
    for (const TaskRun& task : stage.tasks) {
      tasks.push_back(split(task, stage, application, link));
      tasks.back()[Part::scheduling] += idle_each;
    }
  }
  return stages;
}

}  // namespace linkcast::spark
