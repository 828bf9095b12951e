#pragma once

#include "sim/locality/footprints.hpp"

namespace linkcast::locality {

struct NamedOrder {
  std::string name;
  BlockOrder blocks;
  std::uint64_t bytes_read = 0;  // from the GPU's memory; simulated
};

// What the order of one launch's blocks does to its traffic.
struct Locality {
  std::uint64_t l2_bytes = 0;
  Index resident_blocks = 0;
  std::vector<NamedOrder> orders;  // the default one, those given, and the bisection's
  std::size_t best = 0;
  std::uint64_t least_bytes_read = 0;
  std::uint64_t host_bytes_read = 0;  // with the data in host memory, in any order
  std::vector<std::string> notes;
};

Locality compare_orders(const Footprints& footprints, std::vector<NamedOrder> given);

}  // namespace linkcast::locality
