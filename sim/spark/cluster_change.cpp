#include "sim/spark/cluster_change.hpp"

#include "models/base/words.hpp"
#include "models/yaml/catalog.hpp"

namespace linkcast::spark {
namespace {

double speed_in(const std::string& text) {
  const double speed = parse_factor(text);
  if (speed < 0.001 || speed > 1000) throw ValueError(quote(text) + " is out of range; give 0.001 to 1000");
  return speed;
}

using Text = const std::string&;

constexpr ClusterSetting settings[] = {
    {"executors", "N", "The number of executors. With RAPIDS, each has one GPU.",
     [](ClusterChange& change, Text text) { change.executors = parse_count(text, 1, 10'000); }},
    {"cores", "N", "The cores of each executor",
     [](ClusterChange& change, Text text) { change.cores = parse_count(text, 1, 1024); }},
    {"network_speed", "X", "Shuffle blocks arrive X times as fast",
     [](ClusterChange& change, Text text) { change.network_speed = speed_in(text); }},
    {"storage_speed", "X", "Files, spills and shuffle output are read and written X times as fast",
     [](ClusterChange& change, Text text) { change.storage_speed = speed_in(text); }},
    {"to", "SYSTEM", "Each GPU has this machine's host link",
     [](ClusterChange& change, Text text) { change.link = host_link_of(text); }},
    {"bandwidth_scale", "X", "Multiply the host link's bandwidth",
     [](ClusterChange& change, Text text) { change.bandwidth_scale = speed_in(text); }},
    {"kernel_speed", "X", "For a job on RAPIDS: the GPU works X times as fast",
     [](ClusterChange& change, Text text) { change.kernel_speed = speed_in(text); }},
    {"gpu_speedup", "X",
     "For a job on CPUs: its operators move to a GPU that is X times as fast as an executor's cores",
     [](ClusterChange& change, Text text) { change.gpu_speedup = speed_in(text); }},
};

}  // namespace

std::string ClusterSetting::option() const {
  std::string name = "--" + std::string(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::span<const ClusterSetting> cluster_settings() { return settings; }

void set_change(ClusterChange& change, std::string_view key, const std::string& text) {
  std::vector<std::string_view> keys;
  for (const ClusterSetting& setting : settings) {
    if (keys.emplace_back(setting.key) != key) continue;
    try {
      return setting.set(change, text);
    } catch (const ValueError& error) {
      throw InputError(setting.option() + ": " + error.what());
    }
  }
  throw InputError(fmt::format("{} is no what-if for a Spark job; {}", quote(key), suggest(key, keys)));
}

Bandwidth host_link_of(const std::string& system) {
  return yaml::load_system(system).host_link.pinned.h2d.bandwidth.value;
}

}  // namespace linkcast::spark
