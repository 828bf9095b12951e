// Three kernels whose traffic depends on the order of their blocks, for tests/accuracy/record_locality.py.
//
//   block_orders product|stencil|sparse SCALE record FOOTPRINTS
//   block_orders product|stencil|sparse SCALE gpu|host RUNS ORDER...
//
// An ORDER is `default`, `swizzle` or a file. Each is launched RUNS times, in turns, and must give the same result.

#include <array>
#include <cstdio>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>

#include "calibrate/locality/linkcast/blocks.cuh"

namespace {

using linkcast::OrderedBlocks;
using linkcast::RecordedBlocks;
using linkcast::blocks_detail::check;

constexpr unsigned threads = 256;

// C = A B, with A of side x depth. A block makes a tile of 128 x 128, and each thread 8 x 8 of it.
template <class Blocks>
__global__ void __launch_bounds__(threads, 2)
    product(Blocks blocks, const float* a, const float* b, float* c, std::size_t side, std::size_t depth) {
  constexpr unsigned tile = 128;
  constexpr unsigned slice = 32;
  __shared__ float a_tile[slice][tile + 1];
  __shared__ float b_tile[slice][tile];
  const std::size_t row = blocks.index() / (side / tile) * tile;
  const std::size_t column = blocks.index() % (side / tile) * tile;
  const unsigned x = threadIdx.x % 16;
  const unsigned y = threadIdx.x / 16;
  float sums[8][8] = {};
  for (std::size_t start = 0; start < depth; start += slice) {
    for (unsigned at = threadIdx.x; at < tile * slice; at += threads) {
      a_tile[at % slice][at / slice] = blocks.read(a[(row + at / slice) * depth + start + at % slice]);
      b_tile[at / tile][at % tile] = blocks.read(b[(start + at / tile) * side + column + at % tile]);
    }
    __syncthreads();
    for (unsigned k = 0; k < slice; ++k) {
#pragma unroll
      for (unsigned at = 0; at < 64; ++at) {
        sums[at / 8][at % 8] += a_tile[k][y + 16 * (at / 8)] * b_tile[k][x + 16 * (at % 8)];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned at = 0; at < 64; ++at) {
    const unsigned down = y + 16 * (at / 8);
    const unsigned across = x + 16 * (at % 8);
    blocks.write(c[(row + down) * side + column + across]) = sums[at / 8][at % 8];
  }
}

constexpr unsigned stencil_rows = 16;

// Seven points of a periodic grid of side x side x planes. A block makes 256 x 16 points of one plane.
template <class Blocks>
__global__ void stencil(Blocks blocks, const float* in, float* out, unsigned side, unsigned planes) {
  const unsigned across = side / threads;
  const unsigned down = side / stencil_rows;
  const unsigned x = blocks.index() % across * threads + threadIdx.x;
  const unsigned first_y = blocks.index() / across % down * stencil_rows;
  const unsigned z = blocks.index() / across / down;
  const auto at = [&](unsigned i, unsigned j, unsigned k) {
    return blocks.read(in[(k % planes * side + j % side) * side + i % side]);
  };
  for (unsigned y = first_y; y < first_y + stencil_rows; ++y) {
    blocks.write(out[(z * side + y) * side + x]) = at(x, y, z) + at(x + 1, y, z) + at(x + side - 1, y, z) +
                                                   at(x, y + 1, z) + at(x, y + side - 1, z) + at(x, y, z + 1) +
                                                   at(x, y, z + planes - 1);
  }
}

constexpr unsigned neighbours = 12;

// A sparse matrix times a dense one, as in a graph network: a block sums the features of one point's neighbours.
template <class Blocks>
__global__ void sparse(Blocks blocks, const unsigned* columns, const float* in, float* out, unsigned features) {
  const std::size_t point = blocks.index();
  for (unsigned feature = threadIdx.x; feature < features; feature += threads) {
    float sum = 0;
    for (unsigned one = 0; one < neighbours; ++one) {
      sum += blocks.read(in[std::size_t{columns[point * neighbours + one]} * features + feature]);
    }
    blocks.write(out[point * features + feature]) = sum;
  }
}

// Of points that lie at random in a cube, and so are stored in no useful order.
std::vector<unsigned> nearest_neighbours(unsigned count) {
  std::mt19937 random(count);
  std::vector<std::array<std::int64_t, 3>> points(count);
  for (auto& point : points) std::generate(point.begin(), point.end(), [&] { return random() % 65536; });
  std::vector<unsigned> columns;
  std::vector<std::pair<std::int64_t, unsigned>> distances(count);
  for (const auto& point : points) {
    for (unsigned other = 0; other < count; ++other) {
      const auto apart = [&](unsigned axis) { return point[axis] - points[other][axis]; };
      distances[other] = {apart(0) * apart(0) + apart(1) * apart(1) + apart(2) * apart(2), other};
    }
    std::partial_sort(distances.begin(), distances.begin() + neighbours, distances.end());
    for (unsigned one = 0; one < neighbours; ++one) columns.push_back(distances[one].second);
  }
  return columns;
}

// Memory stays until the program ends.
template <class T>
T* stored(const std::vector<T>& values, bool on_host) {
  T* memory = nullptr;
  const std::size_t bytes = values.size() * sizeof(T);
  check(on_host ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes));
  check(cudaMemcpy(memory, values.data(), bytes, cudaMemcpyDefault));
  return memory;
}

const float* input(std::size_t count, bool on_host) {
  std::vector<float> values(count);
  std::generate(values.begin(), values.end(), [random = std::minstd_rand()]() mutable { return random() % 16; });
  return stored(values, on_host);
}

std::vector<unsigned> sorted_by(unsigned blocks, const std::function<unsigned(unsigned)>& key) {
  std::vector<unsigned> order(blocks);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](unsigned one, unsigned other) { return key(one) < key(other); });
  return order;
}

