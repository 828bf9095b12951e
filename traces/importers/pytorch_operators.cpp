#include "traces/importers/pytorch_operators.hpp"

#include <cmath>
#include <unordered_map>

#include "traces/importers/pytorch_nccl.hpp"

namespace linkcast::traces {
namespace {

// The inputs, with 0 or nothing for whatever the trace lacks.
class Operands {
 public:
  explicit Operands(const PytorchInputs& inputs) : inputs_(inputs) {}

  std::size_t rank(std::size_t input) const { return input < inputs_.shapes.size() ? inputs_.shapes[input].size() : 0; }
  double extent(std::size_t input, std::size_t axis) const {
    return axis < rank(input) ? static_cast<double>(inputs_.shapes[input][axis]) : 0;
  }
  double last_extent(std::size_t input) const { return extent(input, rank(input) - 1); }
  double elements(std::size_t input) const {
    double count = rank(input) > 0 ? 1 : 0;
    for (std::size_t axis = 0; axis < rank(input); ++axis) count *= extent(input, axis);
    return count;
  }
  double element_size(std::size_t input) const {
    return input < inputs_.types.size() ? static_cast<double>(element_bytes(inputs_.types[input])) : 0;
  }
  // An axis with a stride of 0 repeats the same memory.
  double bytes(std::size_t input) const {
    double size = elements(input) * element_size(input);
    for (std::size_t axis = 0; input < inputs_.strides.size() && axis < inputs_.strides[input].size(); ++axis) {
      if (inputs_.strides[input][axis] == 0) size /= std::max(1.0, extent(input, axis));
    }
    return size;
  }
  double all_bytes() const {
    double sum = 0;
    for (std::size_t input = 0; input < inputs_.shapes.size(); ++input) sum += bytes(input);
    return sum;
  }
  std::size_t largest() const {
    std::size_t found = 0;
    for (std::size_t input = 1; input < inputs_.shapes.size(); ++input) {
      if (bytes(input) > bytes(found)) found = input;
    }
    return found;
  }
  // The bytes that an elementwise kernel reads in vain. It walks the first input in order, and so may take one element
  // at a time from each sector of an input that is laid out otherwise. That is lost if the cache drops the sector
  // before the walk returns to it.
  double wasted_bytes(std::size_t input) const {
    constexpr double sector_bytes = 32;
    constexpr double line_bytes = 128;
    constexpr double cached_bytes = 25e6;  // the half of an H100's L2 cache that is next to a multiprocessor
    if (input >= inputs_.strides.size() || input >= inputs_.shapes.size()) return 0;
    const PytorchInputs::Extents& walked = inputs_.strides.front();
    const PytorchInputs::Extents& own = inputs_.strides[input];
    if (inputs_.shapes[input] != inputs_.shapes.front() || own.size() != walked.size()) return 0;
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      const bool is_dropped = static_cast<double>(walked[axis]) * line_bytes > cached_bytes;
      if (own[axis] == 1 && extent(input, axis) > 1 && is_dropped) return elements(input) * sector_bytes - bytes(input);
    }
    return 0;
  }
  std::string_view value(std::size_t input) const { return input < inputs_.values.size() ? inputs_.values[input] : ""; }

