#pragma once

#include <optional>
#include <span>

#include "traces/trace.hpp"

namespace linkcast::program {

// Whether the kernel's name is that of an optimizer's update.
bool is_optimizer_kernel(std::string_view name);

// A model's parameters, as far as the grids of its optimizer's kernels tell.
struct ParameterEstimate {
  double tensors = 0;
  double bytes = 0;
  double least_bytes = 0;
  double most_bytes = 0;
};

// PyTorch's `foreach` and fused optimizers, and Apex's, run multi_tensor_apply_kernel with one block for each 65,536
// elements of each tensor, rounded up. `ops` are those of one step of the optimizer, in order. `tensors` is 0 if
// unknown. Nothing if there is no such kernel.
std::optional<ParameterEstimate> estimate_parameters(const traces::Trace& trace, std::span<const Index> ops,
                                                     std::size_t tensors);

}  // namespace linkcast::program
