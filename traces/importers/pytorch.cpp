#include "traces/importers/pytorch.hpp"

#include <simdjson.h>

#include <algorithm>
#include <vector>

#include "traces/importers/fitted.hpp"
#include "traces/importers/json_splitter.hpp"
#include "traces/importers/pytorch_events.hpp"
#include "traces/importers/pytorch_fields.hpp"
#include "traces/importers/pytorch_processes.hpp"
#include "traces/importers/pytorch_values.hpp"
#include "traces/warnings.hpp"

namespace linkcast::traces {
namespace {

using namespace pytorch_fields;
using namespace pytorch_values;

// Some profilers give no context, and number each GPU's streams from the start.
std::uint32_t context_of(const Event& event) {
  return narrow(event.context) != 0 ? narrow(event.context) : narrow(event.device);
}

std::optional<StreamKey> stream_key(const Event& event, Number stream) {
  // An unknown stream is written as -1, in some versions unsigned.
  if (!stream || *stream >= std::numeric_limits<std::uint32_t>::max()) return std::nullopt;
  return StreamKey{context_of(event), narrow(stream)};
}

// Direction and memory kind are only in the name: "Memcpy HtoD (Pinned -> Device)". A is a CUDA array.
void describe_copy(std::string_view name, OpRecord& op) {
  const auto has = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (has("DtoD") || has("AtoA") || has("AtoD") || has("DtoA")) op.copy = CopyKind::d2d;
  if (has("HtoD") || has("HtoA")) op.copy = CopyKind::h2d;
  if (has("DtoH") || has("AtoH")) op.copy = CopyKind::d2h;
  if (has("HtoH")) op.copy = CopyKind::h2h;
  if (has("PtoP")) op.copy = CopyKind::peer;
  if (has("Managed")) op.memory = HostMemory::managed;
  if (has("Pinned")) op.memory = HostMemory::pinned;
  if (has("Pageable")) op.memory = HostMemory::pageable;
}

OpRecord device_op(const Event& event, OpKind kind, Interval time) {
  OpRecord op{.kind = kind,
              .device = narrow(event.device),
              .stream = {context_of(event), narrow(event.stream)},
              .time = time,
              .correlation = event.correlation,
              .bytes = event.bytes.value_or(0),
              .shape = {event.blocks, narrow(event.shared_bytes), fitted<std::uint16_t>(event.threads),
                        fitted<std::uint16_t>(narrow(event.registers))}};
  if (kind == OpKind::copy) describe_copy(event.name, op);
  // Either end may run a peer copy.
  const Number peer = event.to_device == event.device ? event.from_device : event.to_device;
  if (op.copy == CopyKind::peer) op.peer_device = peer ? narrow(peer) : op.device;
  return op;
}

// The builder counts a record without a time as bad.
Interval time_of(const Event& event) {
  return event.start && event.length ? Interval{*event.start, *event.start + *event.length} : Interval{};
}

std::optional<NcclRecord> nccl_call(const Event& event) {
  const bool is_kernel = event.category == Category::kernel && event.correlation != 0;
  std::optional<NcclRecord> call;
  if (is_kernel) call = event.nccl.of_kernel();
  if (event.is_exchange_operator) call = event.nccl.of_operator(event.name);
  if (event.category == Category::annotation) call = event.nccl.of_annotation(event.name);
  if (!call) return std::nullopt;
  call->time = time_of(event);
  (is_kernel ? call->correlation : call->thread) = is_kernel ? event.correlation : event.thread;
  return call;
}

std::optional<Record::Body> translate(const Event& event) {
  if (!event.phase.empty() && event.phase != "X") return std::nullopt;
  const Interval time = time_of(event);
  switch (event.category) {
    case Category::kernel: return device_op(event, OpKind::kernel, time);
    case Category::copy: return device_op(event, OpKind::copy, time);
    case Category::memset: return device_op(event, OpKind::memset, time);
    case Category::call: return CallRecord{event.thread, time, event.correlation};
    case Category::sync:
      return SyncRecord{event.correlation, stream_key(event, event.stream), stream_key(event, event.event_stream),
                        event.event_record};
    case Category::annotation: return RangeRecord{RangeKind::annotation, event.thread, time};
    case Category::old_operator:
      // In 2021 annotations were listed among the operators.
      if (!event.name.starts_with("ProfilerStep") && !event.name.starts_with("enumerate(DataLoader)")) break;
      return RangeRecord{RangeKind::annotation, event.thread, time};
    case Category::overhead:
      if (event.name == "Command Buffer Full") return RangeRecord{RangeKind::queue_full, 0, time};
      if (event.name != "Activity Buffer Request" && event.name != "Instrumentation" && event.name != "Resource") break;
      return RangeRecord{RangeKind::profiler_stall, 0, time};
    case Category::operator_call:
    case Category::python_call:
    case Category::memory:
    case Category::unused: break;
  }
  return std::nullopt;
}

Record read_gpu(json::object properties) {
  std::string_view name;
  GpuRecord gpu;
  for (json::field field : properties) {
    const json::raw_json_string key = field.key();
    if (key == "name") name = text(field.value());
    if (key == "id") gpu.device = narrow(natural(field.value()));
    if (key == "numSms") gpu.multiprocessors = narrow(natural(field.value()));
    if (key == "maxThreadsPerMultiprocessor") gpu.max_threads = narrow(natural(field.value()));
    if (key == "regsPerMultiprocessor") gpu.max_registers = narrow(natural(field.value()));
    if (key == "sharedMemPerMultiprocessor") gpu.max_shared_bytes = narrow(natural(field.value()));
  }
  return {.name = name, .body = gpu};
}

// What the events of one batch say.
struct EventBatch {
  std::vector<PytorchRecord> records;  // their texts live in the batch and in its parser
  bool has_events = false;
  std::uint64_t peak_gpu_bytes = 0;

