#include "sim/program/gradient_exchange.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace linkcast::program {
namespace {

// Puts the rows in the order of `key`, and returns each one's new index.
template <class Row, class Key>
std::vector<Index> reorder_rows(std::vector<Row>& rows, std::size_t recorded, Key key) {
  std::vector<Index> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  const auto added = order.begin() + static_cast<std::ptrdiff_t>(recorded);
  std::ranges::stable_sort(added, order.end(), {}, key);
  std::ranges::inplace_merge(order, added, {}, key);
  std::vector<Row> sorted(rows.size());
  std::vector<Index> moved_to(rows.size());
  for (Index row = 0; row < rows.size(); ++row) {
    sorted[row] = rows[order[row]];
    moved_to[order[row]] = row;
  }
  rows = std::move(sorted);
  return moved_to;
}

class ExchangeWriter {
 public:
  explicit ExchangeWriter(GradientExchange& exchange)
      : trace_(exchange.trace), added_(exchange.added), calls_(trace_.calls.size()), ops_(trace_.ops.size()) {
    for (Index op = 0; op < ops_; ++op) {
      const traces::Op& record = trace_.ops[op];
      if (record.call == none || trace_.calls[record.call].kind != traces::CallKind::graph_launch) continue;
      graph_ends_[record.call] = std::max(graph_ends_[record.call], record.time.end);
    }
    const auto kernel = std::ranges::find(trace_.ops, traces::OpKind::kernel, &traces::Op::kind);
    traces::Stream stream = trace_.streams[(kernel != trace_.ops.end() ? *kernel : trace_.ops.front()).stream];
    for (traces::Stream& own : trace_.streams) {
      if (own.device == stream.device && own.process == stream.process) own.rank = 0;
    }
    stream.id = std::ranges::max(trace_.streams, {}, &traces::Stream::id).id + 1;
    stream.kind = traces::StreamKind::non_blocking;
    stream.rank = 0;
    nccl_stream_ = static_cast<Index>(trace_.streams.size());
    trace_.streams.push_back(stream);
    trace_.ranks = {{.process = stream.process, .device = stream.device}};
    trace_.groups = {{0}};
    trace_.world_size = 1;
  }

  void add_pass(std::span<const Bucket> buckets) {
    std::vector<Index> reduced;  // the events behind the all-reduces
    for (const Bucket& bucket : buckets) {
      go_behind(bucket.after);
      add_copy("Gradients into their bucket", bucket);
      add_wait(nccl_stream_, add_record(stream_));
      const Index call = add_call("cuLaunchKernelEx", traces::CallKind::launch, nccl_stream_);
      trace_.exchanges.push_back({.operation = CollectiveOperation::all_reduce,
                                  .whole = true,
                                  .bytes = bucket.bytes,
                                  .ops = {static_cast<Index>(trace_.ops.size())}});
      add_op("NCCL all-reduce of gradients", {.stream = nccl_stream_, .call = call, .is_nccl = true}, bucket);
      reduced.push_back(add_record(nccl_stream_));
    }
    for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) {
      add_wait(stream_, reduced[bucket]);
      add_copy("Gradients out of their bucket", buckets[bucket]);
    }
  }

  void finish() {
    // An added call comes directly after the one that it follows, also where the next starts at the same time.
    const std::vector<Index> calls = reorder_rows(trace_.calls, calls_, [this](Index call) {
      return std::pair(trace_.calls[call].time.start, call < calls_ ? call : follows_[call - calls_]);
    });
    const std::vector<Index> ops =
        reorder_rows(trace_.ops, ops_, [this](Index op) { return trace_.ops[op].time.start; });
    const auto renumber = [](const std::vector<Index>& moved_to, Index& row) {
      if (row != none) row = moved_to[row];
    };
    for (traces::Call& call : trace_.calls) renumber(calls, call.awaited);
    for (traces::Op& op : trace_.ops) renumber(calls, op.call);
    for (traces::HostCopy& copy : trace_.host_copies) renumber(calls, copy.call);
    for (auto& [op, accesses] : trace_.counted_accesses) renumber(ops, op);
    for (traces::Exchange& exchange : trace_.exchanges) renumber(ops, exchange.ops.front());
    for (GradientExchange::Added& added : added_) renumber(ops, added.op);
  }

