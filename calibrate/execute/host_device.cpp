#include "calibrate/execute/host_device.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <fstream>

namespace linkcast::execute {
namespace {

Eigen::Map<Eigen::MatrixXd, Eigen::Unaligned, Eigen::OuterStride<>> as_matrix(Block block) {
  return {block.data, block.rows, block.columns, Eigen::OuterStride<>(block.stride)};
}

std::string processor_model() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "an unnamed CPU";
}

}  // namespace

std::string HostDevice::description() const {
  return "one core of " + processor_model() + ", with Eigen for " + Eigen::SimdInstructionSetsInUse();
}

// Zeroed, so that no page is first touched during a run.
DeviceMemory HostDevice::allocate(std::size_t doubles) const {
  return {new double[doubles](), [](double* memory) { delete[] memory; }};
}

void HostDevice::transfer(double* to, const double* from, std::size_t doubles) const { std::copy_n(from, doubles, to); }

void HostDevice::factor_small(Block a) const {
  for (std::ptrdiff_t step = 0; step < a.rows; ++step) {
    for (std::ptrdiff_t row = step + 1; row < a.rows; ++row) {
      a(row, step) /= a(step, step);
      for (std::ptrdiff_t column = step + 1; column < a.rows; ++column)
        a(row, column) -= a(row, step) * a(step, column);
    }
  }
}

void HostDevice::solve_lower(Block l, Block b) const {
  as_matrix(l).triangularView<Eigen::UnitLower>().solveInPlace(as_matrix(b));
}

void HostDevice::solve_upper(Block u, Block b) const {
  as_matrix(u).triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(as_matrix(b));
}

void HostDevice::product(Block a, Block b, Block c) const { as_matrix(c).noalias() -= as_matrix(a) * as_matrix(b); }

void HostDevice::sweep(Block east, Block south) const {
  for (std::ptrdiff_t i = 0; i < east.columns; ++i) {
    for (std::ptrdiff_t j = 0; j < south.columns; ++j) {
      for (std::ptrdiff_t k = 0; k < east.rows; ++k) east(k, i) = south(k, j) = (east(k, i) + south(k, j)) / 2;
    }
  }
}

void HostDevice::clear(Block block) const { std::fill_n(block.data, block.rows * block.columns, 0); }

void HostDevice::add_to_nearest(Block points, Block centres, Block scores, Block sums) const {
  for (std::ptrdiff_t point = 0; point < points.columns; ++point) {
    std::ptrdiff_t nearest = 0;
    (as_matrix(scores).col(point) + as_matrix(centres).col(points.rows)).minCoeff(&nearest);
    for (std::ptrdiff_t axis = 0; axis < points.rows; ++axis) sums(axis, nearest) += points(axis, point);
    ++sums(points.rows, nearest);
  }
}

void HostDevice::average(Block sums, Block centres) const {
  const std::ptrdiff_t last = sums.rows - 1;
  std::vector<double> total;
  for (std::ptrdiff_t centre = 0; centre < centres.rows; ++centre) {
    total.assign(sums.rows, 0);
    for (std::ptrdiff_t column = centre; column < sums.columns; column += centres.rows) {
      for (std::ptrdiff_t row = 0; row <= last; ++row) total[row] += sums(row, column);
    }
    if (total[last] == 0) continue;
    centres(centre, last) = 0;
    for (std::ptrdiff_t axis = 0; axis < last; ++axis) {
      const double mean = centres(centre, axis) = total[axis] / total[last];
      centres(centre, last) += mean * mean / 2;
    }
  }
}

}  // namespace linkcast::execute
