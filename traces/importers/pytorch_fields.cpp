#include "traces/importers/pytorch_fields.hpp"

#include <algorithm>

namespace linkcast::traces::pytorch_fields {
namespace {

using namespace pytorch_values;

Category categorize(std::string_view name) {
  using enum Category;
  static constexpr std::pair<std::string_view, Category> known[] = {{"cpu_op", operator_call},
                                                                    {"python_function", python_call},
                                                                    {"cpu_instant_event", memory},
                                                                    {"kernel", kernel},
                                                                    {"gpu_memcpy", copy},
                                                                    {"gpu_memset", memset},
                                                                    {"cuda_runtime", call},
                                                                    {"cuda_driver", call},
                                                                    {"cuda_sync", sync},
                                                                    {"user_annotation", annotation},
                                                                    {"overhead", overhead},
                                                                    {"Kernel", kernel},
                                                                    {"Memcpy", copy},
                                                                    {"Memset", memset},
                                                                    {"Runtime", call},
                                                                    {"Operator", old_operator}};
  // The length and the last letter rule nearly all of them out, without a call of memcmp.
  const auto* found = std::ranges::find_if(known, [name](const auto& entry) {
    return entry.first.size() == name.size() && entry.first.back() == name.back() && entry.first == name;
  });
  return found == std::end(known) ? unused : found->second;
}

void read_nccl_argument(json::raw_json_string key, json::value& value, PytorchNccl& nccl) {
  if (key == "Collective name") nccl.collective = text(value);
  if (key == "Process Group Name") nccl.group = text(value);
  if (key == "Process Group Ranks") nccl.ranks = text(value);
  if (key == "Group size") nccl.group_size = narrow(natural(value));
  if (key == "In msg nelems") nccl.elements_in = natural(value);
  if (key == "Out msg nelems") nccl.elements_out = natural(value).value_or(0);
  if (key == "Dst Rank" || key == "Src Rank") nccl.peer = natural(value);
  if (key == "Input Dims") read_each(value, [&](json::value shape) { nccl.input_elements.push_back(volume(shape)); });
  if (key == "Input type") read_each(value, [&](json::value type) { nccl.input_types.push_back(text(type)); });
}

void read_input_argument(json::raw_json_string key, json::value& value, PytorchInputs& inputs) {
  const auto read_lists = [&](std::vector<PytorchInputs::Extents>& lists) {
    read_each(value, [&](json::value list) {
      PytorchInputs::Extents& extents = lists.emplace_back();
      read_each(list, [&](json::value extent) { extents.push_back(natural(extent).value_or(0)); });
    });
  };
  if (key == "Input Dims") read_lists(inputs.shapes);
  if (key == "Input Strides") read_lists(inputs.strides);
  if (key == "Input type") read_each(value, [&](json::value type) { inputs.types.push_back(text(type)); });
  if (key == "Concrete Inputs") read_each(value, [&](json::value input) { inputs.values.push_back(text(input)); });
}

void read_argument(json::raw_json_string key, json::value& value, Event& event) {
  if (event.has_work) return read_input_argument(key, value, event.inputs);
  if (event.category == Category::memory) {
    if (key == "Device Type") event.device_type = natural(value);
    if (key == "Total Allocated") event.allocated_bytes = natural(value);
    return;
  }
  // A key that only starts like the one in its case is none of these.
  const auto is = [&](std::string_view name) { return key == name; };
  switch (key_start(key.raw())) {
    case key_start("External id"): break;
    case key_start("dtype"): event.nccl.type = text(value); break;
    case key_start("device"): event.device = natural(value); break;
    case key_start("context"): event.context = natural(value); break;
    case key_start("stream"): event.stream = natural(value); break;
    case key_start("bytes"): event.bytes = natural(value); break;
    case key_start("grid"): event.blocks = volume(value); break;
    case key_start("block"): event.threads = volume(value); break;
    case key_start("correlation"):
      if (is("correlation")) event.correlation = correlation(value);
      break;
    case key_start("registers per thread"):
      if (is("registers per thread")) event.registers = natural(value);
      break;
    case key_start("shared memory"):
      if (is("shared memory")) event.shared_bytes = natural(value);
      break;
    case key_start("wait_on_"):
      if (is("wait_on_stream")) event.event_stream = natural(value);
      if (is("wait_on_cuda_event_record_corr_id")) event.event_record = correlation(value);
      break;
    case key_start("inDevice"):
    case key_start("inContext"):
    case key_start("fromDevice"):
    case key_start("toDevice"):
      if (is("inDevice")) event.device = natural(value);
      if (is("inContext")) event.context = natural(value);
      if (is("fromDevice")) event.from_device = natural(value);
      if (is("toDevice")) event.to_device = natural(value);
      break;
    default:
      if (*key.raw() >= 'A' && *key.raw() <= 'Z') read_nccl_argument(key, value, event.nccl);
  }
}

}  // namespace

void OperatorClassifier::classify(Event& event) {
  const bool is_operator = event.category == Category::operator_call;
  if (event.name.empty() || (!is_operator && event.category != Category::old_operator)) {
    event.is_exchange_operator = event.has_work = false;
    return;
  }
  const std::string_view name = event.name;
  const std::size_t hash = (name.size() * 31 + name.back()) * 31 + name[name.size() * 2 / 3];
  Known& known = known_[hash % known_.size()];
  if (known.name != name) known = {std::string(name), describes_exchange(name), has_known_work(name)};
  event.is_exchange_operator = is_operator && known.is_exchange;
  event.has_work = known.has_work;
}

// Flows and counted events are most of a trace, so no more of them is read than is needed.
Event read_event(json::object object, OperatorClassifier& operators) {
  Event event;
  bool is_only_counted = false;
  for (auto&& member : object) {
    json::field& field = field_in(member);
    json::value& value = field.value();
    const std::uint64_t key = key_start(field.key().raw());
    switch (key) {
      case key_start("ph"):
        event.phase = bare_token(value);
        if (event.phase.size() != 1 || (event.phase[0] != 'X' && event.phase[0] != 'i')) return event;
        break;
      case key_start("cat"):
        if ((event.category = categorize(bare_token(value))) == Category::unused) return event;
        break;
      case key_start("name"): event.name = host_event(event.category) ? bare_token(value) : text(value); break;
      case key_start("pid"): event.pid = without_fraction(bare_token(value)); break;
      case key_start("tid"): event.thread = identifier(value); break;
      case key_start("ts"): event.start = microseconds(value); break;
      case key_start("dur"):
        if (!is_only_counted) event.length = microseconds(value);
        break;
      case key_start("args"):
        if (is_only_counted || value.type() != json::json_type::object) break;
        for (auto&& argument : json::object(value.get_object())) {
          read_argument(field_in(argument).key(), field_in(argument).value(), event);
        }
        break;
      default: break;
    }
    if (key == key_start("name") || key == key_start("cat")) {
      operators.classify(event);
      const bool has_arguments = event.is_exchange_operator || event.has_work || event.category == Category::memory;
      is_only_counted = host_event(event.category) && !has_arguments && !event.name.empty();
    }
    if (is_only_counted && event.start && event.thread != 0 && !event.pid.empty()) break;
  }
  return event;
}

}  // namespace linkcast::traces::pytorch_fields
