#include "sim/program/optimizer_kernels.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "models/base/text.hpp"

namespace linkcast::program {
namespace {

// From PyTorch's MultiTensorApply.cuh. A launch ends at its limit of blocks, or of tensors, which is by the number of
// lists that the kernel takes.
constexpr double chunk_elements = 65536;
constexpr std::uint64_t most_chunks = 320;
constexpr std::array<std::uint64_t, 5> most_tensors_by_lists{110, 64, 48, 36, 30};
// The part of its last chunk that a tensor leaves empty, on average. Biases and the weights of norms are about two
// thirds of a model's tensors, and leave nearly all of it.
constexpr double usually_empty = 0.7;
// A kernel with under this share of the longest one's time updates only scalars, such as Adam's counts of steps.
constexpr double least_update_share = 0.1;

// The launches of one kernel.
struct UpdateKernel {
  std::string_view name;
  std::vector<std::uint64_t> blocks;
  Nanoseconds time{};

  double chunks() const { return std::accumulate(blocks.begin(), blocks.end(), 0.0); }
};

// A kernel may pass over all parameters several times, as `add` does in SGD with momentum. This keeps one pass.
void keep_one_pass(std::vector<std::uint64_t>& blocks) {
  for (std::size_t period = 1; 2 * period <= blocks.size(); ++period) {
    if (blocks.size() % period != 0 || blocks[period - 1] == most_chunks) continue;
    if (std::ranges::equal(std::span(blocks).subspan(period), std::span(blocks).first(blocks.size() - period))) {
      return blocks.resize(period);
    }
  }
}

struct TensorCount {
  double likely = 0;
  double most = 0;
};

// The number of lists is the first digit after "Metadata", in a mangled name too.
TensorCount count_tensors(const UpdateKernel& pass) {
  const std::size_t digit = pass.name.find_first_of("12345", pass.name.find("Metadata"));
  const std::uint64_t most = most_tensors_by_lists[digit == std::string_view::npos ? 1 : pass.name[digit] - '1'];
  TensorCount tensors;
  for (const std::uint64_t& blocks : pass.blocks) {
    const bool is_full_of_tensors = blocks < most_chunks && &blocks != &pass.blocks.back();
    const auto fit = static_cast<double>(std::min(blocks, most));
    tensors.likely += fit / (is_full_of_tensors ? 1 : 2);
    tensors.most += fit;
  }
  return tensors;
}

// Kernels with other numbers of lists split the same tensors into other launches, and so each bounds their number.
TensorCount guess_tensors(std::span<const UpdateKernel> updates, double chunks) {
  TensorCount tensors{.most = chunks};
  for (const UpdateKernel& update : updates) {
    if (update.chunks() != chunks) continue;
    const TensorCount own = count_tensors(update);
    tensors = {std::max(tensors.likely, own.likely), std::min(tensors.most, own.most)};
  }
  return {std::min(tensors.likely, tensors.most), tensors.most};
}

}  // namespace

bool is_optimizer_kernel(std::string_view name) {
  const std::string lower = to_lower(name);
  constexpr std::array<std::string_view, 5> parts{"multi_tensor_apply", "adam", "sgd", "adagrad", "optimizer"};
  return std::ranges::any_of(parts, [&](std::string_view part) { return lower.find(part) != std::string::npos; });
}

std::optional<ParameterEstimate> estimate_parameters(const traces::Trace& trace, std::span<const Index> ops,
                                                     std::size_t tensors) {
  std::map<traces::NameId, UpdateKernel> by_name;
  Nanoseconds longest{};
  for (const Index index : ops) {
    const traces::Op& op = trace.ops[index];
    const std::string_view name = trace.names[op.name];
    if (op.shape.blocks == 0 || name.find("multi_tensor_apply") == std::string_view::npos) continue;
    UpdateKernel& launches = by_name[op.name];
    launches.name = name;
    launches.blocks.push_back(std::min(op.shape.blocks, most_chunks));
    longest = std::max(longest, launches.time += op.time.length());
  }
  std::vector<UpdateKernel> updates;
  for (auto& [name, launches] : by_name) {
    if (launches.time < least_update_share * Duration(longest)) continue;
    keep_one_pass(launches.blocks);
    updates.push_back(std::move(launches));
  }
  if (updates.empty()) return std::nullopt;
  // Some kernels cover only one group of parameters, and some cover them twice.
  std::ranges::stable_sort(updates, {}, &UpdateKernel::chunks);
  const UpdateKernel& pass = updates[(updates.size() - 1) / 2];

  const double chunks = pass.chunks();
  const double known = std::min(chunks, static_cast<double>(tensors));
  const auto [count, most] = tensors > 0 ? TensorCount{known, known} : guess_tensors(updates, chunks);
  const bool is_half =
      pass.name.find("BFloat16") != std::string_view::npos || pass.name.find("Half") != std::string_view::npos;
  const double chunk_bytes = chunk_elements * (is_half ? 2 : 4);
  return ParameterEstimate{.tensors = count,
                           .bytes = (chunks - usually_empty * count) * chunk_bytes,
                           .least_bytes = std::max(1.0, (chunks - most) * chunk_bytes),
                           .most_bytes = chunks * chunk_bytes};
}

}  // namespace linkcast::program
