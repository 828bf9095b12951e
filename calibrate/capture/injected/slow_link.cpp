#include "calibrate/capture/injected/slow_link.hpp"

#include <cuda.h>

#include <optional>

#include "calibrate/capture/recorder.hpp"

namespace linkcast::capture {
namespace {

constexpr std::size_t smallest_slowed_copy = std::size_t{64} << 10;

struct Copy {
  CUdeviceptr to = 0;
  CUdeviceptr from = 0;
  std::size_t bytes = 0;
  CUstream stream = nullptr;
};

CUdeviceptr address(const void* host) { return reinterpret_cast<CUdeviceptr>(host); }

template <class Parameters>
Copy read_copy(const void* parameters, CUstream default_stream) {
  const auto& p = *static_cast<const Parameters*>(parameters);
  Copy copy{.bytes = p.ByteCount, .stream = default_stream};
  if constexpr (requires { p.srcHost; }) {
    copy.to = p.dstDevice;
    copy.from = address(p.srcHost);
  } else if constexpr (requires { p.dstHost; }) {
    copy.to = address(p.dstHost);
    copy.from = p.srcDevice;
  } else {
    copy.to = p.dst;
    copy.from = p.src;
  }
  if constexpr (requires { p.hStream; }) {
    if (p.hStream != nullptr) copy.stream = p.hStream;
  }
  return copy;
}

std::optional<Copy> describe(CUpti_CallbackId function, const void* parameters) {
#define LINKCAST_COPY(name, per_thread_suffix)                                                        \
  case CUPTI_DRIVER_TRACE_CBID_##name: return read_copy<name##_params>(parameters, CU_STREAM_LEGACY); \
  case CUPTI_DRIVER_TRACE_CBID_##name##per_thread_suffix:                                             \
    return read_copy<name##per_thread_suffix##_params>(parameters, CU_STREAM_PER_THREAD)

  switch (function) {
    LINKCAST_COPY(cuMemcpyHtoDAsync_v2, _ptsz);
    LINKCAST_COPY(cuMemcpyDtoHAsync_v2, _ptsz);
    LINKCAST_COPY(cuMemcpyAsync, _ptsz);
    LINKCAST_COPY(cuMemcpyHtoD_v2, _ptds);
    LINKCAST_COPY(cuMemcpyDtoH_v2, _ptds);
    LINKCAST_COPY(cuMemcpy, _ptds);
    default: return std::nullopt;
  }
#undef LINKCAST_COPY
}

enum class Place { host, device, managed };

// The plural query succeeds for pageable memory too, and then reports neither type.
Place place_of(CUdeviceptr pointer) {
  unsigned type = 0;
  unsigned managed = 0;
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void* values[] = {&type, &managed};
  cuPointerGetAttributes(2, attributes, values, pointer);
  if (managed != 0) return Place::managed;
  return type == CU_MEMORYTYPE_DEVICE ? Place::device : Place::host;
}

bool can_be_slowed(const Copy& copy) {
  if (copy.bytes < smallest_slowed_copy) return false;
  const Place to = place_of(copy.to);
  const Place from = place_of(copy.from);
  if (to == from || to == Place::managed || from == Place::managed) return false;
  // Repeats would become nodes of the program's graph.
  CUstreamCaptureStatus status{};
  return cuStreamIsCapturing(copy.stream, &status) == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace

std::size_t repeat_copy(CUpti_CallbackId function, const void* parameters, unsigned repeats) {
  const std::optional<Copy> copy = describe(function, parameters);
  if (!copy || !can_be_slowed(*copy)) return 0;
  for (unsigned repeat = 1; repeat < repeats; ++repeat) {
    if (cuMemcpyAsync(copy->to, copy->from, copy->bytes, copy->stream) != CUDA_SUCCESS) {
      Recorder::get()->fail("cannot slow the link", "the driver refused a repeated copy");
      return 0;
    }
  }
  return copy->bytes;
}

}  // namespace linkcast::capture
