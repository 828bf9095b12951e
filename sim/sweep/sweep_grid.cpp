#include "sim/sweep/sweep_grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "models/yaml/catalog.hpp"
#include "models/yaml/system_file.hpp"
#include "sim/sweep/bandwidth_curve.hpp"

namespace linkcast::sweep {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t usual_range_points = 10;
constexpr std::size_t most_factor_values = 10'000;  // values have four digits, so more would repeat

Words split_at(std::string_view text, std::string_view separator) {
  Words parts;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + separator.size()) {
    end = text.find(separator, start);
    std::string_view part = text.substr(start, end - start);
    part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
    parts.emplace_back(part.substr(0, part.find_last_not_of(' ') + 1));
  }
  return parts;
}

const what_if::Knob* find_knob(std::string_view key) {
  const auto knob = std::ranges::find(what_if::knobs(), key, &what_if::Knob::key);
  return knob == what_if::knobs().end() ? nullptr : &*knob;
}

// Suggests names by substring first, since `latency` and `workers` each occur in two names.
std::string suggest_factor(std::string_view word) {
  std::vector<std::string_view> names{"bandwidth"};
  for (const what_if::Knob& knob : what_if::knobs()) names.push_back(knob.key);
  std::vector<std::string_view> longer = names;
  std::erase_if(longer, [&](std::string_view name) { return word.empty() || name.find(word) == name.npos; });
  return longer.empty() ? suggest(word, names) : fmt::format("did you mean {}?", fmt::join(longer, " or "));
}

double number_of(Factor::Kind kind, const std::string& text) {
  if (kind == Factor::Kind::bandwidth) return parse_bandwidth(text).bytes_per_second;
  if (kind == Factor::Kind::time) return parse_duration(text).count();
  if (kind == Factor::Kind::share) return parse_share(text);
  return text == "0" ? 0 : parse_factor(text);
}

std::string text_of(Factor::Kind kind, double number) {
  if (kind == Factor::Kind::bandwidth) return format_bandwidth({number});
  if (kind == Factor::Kind::time) return format_duration(Duration(number));
  if (kind == Factor::Kind::share) return fmt::format("{:.4g}%", 100 * number);
  return number >= 1000 ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
}

// Refuses a value that the factor does not take. True if the knob holds it as a whole number.
bool try_value(const std::string& name, const std::string& text) {
  if (name == "bandwidth") return parse_bandwidth(text), false;
  what_if::WhatIf what_if;
  find_knob(name)->set(what_if, text);
  return std::holds_alternative<int>(find_knob(name)->get(what_if));
}

// FROM..TO[:COUNT][:lin|:log]
Words expand_range(const std::string& name, const std::string& text, const ValueCheck& check) {
  const auto refusal = [&](std::string_view problem) {
    return ValueError(fmt::format("the range {} {}", quote(text), problem));
  };
  Words parts = split_at(text, ":");
  const Words ends = split_at(parts.front(), "..");
  std::string spacing;
  if (parts.size() > 1 && (parts.back() == "lin" || parts.back() == "log")) {
    spacing = parts.back();
    parts.pop_back();
  }
  // 1...5 could end at 5 or at .5.
  if (ends.size() != 2 || parts.size() > 2 || text.find("...") != std::string::npos) {
    throw refusal("is not understood; write FROM..TO, FROM..TO:COUNT or FROM..TO:COUNT:lin");
  }
  const bool starts_whole = check(ends[0]);
  const bool whole = check(ends[1]) || starts_whole;
  const Factor limits(name, ends);
  if (limits.kind == Factor::Kind::names) throw refusal("is not one of numbers; list the values with commas");
  const double from = limits.numbers[0];
  const double to = limits.numbers[1];
  if (spacing == "log" && from * to == 0) throw refusal("cannot reach zero in equal ratios; leave out :log");

  const bool every_one = whole && parts.size() == 1 && spacing != "log";
  std::size_t count = every_one ? std::llround(std::abs(to - from)) + 1 : usual_range_points;
  if (parts.size() == 2) {
    const bool is_count = parts[1].find_first_not_of("0123456789") == std::string::npos;
    count = is_count ? std::strtoull(parts[1].c_str(), nullptr, 10) : 0;
    if (count < 2) throw refusal("has no count of points after its colon; give 2 or more");
  }
  if (count > most_factor_values) {
    throw refusal(fmt::format("has too many points; give at most {}", most_factor_values));
  }

  const bool linear =
      spacing == "lin" || every_one || from * to == 0 || (limits.kind == Factor::Kind::share && spacing != "log");
  Words values{ends[0]};
  for (std::size_t step = 1; step + 1 < count; ++step) {
    const double share = static_cast<double>(step) / static_cast<double>(count - 1);
    const double number = linear ? std::lerp(from, to, share) : from * std::pow(to / from, share);
    values.push_back(text_of(limits.kind, whole ? std::round(number) : number));
  }
  values.push_back(ends[1]);
  return values;
}

