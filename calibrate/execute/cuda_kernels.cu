#include "calibrate/execute/cuda_kernels.hpp"

namespace linkcast::execute {
namespace {

__device__ double& at(Block block, int row, int column) { return block.data[column * block.stride + row]; }

// A thread for each row.
__global__ void factor_rows(Block a) {
  const auto row = static_cast<int>(threadIdx.x);
  for (int step = 0; step < a.rows; ++step) {
    if (row > step) {
      const double multiple = at(a, row, step) /= at(a, step, step);
      for (int column = step + 1; column < a.rows; ++column) at(a, row, column) -= multiple * at(a, step, column);
    }
    __syncthreads();
  }
}

// A block of threads takes a few depths. At each, the cells of an antidiagonal depend only on the one before.
__global__ void sweep_diagonals(Block east, Block south) {
  const auto side = static_cast<int>(east.rows);
  const auto k = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto lane = static_cast<int>(threadIdx.y);
  const auto lanes = static_cast<int>(blockDim.y);
  for (int diagonal = 0; diagonal < 2 * side - 1; ++diagonal) {
    const int last = min(diagonal, side - 1);
    for (int i = diagonal - last + lane; i <= last && k < side; i += lanes) {
      at(east, k, i) = at(south, k, diagonal - i) = (at(east, k, i) + at(south, k, diagonal - i)) / 2;
    }
    __syncthreads();
  }
}

constexpr int warp_threads = 32;
constexpr unsigned whole_warp = 0xffffffff;

// A warp for each point.
__global__ void add_points_to_nearest(Block points, Block centres, Block scores, Block sums) {
  const auto point = static_cast<int>(blockIdx.x * blockDim.y + threadIdx.y);
  const auto lane = static_cast<int>(threadIdx.x);
  const auto last = static_cast<int>(points.rows);
  if (point >= points.columns) return;
  double least = INFINITY;
  int nearest = 0;
  const auto consider = [&](double score, int centre) {
    if (score > least || (score == least && centre > nearest)) return;
    least = score;
    nearest = centre;
  };
  for (int centre = lane; centre < centres.rows; centre += warp_threads) {
    consider(at(scores, centre, point) + at(centres, centre, last), centre);
  }
  for (int apart = warp_threads / 2; apart > 0; apart /= 2) {
    consider(__shfl_xor_sync(whole_warp, least, apart), __shfl_xor_sync(whole_warp, nearest, apart));
  }
  for (int row = lane; row <= last; row += warp_threads) {
    atomicAdd(&at(sums, row, nearest), row < last ? at(points, row, point) : 1.0);
  }
}

// A block of threads for each centre, and a thread for each row of its sums.
__global__ void average_sums(Block sums, Block centres) {
  const auto centre = static_cast<int>(blockIdx.x);
  const auto row = static_cast<int>(threadIdx.x);
  const auto last = static_cast<int>(sums.rows - 1);
  __shared__ double count;
  __shared__ double half_square;
  double total = 0;
  for (int column = centre; column < sums.columns; column += static_cast<int>(centres.rows)) {
    total += at(sums, row, column);
  }
  if (row == last) {
    count = total;
    half_square = 0;
  }
  __syncthreads();
  if (count == 0) return;
  const double mean = total / count;
  if (row < last) atomicAdd(&half_square, mean * mean / 2);
  __syncthreads();
  at(centres, centre, row) = row < last ? mean : half_square;
}

}  // namespace

void queue_add_to_nearest(Block points, Block centres, Block scores, Block sums) {
  const dim3 threads(warp_threads, 8);
  add_points_to_nearest<<<(points.columns + threads.y - 1) / threads.y, threads, 0, cudaStreamPerThread>>>(
      points, centres, scores, sums);
}

void queue_average(Block sums, Block centres) {
  average_sums<<<centres.rows, sums.rows, 0, cudaStreamPerThread>>>(sums, centres);
}

void queue_small_factor(Block a) { factor_rows<<<1, a.rows, 0, cudaStreamPerThread>>>(a); }

void queue_sweep(Block east, Block south) {
  const dim3 threads(4, 128);  // four depths fill a sector of memory
  sweep_diagonals<<<(east.rows + threads.x - 1) / threads.x, threads, 0, cudaStreamPerThread>>>(east, south);
}

}  // namespace linkcast::execute
