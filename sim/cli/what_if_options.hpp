#pragma once

#include <CLI/CLI.hpp>

#include "models/catalog.hpp"
#include "models/units.hpp"
#include "sim/analysis/what_if.hpp"

namespace linkcast {

// The WHAT-IF options of `predict`, `convert` and `validate`.
struct WhatIfOptions {
  std::vector<std::string> to;
  std::optional<std::string> from;
  std::optional<double> bandwidth_scale;
  bool pinned = false;

  void add_to(CLI::App& app) {
    app.add_option("--to", to, "The machine to predict for: a shipped name or a YAML file")
        ->type_name("SYSTEM")
        ->allow_extra_args(false);
    app.add_option_function<std::string>(
           "--from", [this](const std::string& name) { from = name; },
           "The recording machine, as linkcast calibrate describes it")
        ->type_name("SYSTEM");
    app.add_option_function<std::string>(
           "--bandwidth-scale", [this](const std::string& text) { set_scale(text); },
           "Multiply the host link's bandwidth, and leave its latency")
        ->type_name("X");
    app.add_flag("--pinned", pinned, "Make pageable host buffers pinned");
  }

  bool given() const { return !to.empty() || from || bandwidth_scale || pinned; }

  std::optional<System> source() const { return from ? std::optional(load_system(*from)) : std::nullopt; }

  // One for each --to, or one without.
  std::vector<WhatIf> what_ifs() const {
    std::vector<WhatIf> all(std::max<std::size_t>(to.size(), 1),
                            {.bandwidth_scale = bandwidth_scale.value_or(1), .pinned = pinned});
    for (std::size_t index = 0; index < to.size(); ++index) all[index].to = load_system(to[index]);
    return all;
  }

 private:
  void set_scale(const std::string& text) {
    try {
      bandwidth_scale = parse_factor(text);
      if (*bandwidth_scale < 1e-3 || *bandwidth_scale > 1e9) {
        throw std::invalid_argument("out of range; give 0.001 to 1e9");
      }
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error(std::string("--bandwidth-scale: ") + error.what());
    }
  }
};

}  // namespace linkcast
