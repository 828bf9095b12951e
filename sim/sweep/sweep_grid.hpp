#pragma once

#include <functional>
#include <span>

#include "sim/predict/predictor.hpp"
#include "sim/what_if/scenarios.hpp"

namespace linkcast::sweep {

inline constexpr std::size_t most_sweep_points = 100'000;

// One thing that a sweep varies: a knob, `bandwidth`, or the `scenario` of a file that has several.
struct Factor {
  enum class Kind : std::uint8_t { names, number, share, time, bandwidth };

  // The kind is inferred from the values.
  Factor(std::string factor_name, std::vector<std::string> texts);

  std::string name;
  std::vector<std::string> values;  // as an option would take them
  Kind kind = Kind::names;
  std::vector<double> numbers;  // in nanoseconds, bytes per second, fractions of 1 or plain numbers; empty for names

  bool sets_bandwidth() const { return name == "bandwidth" || name == "bandwidth_scale"; }
  std::string column() const;  // its name with the unit of `numbers`
};

// Parses the NAME=VALUES of a --vary option. Throws InputError.
Factor parse_factor_option(const std::string& text);
// The two steps of parse_factor_option, for callers whose factors are not knobs. A ValueCheck throws ValueError for a
// value that the factor does not accept, and returns whether the factor is an integer.
using ValueCheck = std::function<bool(const std::string& value)>;
std::string factor_name_in(const std::string& text);
Factor expand_factor(const std::string& text, const ValueCheck& check);

// The size of the grid. Throws InputError above most_sweep_points.
std::size_t count_points(std::span<const Factor> factors);
// For each factor, the index of its value at a point. Points are numbered as by nested loops, with the last factor
// innermost.
std::vector<std::size_t> levels_at(std::span<const Factor> factors, std::size_t point);

// Every combination of the factors' values, on top of what-ifs that stay fixed.
class Grid {
 public:
  Grid(const std::vector<std::string>& factor_options, what_if::WhatIfRequest fixed);

  const std::vector<Factor>& factors() const { return factors_; }
  std::size_t size() const { return count_points(factors_); }

  what_if::WhatIf what_if_at(std::size_t point, const predict::Predictor& predictor) const;
  // what_if_at() without the bandwidth factor, so that the link keeps its own bandwidth.
  what_if::WhatIf without_bandwidth(std::size_t point) const;
  const what_if::WhatIf& fixed() const { return scenarios_.front(); }

  // A text of everything that determines the what-ifs, including their systems' figures. It goes into Sweep::study.
  std::string definition() const;

 private:
  std::vector<Factor> factors_;
  std::vector<what_if::WhatIf> scenarios_;
  std::vector<models::System> systems_;  // the values of `to`, read once
};

}  // namespace linkcast::sweep
