#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "traces/records.hpp"

namespace linkcast::traces {

// What PyTorch logs of an operator's inputs with record_shapes. Each list is by input, and may be short or empty.
struct PytorchInputs {
  using Extents = std::vector<std::uint64_t>;

  std::vector<Extents> shapes;
  std::vector<Extents> strides;
  std::vector<std::string_view> types;
  std::vector<std::string_view> values;  // of those that are no tensors, as in "[2, 2]"
};

// Whether an operator's work follows from its inputs, or it has a role in training.
bool has_known_work(std::string_view operator_name);
// That work, without a thread or a time. Nothing if the inputs do not give it.
std::optional<OperatorRecord> operator_work(std::string_view operator_name, const PytorchInputs& inputs);

}  // namespace linkcast::traces
