// Lets a kernel with a grid of one dimension run its blocks in another order, and record the cache lines of each.
//
//   template <class Blocks>
//   __global__ void scale(Blocks blocks, const float* in, float* out) {
//     const unsigned i = blocks.index() * blockDim.x + threadIdx.x;  // in place of blockIdx.x
//     blocks.write(out[i]) = 2 * blocks.read(in[i]);
//   }
//
// Launch it once with FootprintRecorder::device(), give the saved file to `linkcast locality`, and from then on launch
// it with BlockOrder::device(). A launch with another grid fails. This header needs only C++17 and the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace linkcast {
namespace blocks_detail {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("linkcast: ") + cudaGetErrorString(status));
}

struct Free {
  void operator()(void* memory) const { cudaFree(memory); }
};

template <class T>
std::unique_ptr<T, Free> zeros_on_device(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  std::unique_ptr<T, Free> owner(static_cast<T*>(memory));
  check(cudaMemset(memory, 0, count * sizeof(T)));
  check(cudaDeviceSynchronize());  // a stream that does not block would overtake the memset
  return owner;
}

constexpr unsigned sector_bytes = 32;
constexpr unsigned sectors_in_line = 4;
constexpr unsigned line_bits = 40;  // of an address of 47 bits
constexpr std::uint64_t line_mask = (std::uint64_t{1} << line_bits) - 1;
constexpr unsigned most_blocks = (1U << (64 - line_bits)) - 1;

// A line that a block touched: a slot of a hash table.
struct Touch {
  unsigned long long key;  // the block's number plus one, then the line; 0 if the slot is free
  unsigned sectors;        // four bits for those read, and four above them for those written
  unsigned position;       // among the block's lines, by first touch
};

// An order or a recording is of one grid, and a launch with another would read past its tables.
__device__ inline void require_grid(unsigned blocks) {
  if (gridDim.x != blocks || gridDim.y != 1 || gridDim.z != 1) __trap();
}

// The finaliser of SplitMix64.
__device__ inline std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

}  // namespace blocks_detail

// The kernel's argument in normal use. It costs one load for each thread. An empty one keeps the GPU's own order.
struct OrderedBlocks {
  const unsigned* order = nullptr;
  unsigned blocks = 0;

  __device__ unsigned index() const {
    if (order == nullptr) return blockIdx.x;
    blocks_detail::require_grid(blocks);
    return order[blockIdx.x];
  }
  template <class T>
  __device__ T read(const T& value) const {
    return value;
  }
  template <class T>
  __device__ T& write(T& value) const {
    return value;
  }
};

// The kernel's argument while its footprints are recorded.
struct RecordedBlocks {
  blocks_detail::Touch* table;
  unsigned* counts;  // of each block's lines, and then of the touches that found no slot
  unsigned blocks;
  unsigned slots;
  unsigned sampling;

  __device__ unsigned index() const { return blockIdx.x; }
  template <class T>
  __device__ T read(const T& value) const {
    touch(&value, sizeof(T), 0);
    return value;
  }
  template <class T>
  __device__ T& write(T& value) const {
    touch(&value, sizeof(T), blocks_detail::sectors_in_line);
    return value;
  }

 private:
  __device__ void touch(const void* start, std::size_t bytes, unsigned first_bit) const {
    using namespace blocks_detail;
    const auto address = reinterpret_cast<std::uint64_t>(start);
    for (std::uint64_t sector = address / sector_bytes; sector * sector_bytes < address + bytes; ++sector) {
      const std::uint64_t line = (sector / sectors_in_line) & line_mask;
      if ((mix(line) & (sampling - 1)) == 0) insert(line, 1U << (first_bit + sector % sectors_in_line));
    }
  }

  __device__ __noinline__ void insert(std::uint64_t line, unsigned sector_bit) const {
    using namespace blocks_detail;
    require_grid(blocks);
    constexpr unsigned most_probes = 256;  // a longer run means that the table is nearly full
    const unsigned long long key = (std::uint64_t{blockIdx.x + 1} << line_bits) | line;
    for (unsigned probe = 0; probe < most_probes; ++probe) {
      Touch& slot = table[(mix(key) + probe) % slots];
      const unsigned long long found = atomicCAS(&slot.key, 0, key);
      if (found == 0) slot.position = atomicAdd(&counts[blockIdx.x], 1);
      if (found == 0 || found == key) {
        atomicOr(&slot.sectors, sector_bit);
        return;
      }
    }
    counts[gridDim.x] = 1;
  }
};

// An order of a kernel's blocks, on the current GPU. Throws std::runtime_error unless it has each block once.
class BlockOrder {
 public:
  explicit BlockOrder(const std::vector<unsigned>& order) : blocks_(static_cast<unsigned>(order.size())) {
    std::vector<bool> seen(order.size());
    for (const unsigned block : order) {
      if (block >= order.size() || seen[block]) throw std::runtime_error("linkcast: an order needs each block once");
      seen[block] = true;
    }
    order_ = blocks_detail::zeros_on_device<unsigned>(order.size());
    blocks_detail::check(cudaMemcpy(order_.get(), order.data(), order.size() * sizeof(unsigned), cudaMemcpyDefault));
    blocks_detail::check(cudaDeviceSynchronize());
  }

