#include "sim/replay/job_target.hpp"

#include "models/cluster.hpp"

namespace linkcast::replay {
namespace {

// The user named one system as both the recording machine and the target, so it has the links that the job ran on.
bool is_recording_machine(const Recording& recording, const models::System& target) {
  return recording.source.stated && target.name == recording.source.system.name;
}

void take_fabric(const models::System& source, models::System& target) {
  target.links = source.links;
  target.topology = source.topology;
  target.direct = source.direct;
  target.network = source.network;
  target.collectives = source.collectives;
}

}  // namespace

bool becomes_cards(const Recording& recording, const what_if::WhatIf& what_if) {
  if (!what_if.to || !what_if.to->topology.empty() || is_recording_machine(recording, *what_if.to)) return false;
  const program::Job& job = recording.job;
  if (job.world_size > 0) return what_if.ranks.size(job.world_size) > 1 || recording.data_parallel;
  // Without ranks there is no network, and one topology must hold all GPUs and their memory.
  return !job.peers.empty() && job.devices.size() < models::most_nodes;
}

models::System target_for_job(const Recording& recording, const models::System& source,
                              const what_if::WhatIf& what_if) {
  const program::Job& job = recording.job;
  if (recording.data_parallel && source.topology.empty()) {
    // `source` is that of the one GPU. Its added ranks get the links that were guessed for the job.
    models::System node = source;
    take_fabric(recording.source.system, node);
    return target_for_job(recording, node, what_if);
  }
  if (!what_if.to || !what_if.to->topology.empty()) return what_if::target_system(source, what_if, job.world_size);
  what_if::WhatIf wired = what_if;
  models::System& target = *wired.to;
  if (becomes_cards(recording, what_if)) {
    const models::Topology cards =
        job.world_size > 0 ? models::node_topology(target) : models::Topology(target, job.devices.size());
    target.topology = cards.connections();
  } else if (job.world_size > 0 && is_recording_machine(recording, target)) {
    take_fabric(source, target);
  }
  return what_if::target_system(source, wired, job.world_size);
}

}  // namespace linkcast::replay
