#include "sim/spark/task_parts.hpp"

#include <algorithm>
#include <map>

namespace linkcast::spark {
namespace {

// The metrics overlap, so each part takes what those before it leave.
TaskParts split(const TaskRun& task, const Stage& stage, const Application& application, Bandwidth link) {
  TaskParts parts{.link_bytes = task.file_bytes + task.shuffle_bytes,
                  .remote_bytes = task.remote_bytes,
                  .local_bytes = task.local_bytes};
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
    take(Part::gpu_wait, task.gpu_wait);
    const Duration on_disk = take(Part::storage, task.gpu_disk);
    const Duration gpu = (task.gpu_held > Duration(0) ? task.gpu_held : task.gpu) - on_disk;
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

// Slots can stand empty while tasks wait, as for an executor that is late or too far from the data. The waiting tasks
// share that time. It can be negative, since the driver fills a slot before it stamps the end of the task that held it.
// The result has, for each moment, what a task that had waited all along would have been charged.
std::map<Nanoseconds, Duration> idle_slot_charges(const Application& application, int slots) {
  struct Counts {
    int running = 0;
    int waiting = 0;
  };
  std::map<Nanoseconds, Counts> changes;
  for (const Stage& stage : application.stages) {
    changes[stage.submitted].waiting += static_cast<int>(stage.tasks.size());
    for (const TaskRun& task : stage.tasks) {
      Counts& launch = changes[task.launched];
      launch = {launch.running + 1, launch.waiting - 1};
      --changes[task.finished].running;
    }
  }
  std::map<Nanoseconds, Duration> charges;
  Counts now;
  Duration charge{};
  for (Nanoseconds since{}; const auto& [time, change] : changes) {
    const int overlap = std::min(application.slots - now.running, 0);
    const int idle = std::clamp(slots - now.running, overlap, now.waiting);
    if (now.waiting > 0) charge += Duration(time - since) * idle / now.waiting;
    charges.emplace_hint(charges.end(), since = time, charge);
    now = {now.running + change.running, now.waiting + change.waiting};
  }
  return charges;
}

}  // namespace

std::vector<std::vector<TaskParts>> split_tasks(const Application& application, Bandwidth link, int slots) {
  const std::map<Nanoseconds, Duration> charges = idle_slot_charges(application, slots);
  std::vector<std::vector<TaskParts>> stages;
  for (const Stage& stage : application.stages) {
    std::vector<TaskParts>& tasks = stages.emplace_back();
    for (const TaskRun& task : stage.tasks) {
      tasks.push_back(split(task, stage, application, link));
      tasks.back()[Part::scheduling] += charges.at(task.launched) - charges.at(stage.submitted);
    }
  }
  return stages;
}

}  // namespace linkcast::spark
