#pragma once

#include <CLI/CLI.hpp>

#include "calibrate/capture/gpu_check.hpp"
#include "calibrate/capture/session.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"

// What the command lines of `capture` and `validate` have in common.

namespace linkcast::capture {

// A time on the command line: "90s", "2 min" or, as sleep and timeout take it, a bare number of seconds.
inline Nanoseconds parse_time_option(const std::string& option, const std::string& text) {
  constexpr Duration longest = std::chrono::hours(24 * 365);
  try {
    const bool bare = text.find_first_not_of("0123456789.") == std::string::npos;
    const Duration time = parse_duration(bare ? text + " s" : text);
    if (time > longest) throw ValueError("over a year; give a shorter time");
    return std::chrono::round<Nanoseconds>(time);
  } catch (const ValueError& error) {
    throw CLI::ValidationError(option, error.what());
  }
}

inline void add_extent_options(CLI::App& app, Extent& extent) {
  app.add_option_function<std::string>(
         "--delay", [&](const std::string& text) { extent.delay = parse_time_option("--delay", text); },
         "Start recording this long after the program starts, such as 90s")
      ->type_name("TIME");
  app.add_option_function<std::string>(
         "--duration",
         [&](const std::string& text) {
           extent.duration = parse_time_option("--duration", text);
           if (extent.duration == Nanoseconds(0)) throw CLI::ValidationError("--duration", "must be above zero");
         },
         "Record for this long, such as 10s")
      ->type_name("TIME");
  app.add_option("--range", extent.range,
                 "Record only the NVTX range of this name, from its first start to its last end")
      ->type_name("NAME");
}

}  // namespace linkcast::capture
