// Owning handles for the CUDA and NVTX objects that the workloads and the GPU test programs use.
#pragma once

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <type_traits>

namespace linkcast::workloads {

// Ends the program without unwinding, so that it is safe in any thread and in a stream's host function.
inline void require(bool condition, const char* complaint) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", complaint);
  std::_Exit(1);
}

inline void check(cudaError_t status) {
  if (status != cudaSuccess) require(false, cudaGetErrorString(status));
}

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

// An event that only orders work: timing would make each record dearer.
class Event {
 public:
  Event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    handle_.reset(event);
  }

  operator cudaEvent_t() const { return handle_.get(); }
  void synchronize() const { check(cudaEventSynchronize(*this)); }

 private:
  Owned<cudaEvent_t> handle_{nullptr, cudaEventDestroy};
};

class Stream {
 public:
  explicit Stream(unsigned flags = cudaStreamNonBlocking, int priority = 0) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithPriority(&stream, flags, priority));
    handle_.reset(stream);
  }

  operator cudaStream_t() const { return handle_.get(); }
  void record(const Event& event) const { check(cudaEventRecord(event, *this)); }
  void wait(const Event& event) const { check(cudaStreamWaitEvent(*this, event, cudaEventWaitDefault)); }
  void synchronize() const { check(cudaStreamSynchronize(*this)); }

 private:
  Owned<cudaStream_t> handle_{nullptr, cudaStreamDestroy};
};

enum class Memory { device, pinned, pageable };

// An uninitialised array.
template <typename T>
class Buffer {
 public:
  Buffer(Memory memory, std::size_t size) : size_(size), data_(allocate(memory, size * sizeof(T))) {}

  T* data() const { return static_cast<T*>(data_.get()); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](std::size_t index) const { return data()[index]; }
  std::size_t size() const { return size_; }

 private:
  static Owned<void*> allocate(Memory memory, std::size_t bytes) {
    void* data = nullptr;
    if (memory == Memory::device) {
      check(cudaMalloc(&data, bytes));
      return {data, cudaFree};
    }
    if (memory == Memory::pinned) {
      check(cudaMallocHost(&data, bytes));
      return {data, cudaFreeHost};
    }
    data = std::malloc(bytes);
    require(data != nullptr, "out of host memory");
    return {data, free_pageable};
  }

  static cudaError_t free_pageable(void* data) {
    std::free(data);
    return cudaSuccess;
  }

  std::size_t size_;
  Owned<void*> data_;
};

template <typename T>
void upload(T* device, const T* host, std::size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(device, host, count * sizeof(T), cudaMemcpyHostToDevice, stream));
}

template <typename T>
void download(T* host, const T* device, std::size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(host, device, count * sizeof(T), cudaMemcpyDeviceToHost, stream));
}

class NvtxRange {
 public:
  explicit NvtxRange(const char* name) { nvtxRangePushA(name); }
  ~NvtxRange() { nvtxRangePop(); }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
};

}  // namespace linkcast::workloads
