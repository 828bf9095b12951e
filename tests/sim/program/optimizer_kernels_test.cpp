#include "sim/program/optimizer_kernels.hpp"

#include <doctest/doctest.h>

namespace linkcast::program {
namespace {

TEST_CASE("each of an optimizer's kernels bounds the number of tensors") {
  // ResNet-18's 62 tensors have 44.6 MiB, in 227 chunks. Kernels with one or two lists take them in one launch, which
  // holds up to 110 or 64 tensors. One with three lists is full at 48.
  traces::Trace trace;
  std::vector<Index> ops;
  for (const auto& [lists, blocks] : {std::pair('1', 227U), {'2', 227U}, {'3', 100U}, {'3', 127U}}) {
    ops.push_back(static_cast<Index>(trace.ops.size()));
    traces::Op& op = trace.ops.emplace_back();
    op.time.end = std::chrono::microseconds(blocks);
    op.shape.blocks = blocks;
    op.name = trace.names.intern(std::string("multi_tensor_apply_kernel<TensorListMetadata<") + lists);
  }
  const ParameterEstimate estimate = estimate_parameters(trace, ops, 0).value();
  constexpr double true_bytes = 44.6 * (1 << 20);
  CHECK(estimate.tensors == 64);
  CHECK(estimate.bytes == doctest::Approx(true_bytes).epsilon(0.03));
  CHECK(estimate.least_bytes < true_bytes);
}

}  // namespace
}  // namespace linkcast::program
