#pragma once

#include <functional>

#include "models/base/pipeline.hpp"
#include "sim/program/window.hpp"

namespace linkcast::program {

// The part of a multi-rank trace that one process recorded, as a trace of its own.
struct ProcessTrace {
  traces::Trace trace;
  Window window;  // from the start of the whole window until this process finishes
  // For each call, op and thread of `trace`, its index in the whole trace.
  std::vector<Index> calls;
  std::vector<Index> ops;
  std::vector<Index> threads;
};

// `visit` runs on all usable cores, and in the order of the processes once it has waited for its turn. Only those that
// are being visited exist. Processes that hold no rank, such as a loader's workers, go with the first.
// A capture that recorded its waits stays in one part, since one rank's thread may wake another's.
void for_each_rank_process(const traces::Trace& trace, const Window& window,
                           const std::function<void(const ProcessTrace&, const Turn&)>& visit);

}  // namespace linkcast::program
