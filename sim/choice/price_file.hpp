#pragma once

#include <optional>
#include <string>
#include <vector>

namespace linkcast::choice {

// One row of a price list. Names are in lower case.
struct PriceRow {
  std::string name;  // a system or an instance type; empty for GPUs that are priced apart from their machine
  std::string accelerator;
  double accelerator_count = 0;
  std::string region;
  std::string zone;
  std::optional<double> per_hour;
  std::optional<double> spot_per_hour;
  bool is_of_catalog = false;
  bool lacks_gpus = false;  // a row of a catalog that names no accelerator: the price of the machine alone
};

struct PriceFile {
  std::string currency;  // empty if the file names none
  std::vector<PriceRow> rows;
};

// Reads a CSV file of system,price_per_hour, or SkyPilot's vms.csv. Throws InputError.
PriceFile read_price_file(const std::string& path);

}  // namespace linkcast::choice
