#pragma once

#include "calibrate/execute/device.hpp"

namespace linkcast::execute {

// Each kernel runs on the one core that calls it.
class HostDevice : public Device {
 public:
  std::string description() const override;
  DeviceMemory allocate(std::size_t doubles) const override;

 private:
  void transfer(double* to, const double* from, std::size_t doubles) const override;
  void factor_small(Block a) const override;
  void solve_lower(Block l, Block b) const override;
  void solve_upper(Block u, Block b) const override;
  void product(Block a, Block b, Block c) const override;
  void sweep(Block east, Block south) const override;
  void clear(Block block) const override;
  void add_to_nearest(Block points, Block centres, Block scores, Block sums) const override;
  void average(Block sums, Block centres) const override;
};

}  // namespace linkcast::execute
