#pragma once

#include <array>
#include <map>

#include "models/system.hpp"

namespace linkcast::models {

// The units that do arithmetic, by the type of their operands. tensor_fp16 covers BF16 too, and sums in FP32.
enum class Arithmetic : std::uint8_t {
  fp64,
  fp32,
  tensor_fp64,
  tensor_tf32,
  tensor_fp16,
  tensor_fp8,
  tensor_int8,
  tensor_fp4
};
inline constexpr std::array arithmetics{Arithmetic::fp64,        Arithmetic::fp32,        Arithmetic::tensor_fp64,
                                        Arithmetic::tensor_tf32, Arithmetic::tensor_fp16, Arithmetic::tensor_fp8,
                                        Arithmetic::tensor_int8, Arithmetic::tensor_fp4};
std::string_view to_string(Arithmetic arithmetic);

// A model of GPU, as a file of configs/gpus describes it.
struct Gpu {
  struct HostLink {
    std::string name;         // as in pcie4-x8, or else that of the shipped system with this link, such as gh200
    int pcie_generation = 0;  // 0 if it is not PCIe
    int lanes = 0;
  };
  // What one multiprocessor holds at once.
  struct Limits {
    std::uint32_t threads = 0;
    std::uint32_t blocks = 0;
    std::uint32_t registers = 0;
    std::uint32_t shared_bytes = 0;
  };

  std::string name;                 // short, as in rtx4090
  std::vector<std::string> called;  // each is words that the driver's name for it holds, as in "RTX 4090"
  std::string architecture;
  std::string capability;  // as in 8.9
  Origin origin = Origin::published;

  std::vector<HostLink> host_links;  // the usual one first; empty if the GPU shares the host's memory
  int nvlink = 0;                    // the generation; 0 without NVLink
  int nvlinks = 0;

  std::uint32_t multiprocessors = 0;
  Limits limits;
  double clock_hertz = 0;  // boosted
  std::uint64_t memory_bytes = 0;
  Bandwidth memory_bandwidth;
  std::map<Arithmetic, double> peak;  // operations per second, without sparsity; a unit that it lacks has no entry
  // The share of the tensor cores' peak that a large product keeps up. Power often limits it.
  static constexpr double usually_sustained = 0.85;
  double sustained = usually_sustained;
};

}  // namespace linkcast::models
