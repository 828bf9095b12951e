#include "sim/spark/job_replay.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "sim/engine/engine.hpp"

namespace linkcast::spark {
namespace {

// Assumed: with twice the cores on an executor, a task takes up to this much longer, as on two threads of one core.
constexpr double slowdown_of_doubled_cores = 1.3;
// Assumed: Parquet files and shuffle blocks are up to this many times smaller than their columns.
constexpr double most_compression = 4;
// Assumed: each executor's network, in bytes per second. Spark's guide to hardware advises 10 Gb/s or more.
constexpr double usual_network = 10e9 / 8;
constexpr double slowest_network = 1e9 / 8;
// The slots on one of the engine's links. So many even out each other's use of the GPUs; the others share nothing.
constexpr double slots_that_share_gpus = 256;
constexpr double slots_without_gpus = 8;

Interval span_of(const Stage& stage) {
  return {stage.submitted, std::ranges::max(stage.tasks, {}, &TaskRun::finished).finished};
}

// A task's node has as its `op` the task's number, counted through all stages.
class StageGraphBuilder {
 public:
  graph::WorkGraph build(const std::vector<Stage>& stages) && {
    const Index start = add_instant(stages.front().submitted);
    all_ended_.emplace(Nanoseconds::min(), start);
    for (const Stage& stage : stages) add(stage);
    note_ends_until(Nanoseconds::max());
    return {std::move(nodes_), std::move(sources_), std::move(edges_)};
  }

 private:
  void add(const Stage& stage) {
    const Interval span = span_of(stage);
    note_ends_until(span.start);
    std::vector<Index> causes;
    for (const std::int64_t parent : stage.parents) {
      const auto end = ends_.find(parent);
      if (end != ends_.end() && time_of(end->second) <= span.start) causes.push_back(end->second);
    }
    // The parents of a stage may have run in an earlier job, and the program has then waited for that job.
    const Index before = std::prev(all_ended_.upper_bound(span.start))->second;
    const auto latest = [&] {
      return time_of(std::ranges::max(causes, {}, [this](Index node) { return time_of(node); }));
    };
    if (causes.empty() || latest() < time_of(before)) causes.push_back(before);
    const Nanoseconds lag = span.start - latest();
    const Index start = add_instant(span.start);
    for (const Index cause : causes) join(cause, start, lag);

    const auto end = static_cast<Index>(start + 1 + stage.tasks.size());
    for (const TaskRun& task : stage.tasks) {
      join(start, static_cast<Index>(nodes_.size()));
      join(static_cast<Index>(nodes_.size()), end);
      nodes_.push_back({.recorded = {task.launched, task.finished}, .op = tasks_++, .kind = graph::Node::Kind::op});
    }
    ends_[stage.id] = add_instant(span.end);
    running_.emplace(span.end, end);
  }

  void note_ends_until(Nanoseconds time) {
    for (; !running_.empty() && running_.begin()->first <= time; running_.erase(running_.begin())) {
      const auto [ended, node] = *running_.begin();
      const Index all = add_instant(ended);
      join(std::prev(all_ended_.end())->second, all);
      join(node, all);
      all_ended_[ended] = all;
    }
  }

  Nanoseconds time_of(Index node) const { return nodes_[node].recorded.end; }
  Index add_instant(Nanoseconds time) {
    nodes_.push_back({.recorded = {time, time}});
    return static_cast<Index>(nodes_.size() - 1);
  }
  void join(Index from, Index to, Nanoseconds lag = {}) {
    sources_.push_back(from);
    edges_.push_back({.lag = lag, .to = to});
  }

  std::vector<graph::Node> nodes_;
  std::vector<Index> sources_;
  std::vector<graph::Edge> edges_;
  Index tasks_ = 0;
  std::map<std::int64_t, Index> ends_;         // by stage, of its latest attempt
  std::multimap<Nanoseconds, Index> running_;  // the stages' ends that `all_ended_` lacks
  std::map<Nanoseconds, Index> all_ended_;     // nodes that follow every stage that had ended by then
};

struct Cluster {
  double executors = 1;
  double slots = 1;

