#pragma once

#include "sim/replay/replayer.hpp"

namespace linkcast::analysis {

// An infinitely fast host link, with all links behind it. A copy keeps its latency, which is mostly the GPU's and the
// driver's. Where kernels read host memory themselves the latency goes too, because a real link can have less.
what_if::WhatIf endless_link(const replay::Recording& recording, what_if::WhatIf what_if = {});

// The program on infinitely fast links between its GPUs, NVLink and the network alike: collectives and peer copies
// take no time, and ranks still wait for each other. This needs no topology, so it also bounds a guessed machine.
replay::Rewrite without_exchanges(const replay::Replayer& recorded);

}  // namespace linkcast::analysis
