#pragma once

#include <array>

#include "traces/importers/pytorch_nccl.hpp"
#include "traces/importers/pytorch_operators.hpp"
#include "traces/importers/pytorch_values.hpp"

// Reads the fields of one event of a PyTorch trace.
namespace linkcast::traces::pytorch_fields {

namespace json = pytorch_values::json;
using pytorch_values::Number;

enum class Category : std::uint8_t {
  unused,
  kernel,
  copy,
  memset,
  call,
  sync,
  annotation,
  old_operator,
  overhead,
  operator_call,
  python_call,
  memory
};

// The events that are only counted.
inline std::optional<HostEvent> host_event(Category category) {
  if (category == Category::operator_call) return HostEvent::operator_call;
  if (category == Category::python_call) return HostEvent::python_call;
  return category == Category::memory ? std::optional(HostEvent::memory) : std::nullopt;
}

// The fields of a trace event that matter here. Numbers that are absent or negative, Kineto's "unknown", are empty.
struct Event {
  Event() {}  // a defaulted one would clear every byte first, which is slow

  std::string_view phase, name, pid;
  bool is_exchange_operator = false;
  bool has_work = false;  // an operator whose inputs tell its work
  Category category = Category::unused;
  std::uint64_t thread = 0, correlation = 0, event_record = 0;
  std::optional<Nanoseconds> start, length;
  Number from_device, to_device;  // of a peer copy
  Number device, context, stream, bytes, event_stream, registers, shared_bytes;
  std::uint64_t blocks = 0, threads = 0;
  PytorchNccl nccl;
  PytorchInputs inputs;
  Number device_type, allocated_bytes;  // of a memory event
};

// What follows from an event's name and category together. A trace repeats a few hundred operators, so it remembers
// the latest.
class OperatorClassifier {
 public:
  void classify(Event& event);

 private:
  struct Known {
    std::string name;
    bool is_exchange = false;
    bool has_work = false;
  };

  std::array<Known, 512> known_;
};

// Its texts live in the parser of `object`.
Event read_event(json::object object, OperatorClassifier& operators);

}  // namespace linkcast::traces::pytorch_fields