  double tasks_at_once(std::size_t tasks) const { return std::min(slots, static_cast<double>(tasks)); }
  double on_an_executor(std::size_t tasks) const { return std::max(1.0, tasks_at_once(tasks) / executors); }
};

Cluster cluster_of(const Application& application, const ClusterChange& change) {
  const double executors = change.executors.value_or(application.executors);
  const double each = change.cores ? std::floor(1.0 * *change.cores / application.cpus_per_task)
                                   : 1.0 * application.slots / application.executors;
  if (each < 1) throw UnanswerableError("a task of this job needs more cores than that; give at least spark.task.cpus");
  return {executors, std::round(executors * each)};
}

// The slots, and the GPUs that running tasks share. An event costs the engine a step for each task on its link, so a
// large cluster's GPUs form several links, which take the tasks in turn.
engine::Machine machine_of(const Cluster& cluster, double tasks_on_a_gpu, bool uses_gpus, std::size_t tasks) {
  const double at_once = cluster.tasks_at_once(tasks);
  const double links = std::ceil(uses_gpus ? std::min(cluster.executors, at_once / slots_that_share_gpus)
                                           : at_once / slots_without_gpus);
  engine::Machine machine;
  for (std::uint32_t link = 0; link < links; ++link) {
    machine.link_bytes_per_second.push_back(cluster.executors * tasks_on_a_gpu / links);
    machine.engines.push_back({.route = {link}, .at_once = static_cast<int>(cluster.slots), .queue = 0});
  }
  return machine;
}

class TaskCosts final : public engine::Costs {
 public:
  TaskCosts(const graph::WorkGraph& graph, std::size_t engines, bool without_driver)
      : graph_(graph), engines_(engines), without_driver_(without_driver) {}

  // `on_gpu` is the time of one of a GPU's places that the task uses up.
  void add(Duration time, Duration on_gpu) {
    time = std::max(time, Duration(1));
    tasks_.push_back({.kind = engine::Task::Kind::transfer,
                      .resource = static_cast<Index>(tasks_.size() % engines_),
                      .alone = rounded(time),
                      .demand = std::max(on_gpu / time, 1e-9)});
  }

  engine::Task task(Index node) const override { return tasks_[graph_.nodes()[node].op]; }
  Nanoseconds turnaround(Index /*node*/) const override { return {}; }
  Nanoseconds lag(const graph::Edge& edge) const override { return without_driver_ ? Nanoseconds() : edge.lag; }

 private:
  const graph::WorkGraph& graph_;
  std::size_t engines_;
  bool without_driver_;
  std::vector<engine::Task> tasks_;
};

// The most tasks that one GPU served at once, over any whole stage. Recent releases go beyond their setting.
double tasks_on_a_gpu(const Application& application, const std::vector<std::vector<TaskParts>>& parts) {
  double most = application.tasks_on_a_gpu;
  for (std::size_t stage = 0; stage < parts.size(); ++stage) {
    Duration busy{};
    for (const TaskParts& task : parts[stage]) busy += task[Part::gpu] + task[Part::host_link];
    const Interval span = span_of(application.stages[stage]);
    most = std::max(most, busy / std::max(Duration(span.end - span.start), Duration(1)) / application.executors);
  }
  return most;
}

// How the tasks of one stage change.
class StageChange {
 public:
  StageChange(const Question& question, const Cluster& before, const Cluster& after, std::size_t tasks, Bandwidth link,
              double tasks_on_a_gpu)
      : question_(question),
        change_(question.change),
        more_at_once_(after.tasks_at_once(tasks) / before.tasks_at_once(tasks)),
        neighbours_(after.on_an_executor(tasks)),
        more_neighbours_(neighbours_ / before.on_an_executor(tasks)),
        newly_remote_(std::max(0.0, 1 - before.executors / after.executors)),
        beyond_old_cores_(std::max(1.0, neighbours_ * before.executors / before.slots)),
        tasks_on_a_gpu_(tasks_on_a_gpu),
        old_link_(link),
        link_{change_.link.value_or(link).bytes_per_second * change_.bandwidth_scale} {}

  TaskParts apply(TaskParts task) const {
    const Duration held_before = task[Part::gpu] + task[Part::host_link];
    const Duration least_fetch = least_fetch_wait(task);
    apply_reading(task);
    task[Part::fetch] = std::max(task[Part::fetch] / change_.network_speed, least_fetch);
    task[Part::storage] /= change_.storage_speed;
    task[Part::shuffle_write] /= change_.storage_speed;
    task[Part::host_link] *= old_link_.bytes_per_second / link_.bytes_per_second;
    task[Part::gpu] /= change_.kernel_speed;
    if (change_.gpu_speedup) {
      task[Part::operators] *= beyond_old_cores_ / *change_.gpu_speedup;       // more cores make no faster GPU
      task[Part::operators] += neighbours_ * link_.time_for(task.link_bytes);  // the executor's tasks share its link
    }
    for (const Part part : question_.without) task[part] = {};
    // The wait for the GPU follows how long the others hold it, and how many are in the queue.
    const Duration held = task[Part::gpu] + task[Part::host_link];
    task[Part::gpu_wait] *=
        longer_queue() * (held_before > Duration(0) ? held / held_before : 1 / change_.kernel_speed);
    return task;
  }

  // The tasks on a GPU share its link, so a copy at the link's full rate uses up all of its places.
  Duration use_of_gpu(const TaskParts& task) const {
    const Duration at_full_rate = std::min(task[Part::host_link], link_.time_for(task.link_bytes));
    return std::max(task[Part::gpu] + task[Part::host_link], tasks_on_a_gpu_ * at_full_rate);
  }

 private:
  double old_neighbours() const { return neighbours_ / more_neighbours_; }