 private:
  // What is added next is called as this op's call returns, and runs as soon as the op, or its whole graph, has ended.
  void go_behind(Index index) {
    const traces::Op& op = trace_.ops[index];
    const traces::Call& call = trace_.calls[op.call];
    const auto graph = graph_ends_.find(op.call);
    const bool is_graph = graph != graph_ends_.end();
    call_ = op.call;
    stream_ = is_graph && call.stream != none ? call.stream : op.stream;
    called_ = std::max(called_, call.time.end);
    runs_ = std::max({runs_, called_, is_graph ? graph->second : op.time.end});
  }

  Index add_call(std::string_view name, traces::CallKind kind, Index stream, Index awaited = none) {
    traces::Call call;
    call.kind = kind;
    call.stream = stream;
    call.awaited = awaited;
    call.event_known = awaited != none;
    call.time = {called_, called_};
    call.name = trace_.names.intern(name);
    call.thread = trace_.calls[call_].thread;
    trace_.calls.push_back(call);
    follows_.push_back(call_);
    return static_cast<Index>(trace_.calls.size() - 1);
  }
  Index add_record(Index stream) { return add_call("cudaEventRecord", traces::CallKind::event_record, stream); }
  void add_wait(Index stream, Index record) {
    add_call("cudaStreamWaitEvent", traces::CallKind::stream_wait, stream, record);
  }

  void add_op(std::string_view name, traces::Op op, const Bucket& bucket) {
    op.time = {runs_, runs_};
    op.bytes = bucket.bytes;
    op.name = trace_.names.intern(name);
    added_.push_back({static_cast<Index>(trace_.ops.size()), bucket.tensors});
    trace_.ops.push_back(op);
  }
  void add_copy(std::string_view name, const Bucket& bucket) {
    const Index call = add_call("cudaMemcpyAsync", traces::CallKind::async_copy, stream_);
    add_op(name, {.stream = stream_, .call = call, .kind = traces::OpKind::copy, .copy = traces::CopyKind::d2d},
           bucket);
  }

  traces::Trace& trace_;
  std::vector<GradientExchange::Added>& added_;
  std::size_t calls_;  // as recorded
  std::size_t ops_;
  std::map<Index, Nanoseconds> graph_ends_;  // by call
  std::vector<Index> follows_;               // by added call: the recorded one before it
  Index nccl_stream_ = 0;
  // Where the next call and op go.
  Index call_ = 0;
  Index stream_ = 0;
  Nanoseconds called_ = Nanoseconds::min();
  Nanoseconds runs_ = Nanoseconds::min();
};

}  // namespace

std::vector<Bucket> fill_buckets(const BackwardPass& pass, std::uint64_t model_bytes,
                                 std::optional<std::uint64_t> cap) {
  struct Open {
    Bucket bucket;
    bool is_first = true;
  };
  std::map<std::uint32_t, Open> by_type;
  std::vector<Bucket> buckets;
  for (const Gradient& gradient : pass.gradients) {
    auto& [bucket, is_first] = by_type[gradient.element_bytes];
    bucket.after = gradient.after;
    bucket.bytes += std::llround(gradient.share * static_cast<double>(model_bytes));
    bucket.tensors += gradient.tensors;
    if (bucket.bytes < cap.value_or(is_first ? ddp_first_bucket_bytes : ddp_bucket_bytes)) continue;
    buckets.push_back(std::exchange(bucket, {}));
    is_first = false;
  }
  for (auto& [type, open] : by_type) {
    open.bucket.after = pass.gradients.back().after;
    if (open.bucket.bytes > 0) buckets.push_back(open.bucket);
  }
  return buckets;
}

GradientExchange::GradientExchange(const traces::Trace& recorded, std::span<const std::vector<Bucket>> passes)
    : trace(recorded) {
  ExchangeWriter writer(*this);
  for (const std::vector<Bucket>& buckets : passes) writer.add_pass(buckets);
  writer.finish();
}

}  // namespace linkcast::program