struct Experiment {
  std::vector<std::string> words;  // from `record`, `gpu` or `host` on
  unsigned blocks = 0;
  unsigned sampling = 0;
  std::size_t outputs = 0;
  std::vector<unsigned> swizzle;

  bool on_host() const { return words[0] == "host"; }

  // `launch` takes the blocks and the output.
  template <class Kernel, class Launch>
  void run(Kernel kernel, const Launch& launch) const {
    const auto output = linkcast::blocks_detail::zeros_on_device<float>(outputs);
    if (words[0] != "record") return compare([&](OrderedBlocks order) { launch(order, output.get()); }, output.get());
    const linkcast::FootprintRecorder recorder(kernel, {blocks, threads, 0, sampling});
    launch(recorder.device(), output.get());
    recorder.save(words[1]);
    std::ofstream file(words[1] + ".swizzle");
    for (const unsigned block : swizzle) file << block << '\n';
  }

  void compare(const std::function<void(OrderedBlocks)>& launch, float* output) const {
    std::array<cudaEvent_t, 2> events{};
    for (cudaEvent_t& event : events) check(cudaEventCreate(&event));
    std::vector<float> first;
    for (int round = 0; round < std::stoi(words[1]); ++round) {
      for (auto name = words.begin() + 2; name != words.end(); ++name) {
        const bool is_file = *name != "default" && *name != "swizzle";
        const auto order = is_file ? linkcast::BlockOrder(*name, blocks) : linkcast::BlockOrder(swizzle);
        check(cudaMemset(output, 0, outputs * sizeof(float)));
        check(cudaEventRecord(events[0]));
        launch(*name == "default" ? OrderedBlocks() : order.device());
        check(cudaEventRecord(events[1]));
        check(cudaEventSynchronize(events[1]));
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
        std::printf("%s, timed: %.4f ms\n", name->c_str(), milliseconds);
        if (round > 0) continue;
        std::vector<float> result(outputs);
        check(cudaMemcpy(result.data(), output, outputs * sizeof(float), cudaMemcpyDefault));
        if (first.empty()) first = result;
        if (result != first) throw std::runtime_error(*name + " changes the result");
      }
    }
  }
};

// The swizzle is that of Triton's tutorial: columns within groups of eight rows of tiles.
void run_product(Experiment experiment, unsigned scale) {
  const std::size_t side = std::size_t{2048} * scale;
  const std::size_t depth = 2048;
  const auto tiles = static_cast<unsigned>(side / 128);
  experiment.blocks = tiles * tiles;
  experiment.sampling = 512;
  experiment.outputs = side * side;
  experiment.swizzle =
      sorted_by(tiles * tiles, [&](unsigned block) { return block / tiles / 8 * tiles + block % tiles; });
  const float* a = input(side * depth, experiment.on_host());
  const float* b = input(side * depth, experiment.on_host());
  experiment.run(product<OrderedBlocks>,
                 [&](auto blocks, float* c) { product<<<experiment.blocks, threads>>>(blocks, a, b, c, side, depth); });
}

// The swizzle runs along the planes first.
void run_stencil(Experiment experiment, unsigned scale) {
  const unsigned side = 512 * scale;
  const unsigned planes = 8;
  const unsigned in_a_plane = side / threads * (side / stencil_rows);
  experiment.blocks = in_a_plane * planes;
  experiment.sampling = 64;
  experiment.outputs = std::size_t{side} * side * planes;
  experiment.swizzle = sorted_by(experiment.blocks, [&](unsigned block) { return block % in_a_plane; });
  const float* in = input(experiment.outputs, experiment.on_host());
  experiment.run(stencil<OrderedBlocks>, [&](auto blocks, float* out) {
    stencil<<<experiment.blocks, threads>>>(blocks, in, out, side, planes);
  });
}

// An irregular matrix has no formula for a swizzle. The usual stand-in sorts its rows by their least column.
void run_sparse(Experiment experiment, unsigned scale) {
  const unsigned points = 4096 * scale;
  const unsigned features = 2048;
  const std::vector<unsigned> nearest = nearest_neighbours(points);
  experiment.blocks = points;
  experiment.sampling = 64;
  experiment.outputs = std::size_t{points} * features;
  experiment.swizzle = sorted_by(points, [&](unsigned point) {
    const auto row = nearest.begin() + std::ptrdiff_t{point} * neighbours;
    return *std::min_element(row, row + neighbours);
  });
  const unsigned* columns = stored(nearest, false);
  const float* in = input(experiment.outputs, experiment.on_host());
  experiment.run(sparse<OrderedBlocks>,
                 [&](auto blocks, float* out) { sparse<<<points, threads>>>(blocks, columns, in, out, features); });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5) throw std::runtime_error("the top of block_orders.cu gives the usage");
  const std::string kernel = argv[1];
  const auto run = kernel == "product" ? run_product : kernel == "stencil" ? run_stencil : run_sparse;
  run({{argv + 3, argv + argc}}, static_cast<unsigned>(std::stoi(argv[2])));
  check(cudaDeviceSynchronize());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
