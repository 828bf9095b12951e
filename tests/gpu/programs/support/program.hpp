// The command line and the timed run that the programs have in common. Includes all that a program needs.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "calibrate/workloads/harness.hpp"
#include "tests/gpu/programs/support/checks.hpp"
#include "tests/gpu/programs/support/inputs.hpp"
#include "tests/gpu/programs/support/kernels.hpp"
#include "tests/gpu/programs/support/resident.hpp"
#include "tests/gpu/programs/support/table.hpp"

namespace linkcast::programs {

// Reads --copy-scale and any further options. Returns the pitch for tables that cross the link.
inline std::size_t parse_pitch(int argc, char** argv, const char* description, std::vector<Option> options = {}) {
  double copy_scale = 1;
  options.push_back({"--copy-scale", "Multiplies the bytes of every bulk copy, by 0.25 to 4", &copy_scale});
  parse_options(argc, argv, description, options);
  require(copy_scale >= 0.25 && copy_scale <= 4, "--copy-scale must be from 0.25 to 4");
  return static_cast<std::size_t>(std::lround(copy_scale * unscaled_pitch));
}

// Warms a program up with `run(a few steps)`, times `run(steps)`, and reports if `verify()` returns.
template <typename Program>
void measure(const char* name, Program&& program, std::size_t steps) {
  program.run(2 + steps / 32);
  const Milliseconds elapsed = timed([&] { program.run(steps); });
  program.verify();
  report(name, elapsed);
}

}  // namespace linkcast::programs