  // From the file that `linkcast locality -o` wrote for a grid of this many blocks.
  BlockOrder(const std::string& path, unsigned blocks) : BlockOrder(read(path, blocks)) {}

  OrderedBlocks device() const { return {order_.get(), blocks_}; }

 private:
  static std::vector<unsigned> read(const std::string& path, unsigned blocks) {
    std::ifstream file(path);
    std::vector<unsigned> order;
    for (unsigned block = 0; file >> block;) order.push_back(block);
    if (!file.eof() || order.size() != blocks) {
      throw std::runtime_error("linkcast: " + path + " is no order of " + std::to_string(blocks) +
                               " blocks; write it again with linkcast locality");
    }
    return order;
  }

  unsigned blocks_;
  std::unique_ptr<unsigned, blocks_detail::Free> order_;
};

// Records one launch of a kernel on the current GPU. Throws std::runtime_error.
class FootprintRecorder {
 public:
  struct Settings {
    unsigned blocks = 0;
    unsigned threads = 0;
    std::size_t dynamic_shared_bytes = 0;
    // One line in this many is recorded, the same ones for all blocks. A power of two that leaves each block a dozen
    // lines or more.
    unsigned sampling = 16;
    unsigned slots = 1U << 24;  // of 16 bytes, one for each recorded line of each block
  };

  // `kernel` is the one for OrderedBlocks, whose registers decide how many blocks run at once.
  template <class Kernel>
  FootprintRecorder(Kernel kernel, const Settings& settings) : settings_(settings) {
    using namespace blocks_detail;
    const unsigned sampling = settings.sampling;
    if (settings.blocks > most_blocks || settings.slots == 0 || sampling == 0 || (sampling & (sampling - 1)) != 0) {
      throw std::runtime_error("linkcast: footprints need under 2^24 blocks, some slots, and a sampling of 2^n");
    }
    int gpu = 0;
    check(cudaGetDevice(&gpu));
    check(cudaGetDeviceProperties(&properties_, gpu));
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks_on_a_multiprocessor_, kernel, static_cast<int>(settings.threads), settings.dynamic_shared_bytes));
    table_ = zeros_on_device<Touch>(settings.slots);
    counts_ = zeros_on_device<unsigned>(settings.blocks + 1);
  }

  RecordedBlocks device() const {
    return {table_.get(), counts_.get(), settings_.blocks, settings_.slots, settings_.sampling};
  }

  // Waits for the GPU, and writes the footprints as JSON.
  void save(const std::string& path) const {
    const std::vector<blocks_detail::Touch> touches = in_order();
    std::ofstream file(path);
    file.imbue(std::locale::classic());
    // The data-centre chips from A100 on have their L2 in two halves, each beside half of the multiprocessors.
    const int major = properties_.major;
    const int partitions = (major == 8 && properties_.minor == 0) || major == 9 || major == 10 ? 2 : 1;
    file << R"({"format": 1, "l2_bytes": )" << properties_.l2CacheSize << R"(, "l2_partitions": )" << partitions
         << R"(, "resident_blocks": )" << blocks_on_a_multiprocessor_ * properties_.multiProcessorCount
         << R"(, "sampling": )" << settings_.sampling << R"(, "blocks": [)";
    auto touch = touches.begin();
    for (std::uint64_t block = 0; block < settings_.blocks; ++block) {
      file << (block == 0 ? "\n[" : ",\n[");
      for (const char* comma = ""; touch != touches.end() && block_of(*touch) == block; ++touch, comma = ",") {
        file << comma << '[' << (touch->key & blocks_detail::line_mask) << ',' << touch->sectors << ']';
      }
      file << ']';
    }
    if (!(file << "]}\n").flush()) throw std::runtime_error("linkcast: cannot write " + path);
  }

 private:
  static std::uint64_t block_of(const blocks_detail::Touch& touch) {
    return (touch.key >> blocks_detail::line_bits) - 1;
  }

  std::vector<blocks_detail::Touch> in_order() const {
    using namespace blocks_detail;
    check(cudaDeviceSynchronize());
    unsigned overflowed = 0;
    check(cudaMemcpy(&overflowed, counts_.get() + settings_.blocks, sizeof overflowed, cudaMemcpyDefault));
    if (overflowed != 0) throw std::runtime_error("linkcast: the footprints do not fit; raise sampling or slots");
    std::vector<Touch> touches(settings_.slots);
    check(cudaMemcpy(touches.data(), table_.get(), touches.size() * sizeof(Touch), cudaMemcpyDefault));
    touches.erase(std::remove_if(touches.begin(), touches.end(), [](const Touch& one) { return one.key == 0; }),
                  touches.end());
    std::sort(touches.begin(), touches.end(), [](const Touch& one, const Touch& other) {
      return std::tuple(block_of(one), one.position) < std::tuple(block_of(other), other.position);
    });
    return touches;
  }

  Settings settings_;
  cudaDeviceProp properties_{};
  int blocks_on_a_multiprocessor_ = 0;
  std::unique_ptr<blocks_detail::Touch, blocks_detail::Free> table_;
  std::unique_ptr<unsigned, blocks_detail::Free> counts_;
};

}  // namespace linkcast
