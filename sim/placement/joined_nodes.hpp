#pragma once

#include "models/system.hpp"

namespace linkcast::placement {

// A cluster of `count` copies of a system, as one topology. Numbering continues from copy to copy, so two 4-GPU nodes
// give gpu0 to gpu7. The copies' network links meet at one non-blocking switch, and remote0 becomes a file server on
// that switch. A system without a remote node gets the network of cluster_node().
models::System join_nodes(models::System node, std::size_t count);

// Gives each link to the network, or each drive, this rate in both directions. The file server's storage is a drive
// too. Throws UnanswerableError if the system has no such link.
void set_network_rate(models::System& system, Bandwidth rate);
void set_storage_rate(models::System& system, Bandwidth rate);

}  // namespace linkcast::placement
