#include "traces/lct_reader.hpp"

#include <endian.h>
#include <fmt/core.h>
#include <zstd.h>

#include <cstring>
#include <vector>

#include "models/base/parallel.hpp"
#include "models/base/pipeline.hpp"
#include "traces/lct_format.hpp"
#include "traces/trace.pb.h"
#include "traces/warnings.hpp"

namespace linkcast::traces {
namespace {

Interval decode(const pb::Interval& time) {
  // Unsigned, so that a nonsensical interval wraps and is then refused by the builder.
  const auto end = static_cast<std::uint64_t>(time.start_ns()) + static_cast<std::uint64_t>(time.length_ns());
  return {Nanoseconds(time.start_ns()), Nanoseconds(static_cast<std::int64_t>(end))};
}

StreamKey decode(const pb::StreamKey& key) { return {key.context(), key.id()}; }

template <class Message>
auto decode_if(bool present, const Message& message) {
  return present ? std::optional(decode(message)) : std::nullopt;
}

// A value from a later release becomes the enum's first, which stands for "unknown" or "other".
template <class Enum>
Enum decode_enum(int value, bool (*is_valid)(int)) {
  return static_cast<Enum>(is_valid(value) ? value : 0);
}

OpRecord decode(const pb::Op& op) {
  return {.kind = decode_enum<OpKind>(op.kind(), pb::Op::Kind_IsValid),
          .copy = decode_enum<CopyKind>(op.copy(), pb::Op::Copy_IsValid),
          .memory = decode_enum<HostMemory>(op.memory(), pb::Op::Memory_IsValid),
          .device = op.device(),
          .peer_device = op.peer_device(),
          .stream = decode(op.stream()),
          .time = decode(op.time()),
          .correlation = op.correlation(),
          .bytes = op.bytes(),
          .shape = {op.blocks(), op.shared_bytes_per_block(), static_cast<std::uint16_t>(op.threads_per_block()),
                    static_cast<std::uint16_t>(op.registers_per_thread())},
          .graph_node = op.graph_node(),
          .migration = decode_enum<Migration>(op.migration(), pb::Op::Migration_IsValid),
          .batched_copies = op.batched_copies()};
}

NcclRecord decode(const pb::Nccl& call) {
  return {.operation = decode_enum<CollectiveOperation>(call.operation(), pb::Nccl::Operation_IsValid),
          .per_rank = call.per_rank(),
          .thread = call.thread(),
          .time = decode(call.time()),
          .correlation = call.correlation(),
          .bytes = call.bytes(),
          .group_size = call.group_size(),
          .first_rank = call.first_rank(),
          .rank_stride = call.rank_stride(),
          .peer = call.peer()};
}

WaitRecord decode(const pb::Wait& wait) {
  return {.thread = wait.thread(),
          .time = decode(wait.time()),
          .object = wait.object(),
          .bytes = wait.bytes(),
          .left = wait.left(),
          .on = decode_enum<WaitOn>(wait.on(), pb::Wait::On_IsValid),
          .end = decode_enum<WaitEnd>(wait.end(), pb::Wait::End_IsValid)};
}

// Counters that a later release has added are left out.
CountersRecord decode(const pb::Counters& counters) {
  CountersRecord record{.gpu = counters.gpu(),
                        .time = decode(counters.time()),
                        .source = decode_enum<CounterSource>(counters.source(), pb::Counters::Source_IsValid)};
  int stored = 0;
  for (std::size_t counter = 0; counter < record.values.size() && stored < counters.values_size(); ++counter) {
    if ((counters.measured() >> counter & 1U) == 0) continue;
    record.values[counter] = static_cast<float>(counters.values(stored++));
    record.measured |= static_cast<std::uint16_t>(1U << counter);
  }
  return record;
}

std::optional<Record::Body> decode(const pb::Record& record) {
  switch (record.body_case()) {
    case pb::Record::kCall: {
      const pb::Call& call = record.call();
      return CallRecord{call.thread(),
                        decode(call.time()),
                        call.correlation(),
                        decode_if(call.has_stream(), call.stream()),
                        call.event(),
                        call.not_ready(),
                        Nanoseconds(call.blocked_before_ns()),
                        call.has_page_faults() ? std::optional(call.page_faults()) : std::nullopt,
                        decode_enum<ValueOp>(call.value_op(), pb::Call::ValueOp_IsValid),
                        call.value()};
    }
    case pb::Record::kSync: {
      const pb::Sync& sync = record.sync();
      return SyncRecord{sync.correlation(), decode_if(sync.has_stream(), sync.stream()),
                        decode_if(sync.has_event_stream(), sync.event_stream()), sync.event_record_correlation(),
                        sync.event()};
    }
    case pb::Record::kOp: return decode(record.op());
    case pb::Record::kRange: {
      const pb::Range& range = record.range();
      return RangeRecord{decode_enum<RangeKind>(range.kind(), pb::Range::Kind_IsValid), range.thread(),
                         decode(range.time())};
    }
    case pb::Record::kRangeMark: {
      const pb::RangeMark& mark = record.range_mark();
      return RangeMarkRecord{mark.opens(), mark.thread(), mark.scope(), Nanoseconds(mark.time_ns())};
    }
    case pb::Record::kStream: {
      const pb::Stream& stream = record.stream();
      return StreamRecord{decode(stream.stream()), decode_enum<StreamKind>(stream.kind(), pb::Stream::Kind_IsValid),
                          stream.priority(), stream.parent_context(), stream.multiprocessors()};
    }
    case pb::Record::kGpu: {
      const pb::Gpu& gpu = record.gpu();
      return GpuRecord{gpu.device(),        gpu.multiprocessors(),  gpu.max_threads(),
                       gpu.max_registers(), gpu.max_shared_bytes(), gpu.identity()};
    }
    case pb::Record::kWarning: return WarningRecord{record.warning().count()};
    case pb::Record::kSession: {
      const pb::Session& session = record.session();
      return SessionRecord{decode_enum<Profiler>(session.profiler(), pb::Session::Profiler_IsValid),
                           session.copy_repeats(),
                           decode_if(session.has_window(), session.window()),
                           Nanoseconds(session.clock_base_ns()),
                           session.records_host(),
                           session.records_all_order(),
                           session.peak_gpu_bytes()};
    }
    case pb::Record::kHostEvents: {
      const pb::HostEvents& events = record.host_events();
      return HostEventsRecord{events.thread(), Nanoseconds(events.time_ns()),
                              decode_enum<HostEvent>(events.kind(), pb::HostEvents::Kind_IsValid), events.count()};
    }
    case pb::Record::kOperatorWork: {
      const pb::Operator& work = record.operator_work();
      return OperatorRecord{work.thread(),
                            decode(work.time()),
                            work.bytes(),
                            work.operations(),
                            work.largest_input_bytes(),
                            work.element_bytes(),
                            decode_enum<OperatorRole>(work.role(), pb::Operator::Role_IsValid)};
    }
    case pb::Record::kRepeat: {
      const pb::Repeat& repeat = record.repeat();
      return RepeatRecord{repeat.correlation(), repeat.repeats(), repeat.graph_node(), repeat.repeated_node()};
    }
    case pb::Record::kShared: {
      const pb::Shared& shared = record.shared();
      return SharedRecord{Nanoseconds(shared.time_ns()), shared.address(), shared.bytes(), shared.key(),
                          shared.exports()};
    }
    case pb::Record::kGraphNode: {
      const pb::GraphNode& node = record.graph_node();
      return GraphNodeRecord{node.node(), node.follows(), node.copy_of()};
    }
    case pb::Record::kThreadSample: {
      const pb::ThreadSample& sample = record.thread_sample();
      return ThreadSampleRecord{sample.thread(), Nanoseconds(sample.time_ns()),
                                decode_enum<ThreadState>(sample.state(), pb::ThreadSample::State_IsValid)};
    }
    case pb::Record::kBlocked: {
      const pb::Blocked& blocked = record.blocked();
      return BlockedRecord{blocked.thread(), decode(blocked.time()),
                           decode_enum<ThreadState>(blocked.state(), pb::ThreadSample::State_IsValid)};
    }
    case pb::Record::kBurst: {
      const pb::Burst& burst = record.burst();
      return BurstRecord{burst.thread(), decode(burst.time()), Nanoseconds(burst.noticed_ns()),
                         Nanoseconds(burst.work_ns()), Nanoseconds(burst.asleep_ns())};
    }
    case pb::Record::kNccl: return decode(record.nccl());
    case pb::Record::kRank: return RankRecord{record.rank().rank(), record.rank().size()};
    case pb::Record::kWait: return decode(record.wait());
    case pb::Record::kWake: {
      const pb::Wake& wake = record.wake();
      return WakeRecord{wake.thread(), decode(wake.time()), wake.object(), wake.count(), wake.unlocks()};
    }
    case pb::Record::kMemoryCopy: {
      const pb::MemoryCopy& copy = record.memory_copy();
      return MemoryCopyRecord{copy.thread(), decode(copy.time()), copy.to(),
                              copy.from(),   copy.bytes(),        copy.correlation()};
    }
    case pb::Record::kPin:
      return PinRecord{Nanoseconds(record.pin().time_ns()), record.pin().address(), record.pin().bytes(),
                       record.pin().managed()};
    case pb::Record::kCounters: return decode(record.counters());
    case pb::Record::BODY_NOT_SET: break;
  }
  return std::nullopt;
}

std::optional<std::uint32_t> read_word(InputFile& file) {
  std::uint32_t word = 0;
  const std::string_view bytes = file.peek(sizeof word);
  if (bytes.size() < sizeof word) return std::nullopt;
  std::memcpy(&word, bytes.data(), sizeof word);
  file.skip(sizeof word);
  return le32toh(word);
}

// A chunk as it stands in the file.
struct Frame {
  enum class State : std::uint8_t { whole, cut_short, damaged };

