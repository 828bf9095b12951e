#include "calibrate/execute/device.hpp"

#include <algorithm>

namespace linkcast::execute {

void Device::copy(double* to, const double* from, std::size_t doubles) const {
  transfer(to, from, doubles);
  finish();
}

void Device::run(placement::BlockKernel kernel, std::span<const Block> operands) const {
  switch (kernel) {
    case placement::BlockKernel::factor: factor(operands[0]); break;
    case placement::BlockKernel::solve_lower: solve_lower(operands[0], operands[1]); break;
    case placement::BlockKernel::solve_upper: solve_upper(operands[0], operands[1]); break;
    case placement::BlockKernel::product: product(operands[0], operands[1], operands[2]); break;
    case placement::BlockKernel::sweep: sweep(operands[0], operands[1]); break;
  }
  finish();
}

// The nearest centre c of a point x has the least |c|^2 / 2 - c.x, so most of the work is a matrix product.
void Device::assign(Block points, Block centres, Block scores, Block sums) const {
  clear(sums);
  for (std::ptrdiff_t first = 0; first < points.columns; first += scores.columns) {
    const std::ptrdiff_t count = std::min(scores.columns, points.columns - first);
    const Block some{&points(0, first), points.rows, count, points.stride};
    const Block their_scores{scores.data, scores.rows, count, scores.stride};
    clear(their_scores);
    product({centres.data, centres.rows, points.rows, centres.stride}, some, their_scores);
    add_to_nearest(some, centres, their_scores, sums);
  }
  finish();
}

void Device::merge(Block sums, Block centres) const {
  average(sums, centres);
  finish();
}

// Recursive LU on quarters of the block, so that nearly all of the work is in the other kernels. The factorisations in
// libraries are not used, because they pivot.
void Device::factor(Block a) const {
  if (a.rows <= small_side) return factor_small(a);
  const std::ptrdiff_t first = a.rows / 2;
  const std::ptrdiff_t rest = a.rows - first;
  const Block pivot{a.data, first, first, a.stride};
  const Block right{&a(0, first), first, rest, a.stride};
  const Block below{&a(first, 0), rest, first, a.stride};
  const Block remainder{&a(first, first), rest, rest, a.stride};
  factor(pivot);
  solve_lower(pivot, right);
  solve_upper(pivot, below);
  product(below, right, remainder);
  factor(remainder);
}

}  // namespace linkcast::execute
