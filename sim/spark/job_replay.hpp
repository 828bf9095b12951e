#pragma once

#include "sim/graph/work_graph.hpp"
#include "sim/spark/cluster_change.hpp"
#include "sim/spark/task_parts.hpp"

// A Spark application as a work graph. A stage starts after its parents or, if none ran, after all that had ended when
// it was submitted, and the driver's time in between stays. Tasks queue for the executors' slots as copies do for an
// engine. Running tasks share the GPUs as copies share a link.

namespace linkcast::spark {

// What a log cannot show. The prediction takes none of these to be so, and its range tries each.
enum class Reading : std::uint8_t {
  usual,
  shared_storage,   // storage and the network were full, so more tasks at once each wait longer
  busy_driver,      // the driver cannot start tasks any faster
  shared_cores,     // an executor's cores slow each other
  other_waits,      // what looks like a wait for storage is none
  larger_on_a_gpu,  // data crosses the host link unpacked
};

inline constexpr std::array other_readings{Reading::shared_storage, Reading::busy_driver, Reading::shared_cores,
                                           Reading::other_waits, Reading::larger_on_a_gpu};

struct Question {
  ClusterChange change;
  Reading reading = Reading::usual;
  std::vector<Part> without;  // these take no time
  bool without_driver = false;
};

class JobReplay {
 public:
  // `link` is the host link of the recording's GPUs, or the one that a CPU job would get.
  JobReplay(Application application, Bandwidth link);

  const Application& application() const { return application_; }
  const std::vector<std::vector<TaskParts>>& parts() const { return parts_; }
  // Whether RAPIDS logged any time on a GPU, or waiting for one.
  bool times_gpu() const;
  // From the first task's launch to the last one's end.
  Nanoseconds measured() const { return graph_.nodes().back().recorded.end - graph_.nodes().front().recorded.start; }

  // Any thread may ask. Throws UnanswerableError for a change that does not apply to this job.
  Nanoseconds time(const Question& question) const;

 private:
  Application application_;
  Bandwidth link_;
  std::vector<std::vector<TaskParts>> parts_;
  graph::WorkGraph graph_;
};

}  // namespace linkcast::spark
