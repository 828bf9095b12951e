#include "calibrate/capture/gpu_check.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace linkcast::capture {
namespace {

namespace fs = std::filesystem;

constexpr int oldest_driver_api = 13000;

// The driver is opened by name, so that this program also starts on a machine that has none.
template <class... Arguments>
int call_driver(void* driver, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  return function == nullptr ? -1 : function(arguments...);
}

void require_gpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) throw NoGpuError("no NVIDIA driver (libcuda.so.1); run this command on a machine with a GPU");
  if (const int error = call_driver(driver, "cuInit", 0U); error != 0) {
    const char* cause = "unknown error";
    call_driver(driver, "cuGetErrorString", error, &cause);
    throw NoGpuError(fmt::format("no usable GPU: {}; check nvidia-smi and CUDA_VISIBLE_DEVICES", cause));
  }
  int version = 0;
  call_driver(driver, "cuDriverGetVersion", &version);
  if (version < oldest_driver_api) {
    throw NoGpuError(
        fmt::format("the driver supports CUDA {}.{}, and capture needs 13; install driver 580 or later, or "
                    "give linkcast a torch.profiler trace",
                    version / 1000, version % 1000 / 10));
  }
}

}  // namespace

fs::path require_capture_support() {
  require_gpu();
  fs::path library = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/liblinkcast_capture.so";
  if (!fs::exists(library))
    throw NoGpuError("linkcast was built without CUDA; install the CUDA 13 toolkit and build again");
  // The driver ignores an injection library that does not load, and the capture would be empty for no stated reason.
  if (dlopen(library.c_str(), RTLD_LAZY) == nullptr) {
    throw NoGpuError(
        fmt::format("cannot load the capture library: {}; add CUPTI's folder to LD_LIBRARY_PATH", dlerror()));
  }
  return library;
}

}  // namespace linkcast::capture