  void add(const Event& event, bool trace_has_shapes) {
    has_events |= !event.phase.empty();
    if (event.category == Category::unused) return;
    const auto keep = [&](std::string_view name, const auto& body) {
      // Copying a whole record would stall the CPU on the stores that made it.
      PytorchRecord& kept = records.emplace_back();
      kept.record.name = name;
      kept.record.body = body;
      kept.pid = event.pid;
      kept.correlation = event.correlation;
      kept.device = narrow(event.device);
    };
    const std::optional<HostEvent> kind = host_event(event.category);
    if (kind && event.start > Nanoseconds(0)) {
      const bool has_shapes = trace_has_shapes && kind == HostEvent::operator_call;
      keep("", HostEventsRecord{event.thread, *event.start, has_shapes ? HostEvent::operator_with_shapes : *kind, 1});
    }
    if (auto work =
            event.has_work && event.start && event.length ? operator_work(event.name, event.inputs) : std::nullopt) {
      work->thread = event.thread;
      work->time = time_of(event);
      keep("", *work);
    }
    constexpr std::uint64_t cuda_device_type = 1;
    if (event.device_type == cuda_device_type)
      peak_gpu_bytes = std::max(peak_gpu_bytes, event.allocated_bytes.value_or(0));
    const std::optional<Record::Body> body = translate(event);
    if (body) keep(event.name, *body);
    if (const auto call = body || kind ? nccl_call(event) : std::nullopt) keep(event.nccl.group, *call);
    if (body && std::holds_alternative<OpRecord>(*body) && !(event.stream && event.device)) {
      keep(warning::incomplete_records, WarningRecord{});
    }
  }
};

class Importer final : public JsonHandler {
 public:
  explicit Importer(RecordSink& sink) : sink_(sink) {}

  void import(InputFile& file) {
    const JsonDamage damage = split_json_arrays(file, *this);
    if (!has_events_ && !damage.cut_short && damage.unreadable == 0) {
      file.fail("JSON, but with no trace events; give a trace from torch.profiler's export_chrome_trace()");
    }
    counter_.finish();
    processes_.finish({.profiler = Profiler::pytorch, .clock_base = base_, .peak_gpu_bytes = peak_gpu_bytes_}, place_);
    sink_.warn(warning::cut_short, damage.cut_short ? 1 : 0);
    sink_.warn(warning::mended_text, damage.mended);
    sink_.warn(warning::bad_records, damage.unreadable);
  }

  std::unique_ptr<JsonBatchReader> new_reader() override { return std::make_unique<Reader>(*this); }

  void take_number(std::string_view key, std::int64_t number) override {
    if (key == "baseTimeNanoseconds") base_ = Nanoseconds(number);
    if (key == "record_shapes") has_shapes_ = number != 0;
  }

  void take_object(std::string_view key, std::string_view object) override {
    if (key != "distributedInfo") return;
    const simdjson::padded_string padded(object);
    json::parser parser;
    try {
      json::document document = parser.iterate(padded);
      const auto number_at = [&](std::string_view name) {
        json::value value = document[name];
        return natural(value);
      };
      const Number rank = number_at("rank");
      const Number size = number_at("world_size");
      if (rank && size) place_ = RankRecord{narrow(rank), narrow(size)};
    } catch (const simdjson::simdjson_error&) {
      // The ranks are then numbered by their GPUs.
    }
  }

 private:
  class Reader final : public JsonBatchReader {
   public:
    explicit Reader(Importer& importer) : importer_(importer) {}

    // simdjson skips what is not asked for by counting brackets, so stray ones in a name show only in the count.
    bool parse(std::string_view key, std::string& batch, std::size_t count) override {
      parsed_.records.clear();
      parsed_ = {std::move(parsed_.records)};
      const bool events = key == "traceEvents" || key.empty();
      if (!events && key != "deviceProperties") return true;
      batch.reserve(batch.size() + simdjson::SIMDJSON_PADDING);
      try {
        json::document document = parser_.iterate(batch.data(), batch.size(), batch.capacity());
        for (json::object object : document.get_array()) {
          events ? parsed_.add(read_event(object, operators_), importer_.has_shapes_)
                 : parsed_.records.push_back({read_gpu(object)});
          --count;
        }
      } catch (const simdjson::simdjson_error&) {
        return false;
      }
      return count == 0;
    }

    void deliver() override { importer_.take(parsed_); }

   private:
    Importer& importer_;
    json::parser parser_;
    OperatorClassifier operators_;
    EventBatch parsed_;
  };

  void take(const EventBatch& batch) {
    has_events_ |= batch.has_events;
    peak_gpu_bytes_ = std::max(peak_gpu_bytes_, batch.peak_gpu_bytes);
    for (const PytorchRecord& record : batch.records) {
      const auto* counted = std::get_if<HostEventsRecord>(&record.record.body);
      counted != nullptr ? counter_.add(processes_.host(record.pid), *counted) : processes_.add(record);
    }
  }

  RecordSink& sink_;
  HostEventCounter counter_{sink_};
  PytorchProcesses processes_{sink_};
  std::optional<RankRecord> place_;
  bool has_events_ = false;
  bool has_shapes_ = false;  // Kineto says so before the events
  Nanoseconds base_{};
  std::uint64_t peak_gpu_bytes_ = 0;
};

}  // namespace

void import_pytorch(InputFile& file, RecordSink& sink) { Importer(sink).import(file); }

}  // namespace linkcast::traces
