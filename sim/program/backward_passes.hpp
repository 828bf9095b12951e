#pragma once

#include <optional>
#include <vector>

#include "sim/program/optimizer_kernels.hpp"
#include "sim/program/window.hpp"

namespace linkcast::program {

// Some of a model's gradients, which are complete when an op has run.
struct Gradient {
  Index after = 0;                  // that op; it has a call
  double share = 0;                 // of the model's bytes
  double tensors = 0;               // how many gradients this stands for
  std::uint32_t element_bytes = 0;  // 0 if unknown
};

struct BackwardPass {
  std::vector<Gradient> gradients;  // in the order in which they are complete; never empty
  bool ends_step = true;            // false if another pass adds to its gradients before the optimizer runs
};

// What a recording of one GPU shows of training.
struct Training {
  // How the gradients' times and their shares of the bytes are known.
  enum class Evidence : std::uint8_t {
    shapes,     // PyTorch logged each gradient with its size
    operators,  // it logged them without; they are taken to be of one size
    thread,     // a thread of its own launches the backward pass, along which the bytes are spread evenly
    steps,      // the last two thirds of each step's kernel time are taken to be that pass
  };

  Evidence evidence = Evidence::steps;
  std::vector<BackwardPass> passes;
  std::optional<ParameterEstimate> size;  // exact with `shapes`
  bool has_ddp = false;                   // it ran under DistributedDataParallel with one rank

  bool accumulates() const;
};

// Looks at the whole trace, since the window may cut a pass. Only the steps are those of the window.
Training find_training(const traces::Trace& trace, const Window& window);

}  // namespace linkcast::program
