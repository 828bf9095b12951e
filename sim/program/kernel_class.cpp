#include "sim/program/kernel_class.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "models/base/text.hpp"

namespace linkcast::program {
namespace {

bool holds_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [name](std::string_view part) { return name.find(part) != name.npos; });
}

// The first match wins. A helper may be named after the product that it serves.
KernelClass::Kind kind_of_kernel(std::string_view name) {
  using enum KernelClass::Kind;
  if (holds_any(name, {"spin_kernel", "sleep", "delay_kernel"})) return timed;
  if (holds_any(name, {"vectorized_elementwise", "multi_tensor_apply", "triton_poi"})) return streaming;
  // CuPy names an elementwise kernel after its function and types, as in cupy_add__float32_float32_float32.
  if (name.starts_with("cupy_") && holds_any(name, {"__"})) return streaming;
  // A sparse product reads its matrix in order, and gathers from the dense operand.
  if (holds_any(name, {"csrmv", "csrmm", "spmv", "spmm"})) return passes;
  if (holds_any(name, {"splitkreduce", "_combine", "nchwtonhwc", "nhwctonchw", "dot_do_o", "convert_dq", "triton_red",
                       "triton_per", "reshape_and_cache"})) {
    return passes;
  }
  if (holds_any(name, {"flash_fwd", "flash_bwd", "flashattn", "fmha", "sdpa", "attention", "kernel_mha", "withpagedkv",
                       "withraggedkv"})) {
    return attention;
  }
  if (holds_any(name,
                {"gemm", "gemv", "nvjet", "xmma", "cutlass", "matmul", "triton_tem", "triton_mm", "bmm_", "fused_moe",
                 "marlin", "fprop", "dgrad", "wgrad", "scudnn", "884cudnn", "1688cudnn", "16816cudnn"})) {
    return product;
  }
  if (holds_any(name, {"index_", "indexselect", "indexfunc", "gather", "scatter", "search", "embedding", "hash",
                       "histogram", "pool"})) {
    return scattered;
  }
  if (holds_any(name, {"::reduce_kernel", "devicereduce", "catarraybatchedcopy"})) return streaming;
  if (holds_any(name, {"elementwise", "norm", "bn_fw", "bn_bw", "softmax", "sort", "scan", "reduce", "select",
                       "transpose", "dropout", "rotary", "act_and_mul", "fft"})) {
    return passes;
  }
  return unknown;
}

std::optional<models::Arithmetic> unit_of_product(std::string_view name) {
  using enum models::Arithmetic;
  if (holds_any(name, {"e2m1", "fp4"})) return tensor_fp4;
  if (holds_any(name, {"e4m3", "e5m2", "fp8", "_qq"})) return tensor_fp8;
  if (holds_any(name, {"int8", "_i8", "_s8", "i16832", "i8816"})) return tensor_int8;
  if (holds_any(name, {"_dgemm", "_zgemm", "d884", "z884", "f64", "<double"})) return tensor_fp64;
  if (holds_any(name, {"_sgemm", "cgemm", "scudnn", "simt", "ffma", "_engine", "gemv"})) return fp32;
  if (holds_any(name, {"tf32", "_sss_"})) return tensor_tf32;
  if (holds_any(name, {"f16", "fp16", "half", "bfloat16"})) return tensor_fp16;
  if (holds_any(name, {"s1688gemm"})) return tensor_tf32;
  return std::nullopt;
}

// Libraries name a product after its tile, as in 128x16, and choose a narrow one for few rows.
bool has_narrow_tile(std::string_view name) {
  constexpr unsigned widest_narrow_tile = 32;
  constexpr unsigned narrowest_tile = 8;  // smaller pairs count stages and warps
  for (std::size_t cross = name.find('x'); cross != name.npos; cross = name.find('x', cross + 1)) {
    std::size_t first = cross;
    while (first > 0 && std::isdigit(static_cast<unsigned char>(name[first - 1])) != 0) --first;
    unsigned rows = 0;
    unsigned columns = 0;
    std::from_chars(name.data() + first, name.data() + cross, rows);
    std::from_chars(name.data() + cross + 1, name.data() + name.size(), columns);
    if (std::min(rows, columns) >= narrowest_tile) return std::min(rows, columns) <= widest_narrow_tile;
  }
  return false;
}

}  // namespace

KernelClass classify_kernel(std::string_view name) {
  const std::string lower = to_lower(name);
  KernelClass found{.kind = kind_of_kernel(lower)};
  if (!found.multiplies()) {
    if (holds_any(lower, {"double", "float64"}) && !holds_any(lower, {"float,", "float>", "float*", "half", "float16"}))
      found.unit = models::Arithmetic::fp64;
    return found;
  }
  found.unit = unit_of_product(lower);
  if (found.kind == KernelClass::Kind::attention) {
    found.is_thin = holds_any(lower, {"splitkv", "decode", "paged_attention", "kernel_mha", "forgen"});
  } else {
    found.is_convolution = holds_any(lower, {"cudnn", "convolve", "fprop", "dgrad", "wgrad"});
    found.is_thin = holds_any(lower, {"gemv"}) || (found.unit != models::Arithmetic::fp32 && has_narrow_tile(lower));
  }
  return found;
}

}  // namespace linkcast::program
