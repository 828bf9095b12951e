#pragma once

#include <span>

#include "sim/infer/recorded_loader.hpp"

namespace linkcast::infer {

// Sets the loader's `backlogs` and its asks' `ordered_work` from the records of worker processes, which get the orders
// in turn, `round` at a time.
//
// A worker begins an order when it reads it from its pipe. Release 0.1.0 saw only the orders that found a worker idle.
// Of several that ran together there, the first was the slow one, and the others queued behind it.
void add_ordered_work(const program::Program& program, std::span<const Index> workers, std::size_t round,
                      RecordedLoader& loader);

}  // namespace linkcast::infer
