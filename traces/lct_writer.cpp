#include "traces/lct_writer.hpp"

#include <endian.h>
#include <zstd.h>

#include <string>

#include "models/base/errors.hpp"
#include "traces/counters.hpp"
#include "traces/lct_format.hpp"
#include "traces/name_table.hpp"
#include "traces/trace.pb.h"

namespace linkcast::traces {
namespace {

void encode(Interval time, pb::Interval* out) {
  out->set_start_ns(time.start.count());
  // Unsigned, so that a nonsensical interval wraps, as it does back in the reader.
  const auto length = static_cast<std::uint64_t>(time.end.count()) - static_cast<std::uint64_t>(time.start.count());
  out->set_length_ns(static_cast<std::int64_t>(length));
}

void encode(StreamKey key, pb::StreamKey* out) {
  out->set_context(key.context);
  out->set_id(key.id);
}

void encode(const CallRecord& call, pb::Record* record) {
  pb::Call* out = record->mutable_call();
  out->set_thread(call.thread);
  encode(call.time, out->mutable_time());
  out->set_correlation(call.correlation);
  if (call.stream) encode(*call.stream, out->mutable_stream());
  out->set_event(call.event);
  out->set_not_ready(call.not_ready);
  out->set_blocked_before_ns(call.blocked_before.count());
  out->set_value_op(static_cast<pb::Call::ValueOp>(call.value_op));
  out->set_value(call.value);
  if (call.page_faults) out->set_page_faults(*call.page_faults);
}

void encode(const SyncRecord& sync, pb::Record* record) {
  pb::Sync* out = record->mutable_sync();
  out->set_correlation(sync.correlation);
  if (sync.stream) encode(*sync.stream, out->mutable_stream());
  if (sync.event_stream) encode(*sync.event_stream, out->mutable_event_stream());
  out->set_event_record_correlation(sync.event_record_correlation);
  out->set_event(sync.event);
}

void encode(const OpRecord& op, pb::Record* record) {
  pb::Op* out = record->mutable_op();
  out->set_kind(static_cast<pb::Op::Kind>(op.kind));
  out->set_copy(static_cast<pb::Op::Copy>(op.copy));
  out->set_memory(static_cast<pb::Op::Memory>(op.memory));
  out->set_device(op.device);
  out->set_peer_device(op.peer_device);
  encode(op.stream, out->mutable_stream());
  encode(op.time, out->mutable_time());
  out->set_correlation(op.correlation);
  out->set_bytes(op.bytes);
  out->set_blocks(op.shape.blocks);
  out->set_shared_bytes_per_block(op.shape.shared_bytes_per_block);
  out->set_threads_per_block(op.shape.threads_per_block);
  out->set_registers_per_thread(op.shape.registers_per_thread);
  out->set_graph_node(op.graph_node);
  out->set_migration(static_cast<pb::Op::Migration>(op.migration));
  out->set_batched_copies(op.batched_copies);
}

void encode(const RangeRecord& range, pb::Record* record) {
  pb::Range* out = record->mutable_range();
  out->set_kind(static_cast<pb::Range::Kind>(range.kind));
  out->set_thread(range.thread);
  encode(range.time, out->mutable_time());
}

void encode(const RangeMarkRecord& mark, pb::Record* record) {
  pb::RangeMark* out = record->mutable_range_mark();
  out->set_opens(mark.opens);
  out->set_thread(mark.thread);
  out->set_scope(mark.scope);
  out->set_time_ns(mark.time.count());
}

void encode(const StreamRecord& stream, pb::Record* record) {
  pb::Stream* out = record->mutable_stream();
  encode(stream.stream, out->mutable_stream());
  out->set_kind(static_cast<pb::Stream::Kind>(stream.kind));
  out->set_priority(stream.priority);
  out->set_parent_context(stream.parent_context);
  out->set_multiprocessors(stream.multiprocessors);
}

void encode(const GpuRecord& gpu, pb::Record* record) {
  pb::Gpu* out = record->mutable_gpu();
  out->set_device(gpu.device);
  out->set_multiprocessors(gpu.multiprocessors);
  out->set_max_threads(gpu.max_threads);
  out->set_max_registers(gpu.max_registers);
  out->set_max_shared_bytes(gpu.max_shared_bytes);
  out->set_identity(gpu.identity);
}

void encode(const WarningRecord& warning, pb::Record* record) { record->mutable_warning()->set_count(warning.count); }

void encode(const SessionRecord& session, pb::Record* record) {
  pb::Session* out = record->mutable_session();
  out->set_profiler(static_cast<pb::Session::Profiler>(session.profiler));
  out->set_copy_repeats(session.copy_repeats);
  if (session.window) encode(*session.window, out->mutable_window());
  out->set_clock_base_ns(session.clock_base.count());
  out->set_records_host(session.records_host);
  out->set_records_all_order(session.records_all_order);
  out->set_peak_gpu_bytes(session.peak_gpu_bytes);
}

void encode(const HostEventsRecord& events, pb::Record* record) {
  pb::HostEvents* out = record->mutable_host_events();
  out->set_thread(events.thread);
  out->set_time_ns(events.time.count());
  out->set_kind(static_cast<pb::HostEvents::Kind>(events.kind));
  out->set_count(events.count);
}

void encode(const OperatorRecord& work, pb::Record* record) {
  pb::Operator* out = record->mutable_operator_work();
  out->set_thread(work.thread);
  encode(work.time, out->mutable_time());
  out->set_bytes(work.bytes);
  out->set_operations(work.operations);
  out->set_largest_input_bytes(work.largest_input_bytes);
  out->set_element_bytes(work.element_bytes);
  out->set_role(static_cast<pb::Operator::Role>(work.role));
}

void encode(const RepeatRecord& repeat, pb::Record* record) {
  pb::Repeat* out = record->mutable_repeat();
  out->set_correlation(repeat.correlation);
  out->set_repeats(repeat.repeats);
  out->set_graph_node(repeat.graph_node);
  out->set_repeated_node(repeat.repeated_node);
}

void encode(const SharedRecord& shared, pb::Record* record) {
  pb::Shared* out = record->mutable_shared();
  out->set_time_ns(shared.time.count());
  out->set_address(shared.address);
  out->set_bytes(shared.bytes);
  out->set_key(shared.key);
  out->set_exports(shared.exports);
}

void encode(const GraphNodeRecord& node, pb::Record* record) {
  pb::GraphNode* out = record->mutable_graph_node();
  out->set_node(node.node);
  out->set_follows(node.follows);
  out->set_copy_of(node.copy_of);
}

void encode(const ThreadSampleRecord& sample, pb::Record* record) {
  pb::ThreadSample* out = record->mutable_thread_sample();
  out->set_thread(sample.thread);
  out->set_time_ns(sample.time.count());
  out->set_state(static_cast<pb::ThreadSample::State>(sample.state));
}

void encode(const BlockedRecord& blocked, pb::Record* record) {
  pb::Blocked* out = record->mutable_blocked();
  out->set_thread(blocked.thread);
  encode(blocked.time, out->mutable_time());
  out->set_state(static_cast<pb::ThreadSample::State>(blocked.state));
}

void encode(const BurstRecord& burst, pb::Record* record) {
  pb::Burst* out = record->mutable_burst();
  out->set_thread(burst.thread);
  encode(burst.time, out->mutable_time());
  out->set_noticed_ns(burst.noticed.count());
  out->set_work_ns(burst.work.count());
  out->set_asleep_ns(burst.asleep.count());
}

void encode(const NcclRecord& call, pb::Record* record) {
  pb::Nccl* out = record->mutable_nccl();
  out->set_operation(static_cast<pb::Nccl::Operation>(call.operation));
  out->set_per_rank(call.per_rank);
  out->set_thread(call.thread);
  encode(call.time, out->mutable_time());
  out->set_correlation(call.correlation);
  out->set_bytes(call.bytes);
  out->set_group_size(call.group_size);
  out->set_first_rank(call.first_rank);
  out->set_rank_stride(call.rank_stride);
  out->set_peer(call.peer);
}

void encode(const RankRecord& rank, pb::Record* record) {
  record->mutable_rank()->set_rank(rank.rank);
  record->mutable_rank()->set_size(rank.size);
}

void encode(const WaitRecord& wait, pb::Record* record) {
  pb::Wait* out = record->mutable_wait();
  out->set_thread(wait.thread);
  encode(wait.time, out->mutable_time());
  out->set_object(wait.object);
  out->set_bytes(wait.bytes);
  out->set_left(wait.left);
  out->set_on(static_cast<pb::Wait::On>(wait.on));
  out->set_end(static_cast<pb::Wait::End>(wait.end));
}

void encode(const WakeRecord& wake, pb::Record* record) {
  pb::Wake* out = record->mutable_wake();
  out->set_thread(wake.thread);
  encode(wake.time, out->mutable_time());
  out->set_object(wake.object);
  out->set_count(wake.count);
  out->set_unlocks(wake.unlocks);
}

void encode(const MemoryCopyRecord& copy, pb::Record* record) {
  pb::MemoryCopy* out = record->mutable_memory_copy();
  out->set_thread(copy.thread);
  encode(copy.time, out->mutable_time());
  out->set_to(copy.to);
  out->set_from(copy.from);
  out->set_bytes(copy.bytes);
  out->set_correlation(copy.correlation);
}

void encode(const PinRecord& pin, pb::Record* record) {
  pb::Pin* out = record->mutable_pin();
  out->set_time_ns(pin.time.count());
  out->set_address(pin.address);
  out->set_bytes(pin.bytes);
  out->set_managed(pin.managed);
}

void encode(const CountersRecord& counters, pb::Record* record) {
  pb::Counters* out = record->mutable_counters();
  out->set_gpu(counters.gpu);
  encode(counters.time, out->mutable_time());
  out->set_source(static_cast<pb::Counters::Source>(counters.source));
  out->set_measured(counters.measured);
  for (std::size_t counter = 0; counter < counters.values.size(); ++counter) {
    if ((counters.measured >> counter & 1U) != 0) out->add_values(whole_count(counters.values[counter]));
  }
}

std::string little_endian(std::size_t value) {
  const std::uint32_t word = htole32(static_cast<std::uint32_t>(value));
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

std::string compress(std::string_view plain) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) throw InputError(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

}  // namespace

struct LctWriter::Chunk {
  pb::Chunk message;
  NameTable names;
};

LctWriter::LctWriter(OutputFile& file) : file_(file), chunk_(std::make_unique<Chunk>()) {
  file_.write(std::string(lct::signature) + little_endian(lct::version));
}

LctWriter::~LctWriter() = default;

void LctWriter::add(const Record& record) {
  pb::Record* out = chunk_->message.add_records();
  has_ops_ |= std::holds_alternative<OpRecord>(record.body);
  out->set_process(record.process);
  out->set_name(chunk_->names.intern(record.name));
  std::visit([out](const auto& body) { encode(body, out); }, record.body);
  if (chunk_->message.records_size() >= lct::records_per_chunk || chunk_->names.bytes() >= lct::max_name_bytes) flush();
}

void LctWriter::next_file() {
  chunk_->message.set_ends_file(true);
  flush();
}

void LctWriter::flush() {
  if (chunk_->message.records().empty() && !chunk_->message.last() && !chunk_->message.ends_file()) return;
  for (NameId id = 0; id < chunk_->names.size(); ++id) chunk_->message.add_names(std::string(chunk_->names[id]));
  const std::string frame = compress(chunk_->message.SerializeAsString());
  chunk_ = std::make_unique<Chunk>();
  file_.write(little_endian(frame.size()) + frame);
  has_stored_ops_ = has_ops_;
}

void LctWriter::finish() {
  chunk_->message.set_last(true);
  flush();
}

}  // namespace linkcast::traces
