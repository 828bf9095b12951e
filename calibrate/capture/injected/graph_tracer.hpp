#pragma once

#include <cupti.h>

// Records the edges of CUDA graphs, which no activity record gives. Graphs are built long before they are launched,
// so this happens outside the window too.

namespace linkcast::capture {

// Call it once the graph has been instantiated.
void record_graph(CUgraph graph);

// Instantiation copies the nodes, and activity records name the copies.
void record_graph_node_copy(const CUpti_ResourceData& resource);

}  // namespace linkcast::capture
