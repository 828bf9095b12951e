#pragma once

#include <CLI/CLI.hpp>

#include "sim/choice/price_list.hpp"

namespace linkcast::cli {

inline void add_price_options(CLI::App& command, choice::PriceRequest& request) {
  constexpr const char* group = "Prices";
  command
      .add_option("--prices", request.files,
                  "Your prices: a CSV file of system,price_per_hour, or SkyPilot's vms.csv; repeat it for several")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->group(group);
  command
      .add_option("--region", request.regions,
                  "Take prices from this region only, in place of the cheapest; repeat it for several")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->group(group);
  command.add_flag("--spot", request.spot, "Take spot prices where the list has them")->group(group);
}

}  // namespace linkcast::cli
