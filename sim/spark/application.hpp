#pragma once

#include <string>
#include <vector>

#include "models/base/index.hpp"
#include "models/base/time.hpp"

namespace linkcast::spark {

// One attempt of a task, as its event gives it. Times count from the log's first timestamp.
struct TaskRun {
  Nanoseconds launched{};
  Nanoseconds finished{};

  // Parts of that time. They are measured apart, and may overlap.
  Duration running{};  // all but starting the task and sending its result
  Duration cpu{};      // of its own thread, and garbage collection
  Duration fetch_wait{};
  Duration shuffle_write{};
  Duration gpu{};       // in the GPU's operators, where RAPIDS does not log `gpu_held`
  Duration gpu_held{};  // holding the GPU's semaphore
  Duration gpu_wait{};
  Duration gpu_copies{};  // between the GPU and host memory: spills and shuffle output
  Duration gpu_disk{};    // writing the GPU's spills to disk, and reading them back

  double file_bytes = 0;     // read and written
  double shuffle_bytes = 0;  // read and written
  double remote_bytes = 0;   // of those, read from other executors
  double local_bytes = 0;    // and from its own
  double spilled_bytes = 0;  // to disk
};

// One attempt of a stage.
struct Stage {
  std::int64_t id = 0;
  std::string name;
  std::vector<std::int64_t> parents;
  Nanoseconds submitted = Nanoseconds::max();  // but not before the application's first launch
  Nanoseconds completed = Nanoseconds::max();
  bool runs_python = false;    // in other processes, whose CPU time Spark does not count
  double succeeded_tasks = 0;  // as the stage's own event counts them
  std::vector<TaskRun> tasks;
};

struct Application {
  std::string name;
  bool uses_rapids = false;
  int executors = 1;  // the most at one time
  int slots = 1;      // the tasks that those could run at once
  int cpus_per_task = 1;
  int tasks_on_a_gpu = 1;
  std::vector<Stage> stages;  // those that ran tasks, in the order of their submission
  std::vector<std::string> notes;
};

// Whether a file, or those of a folder, start as a Spark event log does. A pipe is not read.
bool is_event_log(const std::string& path);

// Reads a plain, zstd or gzip file, a folder of rolling files, or a folder that holds one of those.
// Throws InputError.
Application read_event_log(const std::string& path);

}  // namespace linkcast::spark
