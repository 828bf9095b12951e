#include "calibrate/execute/cuda_device.hpp"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include "calibrate/capture/gpu_check.hpp"
#include "calibrate/capture/nvidia_libraries.hpp"
#include "calibrate/execute/cuda_kernels.hpp"
#include "models/base/errors.hpp"

namespace linkcast::execute {
namespace {

void check_cuda(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  const std::string cause = fmt::format("cannot {}: {}", action, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw UnanswerableError(cause + "; give a smaller --size");
  throw NoGpuError(cause + "; check nvidia-smi, or give --gpus 0");
}

void check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw NoGpuError(fmt::format("cuBLAS failed with status {}; check nvidia-smi", static_cast<int>(status)));
}

// Loaded only to use a GPU, so that the program starts without CUDA. Either release has the functions used here.
void* open_cublas() {
  std::vector<std::string> places = capture::places_of(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR));
  places.emplace_back(LINKCAST_CUBLAS);
  const std::vector<std::string> others =
      capture::places_of(CUBLAS_VER_MAJOR == 12 ? "libcublas.so.13" : "libcublas.so.12");
  places.insert(places.end(), others.begin(), others.end());
  for (const std::string& place : places) {
    if (void* library = dlopen(place.c_str(), RTLD_LAZY)) return library;
  }
  throw NoGpuError(fmt::format("cannot load {}; pip install nvidia-cublas-cu12, or add its folder to LD_LIBRARY_PATH",
                               places.front()));
}

template <class Function>
Function* from_cublas(const char* name) {
  static void* const library = open_cublas();
  if (void* function = dlsym(library, name)) return reinterpret_cast<Function*>(function);
  throw NoGpuError(fmt::format("cannot use cuBLAS: {}; put the folder of another on LD_LIBRARY_PATH", dlerror()));
}

// Each thread works on its own stream.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int number) : number_(number) {
    attach();
    cublasHandle_t handle = nullptr;
    check_cublas(from_cublas<decltype(cublasCreate)>("cublasCreate_v2")(&handle));
    handle_.reset(handle);
    check_cublas(from_cublas<decltype(cublasSetStream)>("cublasSetStream_v2")(handle, cudaStreamPerThread));
  }

  std::string description() const override {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, number_), "read the GPU's name");
    return fmt::format("{}, with cuBLAS", properties.name);
  }

  DeviceMemory allocate(std::size_t doubles) const override {
    attach();
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, doubles * sizeof(double)), "allocate GPU memory");
    return {static_cast<double*>(memory), [](double* used) { cudaFree(used); }};
  }

  DeviceMemory allocate_on_host(std::size_t doubles) const override {
    void* memory = nullptr;
    check_cuda(cudaHostAlloc(&memory, doubles * sizeof(double), cudaHostAllocPortable), "pin host memory");
    return {static_cast<double*>(memory), [](double* used) { cudaFreeHost(used); }};
  }

  // The first use of a thread's stream creates it.
  void attach() const override {
    check_cuda(cudaSetDevice(number_), "use the GPU");
    finish();
  }

 private:
  static constexpr double one = 1;
  static constexpr double minus_one = -1;

  void transfer(double* to, const double* from, std::size_t doubles) const override {
    check_cuda(cudaMemcpyAsync(to, from, doubles * sizeof(double), cudaMemcpyDefault, cudaStreamPerThread), "copy");
  }

  void factor_small(Block a) const override { queue_small_factor(a); }

  void solve_lower(Block l, Block b) const override {
    check_cublas(solve_(handle_.get(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, b.rows,
                        b.columns, &one, l.data, l.stride, b.data, b.stride));
  }

  void solve_upper(Block u, Block b) const override {
    check_cublas(solve_(handle_.get(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                        b.rows, b.columns, &one, u.data, u.stride, b.data, b.stride));
  }

  void product(Block a, Block b, Block c) const override {
    check_cublas(multiply_(handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, c.rows, c.columns, a.columns, &minus_one, a.data,
                           a.stride, b.data, b.stride, &one, c.data, c.stride));
  }

  void sweep(Block east, Block south) const override { queue_sweep(east, south); }

  void clear(Block block) const override {
    const std::size_t bytes = block.rows * block.columns * sizeof(double);
    check_cuda(cudaMemsetAsync(block.data, 0, bytes, cudaStreamPerThread), "clear GPU memory");
  }

  void add_to_nearest(Block points, Block centres, Block scores, Block sums) const override {
    queue_add_to_nearest(points, centres, scores, sums);
  }

  void average(Block sums, Block centres) const override { queue_average(sums, centres); }

  void finish() const override {
    check_cuda(cudaGetLastError(), "launch a kernel");
    check_cuda(cudaStreamSynchronize(cudaStreamPerThread), "finish the GPU's work");
  }

  int number_;
  decltype(&cublasDtrsm_64) solve_ = from_cublas<decltype(cublasDtrsm_64)>("cublasDtrsm_v2_64");
  decltype(&cublasDgemm_64) multiply_ = from_cublas<decltype(cublasDgemm_64)>("cublasDgemm_v2_64");
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> handle_{
      nullptr, from_cublas<decltype(cublasDestroy)>("cublasDestroy_v2")};
};

}  // namespace

std::vector<std::shared_ptr<const Device>> open_gpus(std::optional<std::size_t> count) {
  int present = 0;
  check_cuda(cudaGetDeviceCount(&present), "find a GPU");
  const int used = count ? static_cast<int>(*count) : present;
  if (used > present) throw NoGpuError(fmt::format("there is no GPU {0}; give --gpus {0}", present));
  std::vector<std::shared_ptr<const Device>> gpus;
  for (int gpu = 0; gpu < used; ++gpu) {
    gpus.push_back(std::make_shared<CudaDevice>(gpu));
    for (int peer = 0; peer < used; ++peer) {
      int reaches = 0;
      if (peer != gpu) check_cuda(cudaDeviceCanAccessPeer(&reaches, gpu, peer), "ask for peer access");
      if (reaches != 0) check_cuda(cudaDeviceEnablePeerAccess(peer, 0), "enable peer access");
    }
  }
  return gpus;
}

}  // namespace linkcast::execute
