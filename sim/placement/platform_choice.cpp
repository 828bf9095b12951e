// Apart from graph_setup.cpp, so that formatting an analysis does not link METIS.

#include <algorithm>

#include "sim/placement/graph_setup.hpp"

namespace linkcast::placement {
namespace {

// For a system that does not give its cores. Cloud instances have 6 to 14 physical cores for each GPU.
constexpr std::size_t usual_cores_for_a_gpu = 8;

}  // namespace

PlatformChoice GraphSetup::choice() const {
  PlatformChoice chosen = platform;
  const models::Topology node(*system);
  const std::size_t memories = node.nodes(models::NodeKind::numa).size();
  const std::size_t on_a_node =
      (system->host.cores ? *system->host.cores : usual_cores_for_a_gpu * node.gpus()) / cores_for_a_task;
  // The default must not exceed the limit on processors.
  const std::size_t gpus = platform.uses_gpus ? platform.gpus.value_or(nodes.value_or(1) * node.gpus()) : 0;
  const std::size_t room = (most_processors - std::min<std::size_t>(gpus, most_processors)) / nodes.value_or(1);
  chosen.cores = cores.value_or(std::max<std::size_t>(1, std::min(on_a_node, room) / memories));
  if (cores > 0U) chosen.cores = std::max<std::size_t>(*cores / cores_for_a_task, 1);
  // Each of several nodes has its own such drive or memory.
  const std::string usual =
      system->data_on.substr(0, nodes ? system->data_on.find_first_of("0123456789") : std::string::npos);
  chosen.data_on = data_on.value_or(usual.empty() ? platform.data_on : usual);
  return chosen;
}

}  // namespace linkcast::placement