  std::uint64_t offset = 0;
  State state = State::whole;
  std::string bytes;
};

Frame read_frame(InputFile& file) {
  const std::uint64_t offset = file.offset();
  const std::optional<std::uint32_t> length = read_word(file);
  if (!length) return {offset, Frame::State::cut_short};
  if (*length > lct::max_chunk_bytes) return {offset, Frame::State::damaged};
  const std::string_view bytes = file.peek(*length);
  if (bytes.size() < *length) {
    // A whole frame in fewer bytes than announced: the length is wrong, and the file goes on.
    const bool goes_on = ZSTD_isError(ZSTD_findFrameCompressedSize(bytes.data(), bytes.size())) == 0;
    return {offset, goes_on ? Frame::State::damaged : Frame::State::cut_short};
  }
  file.skip(*length);
  return {offset, Frame::State::whole, std::string(bytes)};
}

// Unpacks and decodes one chunk after another.
struct ChunkDecoder {
  Frame frame;
  std::string plain;
  pb::Chunk head;               // the chunk without its records
  std::vector<Record> records;  // their names are in `head`

  // False if the chunk is damaged.
  bool decode_frame() {
    const std::uint64_t size = ZSTD_getFrameContentSize(frame.bytes.data(), frame.bytes.size());
    if (size > lct::max_chunk_bytes) return false;  // zstd's error codes are huge sizes too
    plain.resize(size);
    google::protobuf::ArenaOptions blocks;
    blocks.max_block_size = 64 << 10;
    google::protobuf::Arena arena(blocks);  // or each record would be allocated in several parts
    pb::Chunk& chunk = *google::protobuf::Arena::CreateMessage<pb::Chunk>(&arena);
    if (ZSTD_decompress(plain.data(), size, frame.bytes.data(), frame.bytes.size()) != size ||
        !chunk.ParseFromString(plain) || chunk.records_size() > lct::records_per_chunk) {
      return false;
    }
    *head.mutable_names() = chunk.names();
    head.set_last(chunk.last());
    head.set_ends_file(chunk.ends_file());
    records.clear();
    for (const pb::Record& record : chunk.records()) {
      if (record.name() >= static_cast<std::uint32_t>(head.names_size())) return false;
      const std::optional<Record::Body> body = decode(record);
      records.push_back(body ? Record{record.process(), head.names(static_cast<int>(record.name())), *body}
                             : Record{.name = warning::unknown_records, .body = WarningRecord{}});
    }
    return true;
  }
};

// Handing the records over takes about a quarter of the time and cannot be shared, so further threads would only wait.
constexpr std::size_t most_decoders = 6;

}  // namespace

void read_lct(InputFile& file, RecordSink& sink) {
  file.skip(lct::signature.size());
  if (const std::uint32_t version = read_word(file).value_or(lct::version); version != lct::version) {
    file.fail(fmt::format("trace format version {}, but this linkcast reads version {}; upgrade linkcast", version,
                          lct::version));
  }

  std::vector<ChunkDecoder> decoders(std::min(usable_cores(), most_decoders));
  bool can_go_on = true;
  const auto take = [&](std::size_t worker) {
    if (!can_go_on || file.peek(1).empty()) return false;
    decoders[worker].frame = read_frame(file);
    can_go_on = decoders[worker].frame.state == Frame::State::whole;
    return true;
  };
  bool is_whole = false;
  std::uint64_t unpacked_bytes = 0;
  run_pipeline(decoders.size(), take, [&](std::size_t worker, const Turn& turn) {
    ChunkDecoder& decoder = decoders[worker];
    const Frame& frame = decoder.frame;
    const bool is_sound = frame.state == Frame::State::whole && decoder.decode_frame();
    turn.wait();
    if (is_whole) {
      file.fail(fmt::format("data follows the trace's end at byte {}; give each trace as its own file", frame.offset));
    }
    if (frame.state == Frame::State::cut_short) return;
    if (!is_sound) {
      file.fail(fmt::format("the chunk at byte {0} is damaged; copy the file again, or keep its first {0} bytes",
                            frame.offset));
    }
    file.limit_expansion(frame.offset + frame.bytes.size(), unpacked_bytes += decoder.plain.size(),
                         lct::most_expansion);
    for (const Record& record : decoder.records) sink.add(record);
    if (decoder.head.ends_file()) sink.next_file();
    is_whole = decoder.head.last();
  });
  if (!is_whole) sink.warn(warning::cut_short);
}

}  // namespace linkcast::traces