 private:
  const PytorchInputs& inputs_;
};

struct Demand {
  double bytes = 0;
  double operations = 0;
};
using DemandRule = Demand (*)(const Operands&);

// It reads each input once, and makes `more` further passes over as much as the largest, its result included.
template <int more>
Demand passes(const Operands& in) {
  return {in.all_bytes() + more * in.bytes(in.largest()) + in.wasted_bytes(1)};
}

template <std::size_t left>
Demand matrix_product(const Operands& in) {
  const double columns = in.last_extent(left + 1);
  const double results = in.elements(left) / in.last_extent(left) * columns;
  return {in.all_bytes() + results * in.element_size(left), 2 * in.elements(left) * columns};
}

// Padding is taken to keep the size.
Demand convolution(const Operands& in) {
  double results = in.elements(0) / in.extent(0, 1) * in.extent(1, 0);
  for (const std::uint32_t stride : numbers_in(in.value(3))) results /= std::max(1U, stride);
  return {in.all_bytes() + results * in.element_size(0), 2 * results * in.elements(1) / in.extent(1, 0)};
}

// The gradients of the input and of the weights each cost as much as the convolution.
Demand convolution_gradients(const Operands& in) {
  const bool is_transposed = in.value(7) == "True";
  const bool only_one = in.value(10).starts_with("[False") || in.value(10).starts_with("[True, False");
  const double count = only_one ? 1 : 2;
  return {count * in.all_bytes(), count * 2 * in.elements(is_transposed ? 1 : 0) * in.elements(2) / in.extent(2, 0)};
}

// Queries and keys are batch x heads x length x width. There are two products, and a mask may spare half of each.
Demand attention(const Operands& in) { return {in.all_bytes() + in.bytes(0), 4 * in.elements(0) * in.extent(1, 2)}; }
Demand attention_gradients(const Operands& in) { return {2 * in.all_bytes(), 10 * in.elements(1) * in.extent(2, 2)}; }

// A radix sort reads and writes the keys and their 64-bit indices once for each byte of a key. PyTorch sorts shorter
// rows within a block.
Demand sorting(const Operands& in) {
  constexpr double longest_in_block = 4096;
  const double rounds = in.last_extent(0) > longest_in_block ? in.element_size(0) : 1;
  return {rounds * 2 * in.elements(0) * (in.element_size(0) + 8)};
}

std::unordered_map<std::string_view, DemandRule> list_demand_rules() {
  std::unordered_map<std::string_view, DemandRule> rules;
  const auto add = [&](DemandRule rule, std::string_view names) {
    for (std::size_t start = 0, end = 0; end != names.npos; start = end + 1) {
      end = names.find(' ', start);
      rules.emplace(names.substr(start, end - start), rule);
    }
  };
  add(matrix_product<0>, "mm bmm _int_mm _scaled_mm");
  add(matrix_product<1>, "addmm baddbmm _addmm_activation");
  add(convolution, "cudnn_convolution");
  add(convolution_gradients, "convolution_backward");
  add(attention,
      "_scaled_dot_product_flash_attention _scaled_dot_product_efficient_attention "
      "_scaled_dot_product_cudnn_attention");
  add(attention_gradients,
      "_scaled_dot_product_flash_attention_backward _scaled_dot_product_efficient_attention_backward "
      "_scaled_dot_product_cudnn_attention_backward");
  add(sorting, "sort");
  add(passes<0>,
      "copy fill sum mean amax amin max min argmax argmin prod var std any all linalg_vector_norm topk avg_pool2d "
      "max_pool2d_with_indices max_pool2d_with_indices_backward");
  add(passes<1>,
      "add sub mul div neg abs pow exp log sqrt rsqrt sin cos tanh sigmoid erf reciprocal lerp addcmul addcdiv where "
      "masked_fill clamp clamp_min clamp_max maximum minimum leaky_relu gelu silu threshold_backward gelu_backward "
      "silu_backward tanh_backward sigmoid_backward native_dropout native_dropout_backward cumsum _softmax "
      "_log_softmax _softmax_backward_data _log_softmax_backward_data native_layer_norm _fused_rms_norm");
  // These find statistics in one pass, and apply them in another.
  add(passes<2>, "native_batch_norm cudnn_batch_norm native_group_norm");
  add(passes<3>,
      "native_batch_norm_backward cudnn_batch_norm_backward native_layer_norm_backward native_group_norm_backward");
  return rules;
}

DemandRule demand_rule(std::string_view name) {
  static const std::unordered_map<std::string_view, DemandRule> rules = list_demand_rules();
  // The kernels of torch.compile list their results among their inputs.
  if (name.starts_with("triton_poi") || name.starts_with("triton_red") || name.starts_with("triton_per")) {
    return passes<0>;
  }
  constexpr std::string_view prefix = "aten::";
  if (!name.starts_with(prefix)) return nullptr;
  name.remove_prefix(prefix.size());
  if (name.ends_with('_')) name.remove_suffix(1);  // in place
  const auto found = rules.find(name);
  return found == rules.end() ? nullptr : found->second;
}

// Since 2022 an optimizer's step is an annotation, and so a range.
OperatorRole role_of(std::string_view name) {
  if (name == "torch::autograd::AccumulateGrad") return OperatorRole::gradient;
  return name.starts_with("Optimizer.step#") ? OperatorRole::optimizer : OperatorRole::work;
}

}  // namespace

bool has_known_work(std::string_view operator_name) {
  return demand_rule(operator_name) != nullptr || role_of(operator_name) != OperatorRole::work;
}

std::optional<OperatorRecord> operator_work(std::string_view operator_name, const PytorchInputs& inputs) {
  constexpr double most = 0x1p62;
  const Operands operands(inputs);
  if (const OperatorRole role = role_of(operator_name); role != OperatorRole::work) {
    // A gradient may be a view that repeats its memory, so its strides do not count.
    const double bytes = std::max(1.0, operands.elements(0)) * operands.element_size(0);
    return OperatorRecord{.bytes = static_cast<std::uint64_t>(std::min(most, bytes)),
                          .element_bytes = static_cast<std::uint32_t>(operands.element_size(0)),
                          .role = role};
  }
  const DemandRule rule = demand_rule(operator_name);
  if (rule == nullptr) return std::nullopt;
  const Demand demand = rule(operands);
  // A missing extent gives a NaN, which fails these too.
  if (!(demand.bytes >= 1 && demand.bytes < most && demand.operations < most)) return std::nullopt;
  const std::size_t largest = operands.largest();
  return OperatorRecord{.bytes = static_cast<std::uint64_t>(demand.bytes),
                        .operations = static_cast<std::uint64_t>(demand.operations),
                        .largest_input_bytes = static_cast<std::uint64_t>(std::min(most, operands.bytes(largest))),
                        .element_bytes = static_cast<std::uint32_t>(operands.element_size(largest))};
}

}  // namespace linkcast::traces