Words expand_item(const std::string& name, const std::string& item, const ValueCheck& check) {
  if (item.empty()) throw ValueError("a value is empty; remove the spare comma, or write NAME=VALUES");
  if (name != "to") {
    const bool is_path = item.find("../") != std::string::npos;
    if (item.find("..") != std::string::npos && !is_path) return expand_range(name, item, check);
    check(item);
  }
  if (name != "to" || item != "all") return {item};
  Words names;
  for (const models::System& system : yaml::shipped_systems()) names.push_back(system.name);
  return names;
}

// Removes duplicate values. Quantities are first rewritten in the output's form, where that is exact.
Factor without_repeats(const Factor& factor) {
  Words values;
  std::set<std::string> seen;
  for (std::size_t level = 0; level < factor.values.size(); ++level) {
    std::string text = factor.values[level];
    if (factor.kind != Factor::Kind::names) {
      const std::string usual = text_of(factor.kind, factor.numbers[level]);
      if (number_of(factor.kind, usual) == factor.numbers[level]) text = usual;
    }
    if (seen.insert(text).second) values.push_back(text);
  }
  return {factor.name, std::move(values)};
}

}  // namespace

Factor::Factor(std::string factor_name, Words texts) : name(std::move(factor_name)), values(std::move(texts)) {
  if (name == "to" || name == "scenario") return;
  for (const Kind candidate : {Kind::number, Kind::share, Kind::time, Kind::bandwidth}) {
    try {
      for (const std::string& value : values) numbers.push_back(number_of(candidate, value));
      kind = candidate;
      return;
    } catch (const ValueError&) {
      numbers.clear();
    }
  }
}

std::string Factor::column() const {
  return name + (kind == Kind::time ? "_ns" : kind == Kind::bandwidth ? "_bytes_per_second" : "");
}

std::string factor_name_in(const std::string& text) {
  std::string name = to_lower(split_at(text, "=").front());
  std::ranges::replace(name, '-', '_');
  return name;
}

Factor parse_factor_option(const std::string& text) {
  const std::string name = factor_name_in(text);
  if (name != "bandwidth" && find_knob(name) == nullptr) {
    throw InputError(fmt::format("--vary: {} is nothing that can vary; {}", quote(name), suggest_factor(name)));
  }
  return expand_factor(text, [&name](const std::string& value) { return try_value(name, value); });
}

Factor expand_factor(const std::string& text, const ValueCheck& check) {
  const std::size_t equals = text.find('=');
  const std::string name = factor_name_in(text);
  try {
    Words values;
    for (const std::string& item : split_at(equals == std::string::npos ? "" : text.substr(equals + 1), ",")) {
      std::ranges::move(expand_item(name, item, check), std::back_inserter(values));
      if (values.size() > most_factor_values) {
        throw ValueError(fmt::format("too many values; give at most {}", most_factor_values));
      }
    }
    return without_repeats({name, std::move(values)});
  } catch (const ValueError& error) {
    throw InputError(fmt::format("--vary {}: {}", name, error.what()));
  }
}