  double longer_queue() const {
    if (more_neighbours_ >= 1) return more_neighbours_;
    return neighbours_ <= tasks_on_a_gpu_ ? 0 : (neighbours_ - tasks_on_a_gpu_) / (old_neighbours() - tasks_on_a_gpu_);
  }

  // Spark fetches ahead, so a log has no wait for the bytes that arrived while the task worked. A slower network, or
  // more executors, may bring them too late.
  Duration least_fetch_wait(const TaskParts& task) const {
    const double bytes = task.remote_bytes + newly_remote_ * task.local_bytes;
    const Duration time = task.total();
    if (bytes == 0 || time <= Duration(0) || question_.reading == Reading::other_waits) return {};
    const double assumed = question_.reading == Reading::shared_storage ? slowest_network : usual_network;
    const double seen = old_neighbours() * task.remote_bytes / std::chrono::duration<double>(time).count();
    const Bandwidth network{std::max(assumed, seen) * change_.network_speed};
    return task[Part::fetch] + std::min(neighbours_, old_neighbours()) * network.time_for(bytes) - time;
  }

  void apply_reading(TaskParts& task) const {
    const auto move = [&task](Part from, Part to, Duration most) {
      const Duration time = std::min(task[from], most);
      task[from] -= time;
      task[to] += time;
    };
    switch (question_.reading) {
      case Reading::usual: break;
      case Reading::shared_storage:
        task[Part::storage] *= more_at_once_;
        for (const Part part : {Part::fetch, Part::shuffle_write}) task[part] *= more_neighbours_;
        break;
      case Reading::busy_driver:
        task[Part::scheduling] *= task[Part::scheduling] > Duration(0) ? more_at_once_ : 1;
        break;
      case Reading::shared_cores:
        for (const Part part : {Part::operators, Part::python, Part::unknown}) {
          task[part] *= std::pow(slowdown_of_doubled_cores, std::log2(more_neighbours_));
        }
        break;
      case Reading::other_waits: move(Part::storage, Part::unknown, Duration::max()); break;
      case Reading::larger_on_a_gpu:
        move(Part::gpu, Part::host_link, old_link_.time_for((most_compression - 1) * task.link_bytes));
        task.link_bytes *= most_compression;
        break;
    }
  }

  const Question& question_;
  const ClusterChange& change_;
  double more_at_once_;
  double neighbours_;  // the tasks on one executor
  double more_neighbours_;
  double newly_remote_;  // the share of local shuffle blocks that other executors would hold
  double beyond_old_cores_;
  double tasks_on_a_gpu_;
  Bandwidth old_link_;
  Bandwidth link_;
};

void check_applies(const ClusterChange& change, const JobReplay& replay) {
  const bool uses_rapids = replay.application().uses_rapids;
  const bool changes_link = change.link || change.bandwidth_scale != 1;
  if (uses_rapids && change.gpu_speedup) throw UnanswerableError("this job runs on GPUs already; use --kernel-speed");
  if (change.kernel_speed == 1 && (change.gpu_speedup || !changes_link)) return;
  if (replay.times_gpu()) return;
  if (uses_rapids) throw UnanswerableError("RAPIDS logged no GPU time here; record the job with a newer release");
  throw UnanswerableError("this job uses no GPU; say with --gpu-speedup how fast one would run its operators");
}

}  // namespace

JobReplay::JobReplay(Application application, Bandwidth link)
    : application_(std::move(application)),
      link_(link),
      parts_(split_tasks(application_, link, application_.slots)),
      graph_(StageGraphBuilder().build(application_.stages)) {}

bool JobReplay::times_gpu() const {
  return std::ranges::any_of(parts_, [](const std::vector<TaskParts>& stage) {
    return std::ranges::any_of(stage, [](const TaskParts& task) {
      return task[Part::gpu] + task[Part::host_link] + task[Part::gpu_wait] > Duration(0);
    });
  });
}

Nanoseconds JobReplay::time(const Question& question) const {
  check_applies(question.change, *this);
  const Cluster before = cluster_of(application_, {});
  const Cluster after = cluster_of(application_, question.change);
  std::vector<std::vector<TaskParts>> on_fewer_slots;
  if (after.slots < before.slots) on_fewer_slots = split_tasks(application_, link_, static_cast<int>(after.slots));
  const double places = tasks_on_a_gpu(application_, parts_);
  const engine::Machine machine = machine_of(after, places, application_.uses_rapids, graph_.nodes().size());
  TaskCosts costs(graph_, machine.engines.size(), question.without_driver);
  for (const std::vector<TaskParts>& stage : on_fewer_slots.empty() ? parts_ : on_fewer_slots) {
    const StageChange change(question, before, after, stage.size(), link_, places);
    for (const TaskParts& recorded : stage) {
      const TaskParts task = change.apply(recorded);
      costs.add(task.total(), change.use_of_gpu(task));
    }
  }
  return engine::simulate(graph_, costs, machine).back().end;
}

}  // namespace linkcast::spark
