#pragma once

#include "sim/locality/footprints.hpp"

namespace linkcast::locality {

// An order in which blocks that share cache lines start close together. The graph of blocks, whose edges are shared
// lines, is cut in two by METIS, and so on within each half, until a part runs all at once or its lines fit in the L2.
BlockOrder order_by_bisection(const Footprints& footprints);

}  // namespace linkcast::locality
