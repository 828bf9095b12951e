#include "sim/library/block_orders.hpp"

#include "models/base/units.hpp"
#include "models/base/words.hpp"
#include "sim/library/settings.hpp"

namespace linkcast::library {

locality::Locality order_blocks(const LocalityRequest& request) {
  locality::Footprints footprints = locality::read_footprints(request.footprints);
  if (!request.l2_size.empty()) footprints.l2_bytes = parse_option("--l2-size", request.l2_size, parse_bytes);
  if (!request.resident_blocks.empty()) {
    footprints.resident_blocks = parse_option("--resident-blocks", request.resident_blocks, [](std::string_view text) {
      return parse_count(text, 1, locality::most_blocks);
    });
  }
  std::vector<locality::NamedOrder> given;
  for (const std::string& path : request.orders) {
    given.push_back({path, locality::read_order(path, footprints.blocks())});
  }
  return locality::compare_orders(footprints, std::move(given));
}

}  // namespace linkcast::library
