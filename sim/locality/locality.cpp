#include "sim/locality/locality.hpp"

#include <algorithm>
#include <numeric>

#include "models/base/parallel.hpp"
#include "sim/locality/block_bisection.hpp"
#include "sim/locality/l2_cache.hpp"

namespace linkcast::locality {
namespace {

// The cache model is good to about this share, so an order must gain more to replace one that the user has.
constexpr double least_traffic_gain = 0.05;
// With fewer recorded lines than these, chance decides what blocks seem to share, and what the cache seems to hold.
constexpr std::size_t fewest_lines_of_a_block = 4;
constexpr Index fewest_lines_in_cache = 100;

}  // namespace

Locality compare_orders(const Footprints& footprints, std::vector<NamedOrder> given) {
  Locality result{footprints.l2_bytes, footprints.resident_blocks, std::move(given)};
  std::vector<NamedOrder>& orders = result.orders;
  BlockOrder& usual = orders.insert(orders.begin(), {"default", BlockOrder(footprints.blocks())})->blocks;
  std::iota(usual.begin(), usual.end(), 0);
  orders.push_back({"bisection"});
  parallel_for(orders.size(), usable_cores(), {}, [&](std::size_t task) {
    NamedOrder& order = orders[orders.size() - 1 - task];
    if (task == 0) order.blocks = order_by_bisection(footprints);
    order.bytes_read = bytes_read(footprints, order.blocks);
  });
  for (std::size_t other = 1; other < orders.size(); ++other) {
    const double to_beat = (1 - least_traffic_gain) * static_cast<double>(orders[result.best].bytes_read);
    if (static_cast<double>(orders[other].bytes_read) < to_beat) result.best = other;
  }
  result.least_bytes_read = least_bytes_read(footprints);
  result.host_bytes_read = most_bytes_read(footprints);
  if (footprints.sampling > 1 && (footprints.touches.size() < fewest_lines_of_a_block * footprints.blocks() ||
                                  footprints.lines_in_partition() < fewest_lines_in_cache)) {
    result.notes.emplace_back(
        "Too few lines were recorded for a good order and its traffic. Record with a lower sampling.");
  }
  return result;
}

}  // namespace linkcast::locality
