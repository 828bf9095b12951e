#pragma once

#include <memory>
#include <span>
#include <vector>

#include "calibrate/execute/block.hpp"
#include "sim/placement/task_times.hpp"

namespace linkcast::execute {

using DeviceMemory = std::unique_ptr<double, void (*)(double*)>;

// The host or one GPU: a memory, and the processor that runs kernels on it. A GPU that fails throws NoGpuError, and one
// that is out of memory UnanswerableError.
//
// Any number of threads may copy at once, or run kernels on the host. Only one at a time may run kernels on a GPU.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string description() const = 0;
  virtual DeviceMemory allocate(std::size_t doubles) const = 0;
  // Host memory that this device copies at full speed.
  virtual DeviceMemory allocate_on_host(std::size_t doubles) const { return allocate(doubles); }
  // A thread calls this before anything else.
  virtual void attach() const {}

  // Both return when the work is done. The other end of a copy may be on the host or on a device of the same kind.
  void copy(double* to, const double* from, std::size_t doubles) const;
  void run(placement::BlockKernel kernel, std::span<const Block> operands) const;

  // The two kernels of K-means, which also return when the work is done. A column of `points` is a point. A row of
  // `centres` is a centre, and then half its squared length. A column of `sums` is the sum of a centre's points, and
  // then their number. `scores` is working space, with a row for each centre.
  void assign(Block points, Block centres, Block scores, Block sums) const;
  // `sums` has those of several blocks side by side. A centre without points stays where it is.
  void merge(Block sums, Block centres) const;

 private:
  static constexpr std::ptrdiff_t small_side = 32;

  void factor(Block a) const;

  // These may only queue their work, in order, until finish(). BlockKernel has their formulas.
  virtual void transfer(double* to, const double* from, std::size_t doubles) const = 0;
  virtual void factor_small(Block a) const = 0;
  virtual void solve_lower(Block l, Block b) const = 0;
  virtual void solve_upper(Block u, Block b) const = 0;
  virtual void product(Block a, Block b, Block c) const = 0;
  // A column of a face is one line of cells through the cube's depth.
  virtual void sweep(Block east, Block south) const = 0;
  // The block's columns must be adjacent in memory.
  virtual void clear(Block block) const = 0;
  // `scores` holds minus the product of each centre and each point.
  virtual void add_to_nearest(Block points, Block centres, Block scores, Block sums) const = 0;
  virtual void average(Block sums, Block centres) const = 0;
  virtual void finish() const {}
};

struct Devices {
  std::shared_ptr<const Device> host;
  std::vector<std::shared_ptr<const Device>> gpus;

  // Takes the index of a Platform's processor or store. In both lists the GPUs come first.
  const Device& operator[](std::size_t number) const { return number < gpus.size() ? *gpus[number] : *host; }
  DeviceMemory allocate(std::size_t store, std::size_t doubles) const {
    return store < gpus.size() ? gpus[store]->allocate(doubles) : (*this)[0].allocate_on_host(doubles);
  }
};

}  // namespace linkcast::execute
