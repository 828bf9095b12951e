#pragma once

#include <string>
#include <vector>

#include "sim/program/window.hpp"

namespace linkcast::program {

// The name of a loop that no range marks.
inline constexpr std::string_view unnamed_loop = "loop";

// The program's outer loop, such as that of training steps or of queries.
struct MainLoop {
  std::string name;             // of the range that marks its steps, or `unnamed_loop`
  std::uint32_t process = 0;    // with several, the one that keeps its GPU busiest
  std::vector<Interval> steps;  // in the host's time, back to back; empty if there is no loop
  std::size_t warm_up = 0;      // the first steps, which take far longer than the rest
};

// Finds the loop from the profiler's own steps, from the program's ranges, or from launches that repeat.
// docs/reference/traces.md gives the rules.
MainLoop find_main_loop(const traces::Trace& trace, const Window& window);

}  // namespace linkcast::program
