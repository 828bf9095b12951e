#include "sim/replay/routes.hpp"

namespace linkcast::replay {

void Routes::add_kernel_engines(const std::function<const Route&(Index, models::Direction)>& route_of) {
  const std::vector<fabric::Fabric::Limit>& limits = fabric_.limits();
  for (Index gpu = 0; gpu < machine_.gpus; ++gpu) {
    machine_.kernel_engines.push_back(static_cast<Index>(machine_.engines.size()));
    for (const models::Direction direction : models::directions) {
      engine::CopyEngine engine{.route = route_of(gpu, direction).engine.route,
                                .weight = machine_.engines[host_engine(gpu, direction, false)].weight};
      std::erase_if(engine.route, [&](std::uint32_t limit) { return !limits[limit % limits.size()].figures; });
      machine_.engines.push_back(std::move(engine));
    }
  }
}

}  // namespace linkcast::replay
