#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "models/fit.hpp"
#include "models/units.hpp"

namespace linkcast {
namespace {

// Rows are memory,direction,bytes,call_returns_us,call_plus_sync_us,back_to_back_us.
std::vector<CopySample> read_pinned_sweep(const std::filesystem::path& path, Direction direction) {
  const std::string prefix = "pinned," + std::string(to_string(direction)) + ",";
  std::vector<CopySample> samples;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(prefix)) continue;
    const double microseconds = std::stod(line.substr(line.rfind(',') + 1));
    samples.push_back({std::stoull(line.substr(prefix.size())), Duration(1e3 * microseconds)});
  }
  return samples;
}

double median_held_out_error(const std::vector<CopySample>& sweep, std::size_t parity) {
  std::vector<CopySample> seen;
  for (std::size_t i = parity; i < sweep.size(); i += 2) seen.push_back(sweep[i]);
  const Curve curve = fit_curve(seen);

  std::vector<double> errors;
  for (std::size_t i = 1 - parity; i < sweep.size(); i += 2) {
    if (sweep[i].bytes >= 64 * kibibyte) errors.push_back(std::abs(curve.time(sweep[i].bytes) / sweep[i].time - 1));
  }
  std::sort(errors.begin(), errors.end());
  return errors.at(errors.size() / 2);
}

TEST_CASE("a fit to alternate sizes of a real sweep predicts the others within 3%") {
  const char* shared = std::getenv("LINKCAST_SHARED");
  if (shared == nullptr) {
    MESSAGE("skipped: LINKCAST_SHARED is not set");
    return;
  }
  for (const std::string name : {"h100_pcie5.csv", "h200_pcie5.csv"}) {
    for (const Direction direction : directions) {
      INFO(name, " ", std::string(to_string(direction)));
      const auto sweep = read_pinned_sweep(std::filesystem::path(shared) / "links/measured" / name, direction);
      REQUIRE(sweep.size() > 20);
      CHECK(median_held_out_error(sweep, 0) < 0.03);
      CHECK(median_held_out_error(sweep, 1) < 0.03);
    }
  }
}

}  // namespace
}  // namespace linkcast
