#pragma once

#include <optional>
#include <span>
#include <string>

#include "models/base/units.hpp"

namespace linkcast::spark {

// A what-if for a Spark job.
struct ClusterChange {
  std::optional<int> executors;
  std::optional<int> cores;  // of each
  double network_speed = 1;
  double storage_speed = 1;
  std::optional<Bandwidth> link;  // between each executor and its GPU
  double bandwidth_scale = 1;
  double kernel_speed = 1;
  std::optional<double> gpu_speedup;  // a CPU job's operators move to a GPU that is this much faster than an executor
};

// The option, the sweep's factor and the key of the library all follow from a row.
struct ClusterSetting {
  std::string_view key;
  std::string_view placeholder;
  std::string_view help;
  void (*set)(ClusterChange& change, const std::string& text);

  std::string option() const;
};

std::span<const ClusterSetting> cluster_settings();

// Throws InputError for a key or a value that is not known.
void set_change(ClusterChange& change, std::string_view key, const std::string& text);

// The rate of large pinned uploads on a shipped system or a system file.
Bandwidth host_link_of(const std::string& system);

}  // namespace linkcast::spark
