#include "sim/library/block_orders.hpp"

#include "sim/python/binding.hpp"
#include "sim/report/locality.hpp"

namespace linkcast::python {
namespace {

Forms block_orders_of(const std::string& footprints, const Texts& orders, const Settings& options) {
  const locality::Locality result =
      library::order_blocks({.footprints = footprints,
                             .orders = orders,
                             .l2_size = value_of(options, "l2_size").value_or(""),
                             .resident_blocks = value_of(options, "resident_blocks").value_or("")});
  return {{"json", report::to_json_text(result)},
          {"text", report::to_text(result)},
          {"txt", locality::order_text(result.orders[result.best].blocks)}};
}

}  // namespace

void bind_block_orders(nb::module_& module) { def_unlocked(module, "locality", block_orders_of); }

}  // namespace linkcast::python
