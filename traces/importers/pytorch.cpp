#include "traces/importers/pytorch.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <cmath>

#include "traces/importers/json_splitter.hpp"
#include "traces/warnings.hpp"

namespace linkcast {
namespace {

namespace json = simdjson::ondemand;

// The fields of a trace event that matter here. Numbers that are absent or negative, Kineto's "unknown", are empty.
struct Event {
  using Number = std::optional<std::uint64_t>;

  std::string_view phase, category, name;
  std::uint64_t thread = 0;
  std::optional<Nanoseconds> start, length;
  Number correlation, device, context, stream, bytes, event_stream, event_record, registers, shared_bytes;
  std::uint64_t blocks = 0, threads = 0;
};

// Microseconds with decimals. The parts are read apart: one double would lose an epoch timestamp's nanoseconds.
std::optional<Nanoseconds> microseconds(json::value value) {
  const std::string_view token = value.raw_json_token();
  std::int64_t whole = 0;
  const auto [rest, error] = std::from_chars(token.data(), token.data() + token.size(), whole);
  constexpr std::int64_t limit = (std::int64_t{1} << 62) / 1000;
  if (error != std::errc() || token.front() == '-' || whole >= limit) return std::nullopt;

  const std::string_view tail = token.substr(rest - token.data());
  if (tail.find_first_of("eE") != std::string_view::npos) {
    const double number = value.get_double();
    return number < static_cast<double>(limit) ? std::optional(Nanoseconds(std::llround(number * 1e3))) : std::nullopt;
  }
  double fraction = 0;
  std::from_chars(tail.data(), tail.data() + tail.size(), fraction);
  return Nanoseconds(whole * 1000 + std::llround(fraction * 1e3));
}

Event::Number natural(json::value value) {
  std::uint64_t number = 0;
  if (value.get(number) == simdjson::SUCCESS) return number;
  // A trace that has been through a data frame writes 4 as 4.0.
  double real = -1;
  const bool whole = value.get(real) == simdjson::SUCCESS && real >= 0 && real < 0x1p53 && real == std::floor(real);
  return whole ? Event::Number(static_cast<std::uint64_t>(real)) : std::nullopt;
}

std::uint32_t narrow(Event::Number number) { return static_cast<std::uint32_t>(number.value_or(0)); }

std::string_view text(json::value value) {
  std::string_view string;
  return value.get(string) == simdjson::SUCCESS ? string : "";
}

std::uint64_t volume(json::value dimensions) {
  if (dimensions.type() != json::json_type::array) return 0;
  std::uint64_t product = 1;
  for (json::value extent : dimensions.get_array()) product *= natural(extent).value_or(0);
  return product;
}

// Thread ids come as numbers, negative numbers and strings; equal digits mean the same thread.
std::uint64_t thread_id(json::value value) {
  std::string_view token = value.raw_json_token();
  if (token.starts_with('"')) token = text(value);
  std::int64_t id = 0;
  const bool numeric = std::from_chars(token.data(), token.data() + token.size(), id).ec == std::errc();
  return numeric ? id : std::hash<std::string_view>()(token);
}

void read_arguments(json::object arguments, Event& event) {
  for (json::field field : arguments) {
    const json::raw_json_string key = field.key();
    json::value& value = field.value();
    if (key == "correlation") event.correlation = natural(value);
    if (key == "device") event.device = natural(value);
    if (key == "context") event.context = natural(value);
    if (key == "stream") event.stream = natural(value);
    if (key == "bytes") event.bytes = natural(value);
    if (key == "wait_on_stream") event.event_stream = natural(value);
    if (key == "wait_on_cuda_event_record_corr_id") event.event_record = natural(value);
    if (key == "registers per thread") event.registers = natural(value);
    if (key == "shared memory") event.shared_bytes = natural(value);
    if (key == "grid") event.blocks = volume(value);
    if (key == "block") event.threads = volume(value);
  }
}

Event read_event(json::object object) {
  Event event;
  for (json::field field : object) {
    const json::raw_json_string key = field.key();
    json::value& value = field.value();
    if (key == "ph") event.phase = text(value);
    if (key == "cat") event.category = text(value);
    // Operators and flows are most of a trace, and nothing here needs them.
    if ((!event.phase.empty() && event.phase != "X") || event.category == "cpu_op") return {};
    if (key == "name") event.name = text(value);
    if (key == "tid") event.thread = thread_id(value);
    if (key == "ts") event.start = microseconds(value);
    if (key == "dur") event.length = microseconds(value);
    if (key == "args" && value.type() == json::json_type::object) read_arguments(value.get_object(), event);
  }
  return event;
}

std::optional<StreamKey> stream_key(const Event& event, Event::Number stream) {
  // An unknown stream is written as -1, in some versions unsigned.
  if (!stream || *stream >= std::numeric_limits<std::uint32_t>::max()) return std::nullopt;
  return StreamKey{narrow(event.context), narrow(stream)};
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
              .stream = {narrow(event.context), narrow(event.stream)},
              .time = time,
              .correlation = event.correlation.value_or(0),
              .bytes = event.bytes.value_or(0),
              .shape = {event.blocks, narrow(event.shared_bytes), static_cast<std::uint16_t>(event.threads),
                        static_cast<std::uint16_t>(narrow(event.registers))}};
  if (kind == OpKind::copy) describe_copy(event.name, op);
  return op;
}

std::optional<Record::Body> translate(const Event& event) {
  const auto is = [&](auto... categories) { return ((event.category == categories) || ...); };
  // The builder counts a record without a time as bad.
  const Interval time = event.start && event.length ? Interval{*event.start, *event.start + *event.length} : Interval{};

  if (is("kernel", "Kernel")) return device_op(event, OpKind::kernel, time);
  if (is("gpu_memcpy", "Memcpy")) return device_op(event, OpKind::copy, time);
  if (is("gpu_memset", "Memset")) return device_op(event, OpKind::memset, time);
  if (is("cuda_runtime", "cuda_driver", "Runtime")) {
    return CallRecord{event.thread, time, event.correlation.value_or(0)};
  }
  if (is("cuda_sync")) {
    return SyncRecord{event.correlation.value_or(0), stream_key(event, event.stream),
                      stream_key(event, event.event_stream), event.event_record.value_or(0)};
  }
  if (is("user_annotation") || (is("Operator") && event.name.starts_with("ProfilerStep"))) {
    return RangeRecord{RangeKind::annotation, event.thread, time};
  }
  if (is("overhead") && event.name == "Command Buffer Full") return RangeRecord{RangeKind::queue_full, 0, time};
  if (is("overhead") &&
      (event.name == "Activity Buffer Request" || event.name == "Instrumentation" || event.name == "Resource")) {
    return RangeRecord{RangeKind::profiler_stall, 0, time};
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

}  // namespace

void import_pytorch(InputFile& file, RecordSink& sink) {
  json::parser parser;
  bool has_events = false;
  Nanoseconds base{};
  const auto read_number = [&](std::string_view key, std::int64_t number) {
    if (key == "baseTimeNanoseconds") base = Nanoseconds(number);
  };
  const bool whole =
      split_json_arrays(file, read_number, [&](std::string_view key, std::string& batch, std::uint64_t offset) {
        const bool events = key == "traceEvents" || key.empty();
        if (!events && key != "deviceProperties") return;
        // Kineto copies names unchecked, and simdjson refuses a document with one invalid byte.
        if (!simdjson::validate_utf8(batch)) batch = boost::locale::conv::utf_to_utf<char>(batch);
        batch.reserve(batch.size() + simdjson::SIMDJSON_PADDING);
        try {
          json::document document = parser.iterate(batch.data(), batch.size(), batch.capacity());
          for (json::object object : document.get_array()) {
            if (!events) {
              sink.add(read_gpu(object));
              continue;
            }
            const Event event = read_event(object);
            has_events |= !event.phase.empty();
            if (const auto body = translate(event)) sink.add({.name = event.name, .body = *body});
          }
        } catch (const simdjson::simdjson_error&) {
          file.fail(fmt::format("the JSON is malformed between bytes {} and {}; export the trace again", offset,
                                offset + batch.size() - 2));
        }
      });
  if (!has_events && whole) {
    file.fail("JSON, but with no trace events; give a trace from torch.profiler's export_chrome_trace()");
  }
  sink.add({.body = SessionRecord{.profiler = Profiler::pytorch, .clock_base = base}});
  if (!whole) sink.add({.name = warning::cut_short, .body = WarningRecord{}});
}

}  // namespace linkcast
