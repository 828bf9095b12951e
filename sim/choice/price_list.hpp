#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace linkcast::choice {

// The options --prices, --region and --spot.
struct PriceRequest {
  std::vector<std::string> files;
  std::vector<std::string> regions;  // if any, only offers in these count, and those that name no region
  bool spot = false;                 // take the spot price where there is one

  bool empty() const { return files.empty() && regions.empty() && !spot; }
};

// The cheapest offer of one whole machine.
struct Offer {
  double per_hour = 0;
  std::string region;  // empty if the list names none
  bool is_spot = false;
  double dearest = 0;  // of all its offers
};

// The user's prices, by system. linkcast ships none.
class PriceList {
 public:
  // Throws InputError.
  explicit PriceList(const PriceRequest& request);

  // By a system's name, or by that of its instance type in configs/instance_types.txt. Null if it has no price.
  const Offer* find(std::string_view system) const;
  // A sentence that says so, for systems without a price.
  std::string explain_missing(const std::vector<std::string>& systems) const;

  // The systems that the user's own lists price. A catalog's thousands of instance types are left out.
  const std::set<std::string>& named_systems() const { return named_systems_; }

  // A text of all the prices, for a checksum.
  std::string definition() const;
  const std::string& currency() const { return currency_; }
  bool wants_spot() const { return wants_spot_; }

 private:
  void add(const std::string& system, const Offer& offer);

  std::map<std::string, Offer> offers_;  // by name in lower case
  std::set<std::string> named_systems_;
  std::string currency_;
  bool has_regions_ = false;
  bool wants_spot_ = false;
};

// Three significant digits or whole cents, as in "$0.0123", "$55.04" or "1234 CHF".
std::string format_price(double amount, std::string_view currency);

}  // namespace linkcast::choice
