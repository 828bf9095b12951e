#include "sim/choice/price_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <sstream>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "sim/choice/price_file.hpp"

namespace linkcast::choice {
namespace {

struct InstanceType {
  std::string system;
  std::string accelerator;  // empty unless a catalog prices its GPUs apart
  double accelerator_count = 0;
};

// By name in lower case.
const std::map<std::string, InstanceType>& instance_types() {
  static const auto types = [] {
    std::istringstream table(to_lower(
#include "instance_types.inc"
        ));
    std::map<std::string, InstanceType> read;
    for (std::string line; std::getline(table, line);) {
      if (line.empty() || line.starts_with('#')) continue;
      InstanceType type;
      std::string name;
      std::istringstream(line) >> type.system >> name >> type.accelerator >> type.accelerator_count;
      read[name] = type;
    }
    return read;
  }();
  return types;
}

// A list may name a system as --to does, by its file.
std::string system_key(const std::string& name) {
  if (const auto type = instance_types().find(name); type != instance_types().end()) return type->second.system;
  return name.ends_with(".yaml") || name.ends_with(".yml") ? std::filesystem::path(name).stem().string() : name;
}

using GpuRowKey = std::tuple<std::string, double, std::string, std::string>;  // accelerator, count, region and zone

// The row with the price of its GPUs added. Nothing if its zone does not offer them, or if they are not known.
std::optional<PriceRow> with_gpus(PriceRow row, const std::map<GpuRowKey, const PriceRow*>& gpu_rows) {
  if (!row.lacks_gpus) return row;
  const auto type = instance_types().find(row.name);
  if (type == instance_types().end()) return std::nullopt;
  const auto gpus = gpu_rows.find({type->second.accelerator, type->second.accelerator_count, row.region, row.zone});
  if (gpus == gpu_rows.end()) return std::nullopt;
  for (const auto price : {&PriceRow::per_hour, &PriceRow::spot_per_hour}) {
    const std::optional<double>& of_gpus = gpus->second->*price;
    row.*price = row.*price && of_gpus ? std::optional(*(row.*price) + *of_gpus) : std::nullopt;
  }
  return row;
}

void check_regions(const std::vector<std::string>& wanted, const std::set<std::string>& listed) {
  for (const std::string& region : wanted) {
    if (listed.contains(region)) continue;
    throw InputError(fmt::format("--region: no price is for {}; {}", quote(region),
                                 listed.empty() ? "leave it out, since the list names no regions"
                                                : suggest(region, {listed.begin(), listed.end()})));
  }
}

}  // namespace

PriceList::PriceList(const PriceRequest& request) : has_regions_(!request.regions.empty()), wants_spot_(request.spot) {
  if (request.files.empty()) throw InputError("--region and --spot choose among prices; add --prices FILE");
  std::vector<std::string> regions(request.regions.size());
  std::ranges::transform(request.regions, regions.begin(), to_lower);
  std::set<std::string> listed_regions;
  for (const std::string& path : request.files) {
    const PriceFile file = read_price_file(path);
    if (!currency_.empty() && !file.currency.empty() && file.currency != currency_) {
      throw InputError(fmt::format("{}: its prices are in {}, and those before it in {}; convert them to one currency",
                                   path, quote(file.currency), quote(currency_)));
    }
    if (currency_.empty()) currency_ = file.currency;
    std::map<GpuRowKey, const PriceRow*> gpu_rows;
    for (const PriceRow& row : file.rows) {
      if (row.name.empty()) gpu_rows[{row.accelerator, row.accelerator_count, row.region, row.zone}] = &row;
      if (!row.region.empty()) listed_regions.insert(row.region);
    }
    for (const PriceRow& listed : file.rows) {
      const bool is_elsewhere =
          has_regions_ && !listed.region.empty() && std::ranges::count(regions, listed.region) == 0;
      const std::optional<PriceRow> row =
          listed.name.empty() || is_elsewhere ? std::nullopt : with_gpus(listed, gpu_rows);
      if (!row) continue;
      const bool is_spot = request.spot && row->spot_per_hour;
      if (const std::optional<double> price = is_spot ? row->spot_per_hour : row->per_hour) {
        add(system_key(row->name), {*price, row->region, is_spot, *price});
        if (!row->is_of_catalog) named_systems_.insert(system_key(row->name));
      }
    }
  }
  check_regions(regions, listed_regions);
}

void PriceList::add(const std::string& system, const Offer& offer) {
  Offer& best = offers_.try_emplace(system, offer).first->second;
  const double dearest = std::max(best.dearest, offer.dearest);
  // The region breaks ties, so that the order of the rows does not matter.
  if (std::tie(offer.per_hour, offer.region) < std::tie(best.per_hour, best.region)) best = offer;
  best.dearest = dearest;
}

const Offer* PriceList::find(std::string_view system) const {
  const auto offer = offers_.find(system_key(to_lower(system)));
  return offer == offers_.end() ? nullptr : &offer->second;
}

std::string PriceList::explain_missing(const std::vector<std::string>& systems) const {
  return fmt::format("No price is listed for {}{}. Add a row such as \"{},12.5\" to a list of system,price_per_hour.",
                     fmt::join(systems, ", "), has_regions_ ? " in those regions" : "", systems.front());
}

std::string PriceList::definition() const {
  std::string text = currency_;
  for (const auto& [system, offer] : offers_) text += fmt::format(" {}={}", system, offer.per_hour);
  return text;
}

std::string format_price(double amount, std::string_view currency) {
  constexpr int cents = 2;
  constexpr double whole_from = 1000;
  const int decimals = amount >= whole_from ? 0
                       : amount > 0         ? std::max(cents, 2 - static_cast<int>(std::floor(std::log10(amount))))
                                            : cents;
  const bool is_code = !currency.empty() && currency.back() >= 'A' && currency.back() <= 'z';
  return is_code ? fmt::format("{:.{}f} {}", amount, decimals, currency)
                 : fmt::format("{}{:.{}f}", currency, amount, decimals);
}

}  // namespace linkcast::choice
