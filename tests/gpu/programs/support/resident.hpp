// State that stays on the GPU, for kernels that depend on no copy.
#pragma once

#include <cstddef>

#include "tests/gpu/programs/support/affine.hpp"
#include "tests/gpu/programs/support/kernels.hpp"
#include "tests/gpu/programs/support/table.hpp"

namespace linkcast::programs {

class Resident {
 public:
  explicit Resident(std::size_t rows) : state_(Memory::device, rows, field_words) {
    check(cudaMemset(state_.data, 0, state_.words() * sizeof(Word)));
    check(cudaDeviceSynchronize());  // Non-blocking streams would not wait for the memset.
  }

  void update(Work work, cudaStream_t stream) {
    transform(state_, state_, work, stream);
    rounds_ += work.rounds;
  }

  // The GPU must be idle. All words have the same history, so the last one stands for them all.
  void verify() const {
    Word last = 0;
    check(cudaMemcpy(&last, state_.data + state_.words() - 1, sizeof last, cudaMemcpyDeviceToHost));
    require(last == after_rounds(rounds_)(0), "the state on the GPU missed an update");
  }

 private:
  Table state_;
  std::size_t rounds_ = 0;
};

}  // namespace linkcast::programs