std::size_t count_points(std::span<const Factor> factors) {
  double count = 1;
  for (const Factor& factor : factors) count *= static_cast<double>(factor.values.size());
  if (count <= most_sweep_points) return static_cast<std::size_t>(count);
  throw InputError(
      fmt::format("the grid has {:.0f} points, over the limit of {}; take fewer values", count, most_sweep_points));
}

std::vector<std::size_t> levels_at(std::span<const Factor> factors, std::size_t point) {
  std::vector<std::size_t> levels(factors.size());
  for (std::size_t index = factors.size(); index-- > 0;) {
    levels[index] = point % factors[index].values.size();
    point /= factors[index].values.size();
  }
  return levels;
}

Grid::Grid(const Words& factor_options, what_if::WhatIfRequest fixed) {
  if (fixed.to.size() > 1) throw InputError("a sweep takes one --to; write --vary to=FIRST,SECOND");
  for (const std::string& option : factor_options) {
    const Factor& factor = factors_.emplace_back(parse_factor_option(option));
    const std::string_view key = factor.sets_bandwidth() ? "bandwidth_scale" : find_knob(factor.name)->key;
    if (std::ranges::count(fixed.varied, key) > 0 || fixed.typed.contains(key) || (key == "to" && !fixed.to.empty())) {
      throw InputError(fmt::format("--vary {}: another option sets that too; keep one of them", factor.name));
    }
    fixed.varied.push_back(key);
  }
  scenarios_ = what_if::what_ifs_for(fixed);
  if (scenarios_.size() > 1) {
    Words names(scenarios_.size());
    std::ranges::transform(scenarios_, names.begin(), &what_if::WhatIf::name);
    factors_.emplace(factors_.begin(), "scenario", names);
  }
  count_points(factors_);
  if (const auto to = std::ranges::find(factors_, "to", &Factor::name); to != factors_.end()) {
    std::ranges::transform(to->values, std::back_inserter(systems_), yaml::load_system);
  }
}

what_if::WhatIf Grid::without_bandwidth(std::size_t point) const {
  const std::vector<std::size_t> levels = levels_at(factors_, point);
  what_if::WhatIf what_if = scenarios_[scenarios_.size() > 1 ? levels.front() : 0];
  if (std::ranges::any_of(factors_, &Factor::sets_bandwidth)) what_if.bandwidth_scale = 1;
  // Apply the factors in the order of knobs(), not of the options, since one knob can imply another.
  for (const what_if::Knob& knob : what_if::knobs()) {
    const auto factor = std::ranges::find(factors_, knob.key, &Factor::name);
    if (factor == factors_.end() || factor->sets_bandwidth()) continue;
    const std::size_t level = levels[factor - factors_.begin()];
    if (knob.key == "to") {
      what_if.to = systems_[level];
    } else {
      knob.set(what_if, factor->values[level]);
    }
  }
  return what_if;
}

// The bandwidth comes last, since other factors choose the link that it is set on.
what_if::WhatIf Grid::what_if_at(std::size_t point, const predict::Predictor& predictor) const {
  what_if::WhatIf what_if = without_bandwidth(point);
  const auto factor = std::ranges::find_if(factors_, &Factor::sets_bandwidth);
  if (factor == factors_.end()) return what_if;
  const double number = factor->numbers[levels_at(factors_, point)[factor - factors_.begin()]];
  if (factor->kind == Factor::Kind::bandwidth) return at_bandwidth(predictor, std::move(what_if), {number});
  what_if.bandwidth_scale = number;
  return what_if;
}

std::string Grid::definition() const {
  std::string text;
  for (const Factor& factor : factors_) text += fmt::format("{}={}\n", factor.name, fmt::join(factor.values, ","));
  for (const what_if::WhatIf& scenario : scenarios_) {
    text += describe(scenario) + (scenario.to ? yaml::to_yaml(*scenario.to) : "\n");
  }
  for (const models::System& system : systems_) text += yaml::to_yaml(system);
  return text;
}

}  // namespace linkcast::sweep
