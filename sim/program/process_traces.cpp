#include "sim/program/process_traces.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "models/base/parallel.hpp"

namespace linkcast::program {
namespace {

// Numbers some rows of a table from 0, in the order in which they are asked for.
class Renumbering {
 public:
  explicit Renumbering(std::size_t rows) : local_(rows, none) {}

  Index operator()(Index row) {
    if (row == none) return none;
    if (local_[row] == none) {
      local_[row] = static_cast<Index>(rows_.size());
      rows_.push_back(row);
    }
    return local_[row];
  }
  // None for a row that was not asked for.
  Index find(Index row) const { return row == none ? none : local_[row]; }
  const std::vector<Index>& rows() const { return rows_; }
  void restart(const std::vector<Index>& first_rows = {}) {
    for (const Index row : rows_) local_[row] = none;
    rows_.clear();
    for (const Index row : first_rows) (*this)(row);
  }

 private:
  std::vector<Index> local_;
  std::vector<Index> rows_;
};

// The rows of the whole trace's tables that belong to one part.
struct Rows {
  std::vector<Index> calls, ops, ranges, threads, streams, host_copies;
  Nanoseconds end{};
};

class ProcessSplitter {
 public:
  ProcessSplitter(const traces::Trace& trace, const Window& window) : position_of_call_(trace.calls.size()) {
    for (const traces::Rank& rank : trace.ranks) {
      part_of_process_.resize(std::max<std::size_t>(part_of_process_.size(), rank.process + 1), none);
      if (part_of_process_[rank.process] != none) continue;
      if (parts_.empty() || !trace.waits_recorded) parts_.push_back({.end = window.host.start});
      part_of_process_[rank.process] = static_cast<Index>(parts_.size() - 1);
    }
    for (Index row = 0; row < trace.host_copies.size(); ++row)
      part_of(trace.threads[trace.host_copies[row].thread].process).host_copies.push_back(row);
    for (Index row = 0; row < trace.threads.size(); ++row) part_of(trace.threads[row].process).threads.push_back(row);
    for (Index row = 0; row < trace.streams.size(); ++row) part_of(trace.streams[row].process).streams.push_back(row);
    for (Index row = 0; row < trace.ranges.size(); ++row) {
      part_of(trace.threads[trace.ranges[row].thread].process).ranges.push_back(row);
    }
    // Each of the two long tables has its own ends, since they are gone through at the same time.
    std::vector<Nanoseconds> op_ends(parts_.size());
    const auto split_calls = [&] {
      for (Index row = 0; row < trace.calls.size(); ++row) {
        const traces::Call& call = trace.calls[row];
        Rows& part = part_of(trace.threads[call.thread].process);
        position_of_call_[row] = static_cast<Index>(part.calls.size());
        part.calls.push_back(row);
        if (contains(window, call)) part.end = std::max(part.end, call.time.end);
      }
    };
    const auto split_ops = [&] {
      for (Index row = 0; row < trace.ops.size(); ++row) {
        const traces::Op& op = trace.ops[row];
        Rows& part = part_of(trace.streams[op.stream].process);
        part.ops.push_back(row);
        Nanoseconds& end = op_ends[&part - parts_.data()];
        if (op.time.end <= window.host.end) end = std::max(end, op.time.end);
      }
    };
    parallel_for(2, usable_cores(), {}, [&](std::size_t table) { table == 0 ? split_calls() : split_ops(); });
    for (std::size_t part = 0; part < parts_.size(); ++part)
      parts_[part].end = std::max(parts_[part].end, op_ends[part]);
    // Only the last to finish is known to have been busy until the window's end.
    std::ranges::max_element(parts_, {}, &Rows::end)->end = window.host.end;
  }

  std::size_t size() const { return parts_.size(); }
  Rows take(std::size_t part) { return std::move(parts_[part]); }

  // The call's position among those of `part`; none if it is another part's.
  Index find_call(const Rows& part, Index call) const {
    const Index position = call == none ? none : position_of_call_[call];
    return position < part.calls.size() && part.calls[position] == call ? position : none;
  }

 private:
  Rows& part_of(std::uint32_t process) {
    const Index part = process < part_of_process_.size() ? part_of_process_[process] : none;
    return parts_[part == none ? 0 : part];
  }

  std::vector<Index> part_of_process_;
  std::vector<Rows> parts_;
  std::vector<Index> position_of_call_;
};

// Makes traces of parts, one after another.
class PartCopier {
 public:
  PartCopier(const traces::Trace& trace, const Window& window, const ProcessSplitter& splitter)
      : trace_(trace), window_(window), splitter_(splitter) {}

  ProcessTrace copy(Rows rows) {
    threads_.restart(rows.threads);
    streams_.restart(rows.streams);
    for (Renumbering* numbers : {&names_, &contexts_, &graph_nodes_}) numbers->restart();

    traces::Trace own{.profiler = trace_.profiler,
                      .recorder = trace_.recorder,
                      .blocking_known = trace_.blocking_known,
                      .waits_recorded = trace_.waits_recorded};
    copy_work(rows, own);
    copy_threads(rows, own);
    std::set<std::uint32_t> devices;
    for (const Index row : rows.streams) {
      traces::Stream& stream = own.streams.emplace_back(trace_.streams[row]);
      stream.context = contexts_(stream.context);
      stream.parent_context = contexts_(stream.parent_context);
      devices.insert(stream.device);
    }
    std::ranges::copy_if(trace_.gpus, std::back_inserter(own.gpus),
                         [&](const traces::Gpu& gpu) { return devices.contains(gpu.limits.device); });
    for (const traces::NameId name : names_.rows()) own.names.intern(trace_.names[name]);
    while (own.graph_nodes.size() < graph_nodes_.rows().size()) {
      std::vector<Index> follows = trace_.graph_nodes[graph_nodes_.rows()[own.graph_nodes.size()]];
      for (Index& node : follows) node = graph_nodes_(node);
      own.graph_nodes.push_back(std::move(follows));
    }
    return {std::move(own), Window{{window_.host.start, rows.end}, window_.awaits_device}, std::move(rows.calls),
            std::move(rows.ops), std::move(rows.threads)};
  }

 private:
  void copy_threads(const Rows& rows, traces::Trace& own) {
    for (const Index row : rows.threads) {
      for (traces::Thread::Wait& wait : own.threads.emplace_back(trace_.threads[row]).waits)
        wait.waker = threads_.find(wait.waker);
    }
    for (const Index row : rows.host_copies) {
      traces::HostCopy& copy = own.host_copies.emplace_back(trace_.host_copies[row]);
      copy.thread = threads_(copy.thread);
      copy.call = splitter_.find_call(rows, copy.call);
    }
  }

  void copy_work(const Rows& rows, traces::Trace& own) {
    // The rows are scattered in memory. A loop that only copies lets the CPU overlap many cache misses.
    own.calls.resize(rows.calls.size());
    own.ops.resize(rows.ops.size());
    std::ranges::transform(rows.calls, own.calls.begin(), [this](Index row) { return trace_.calls[row]; });
    std::ranges::transform(rows.ops, own.ops.begin(), [this](Index row) { return trace_.ops[row]; });
    for (traces::Call& call : own.calls) {
      call.name = names_(call.name);
      call.thread = threads_(call.thread);
      call.stream = streams_(call.stream);
      // A wait for another process's call is left to be inferred.
      const Index awaited = splitter_.find_call(rows, call.awaited);
      call.event_known = call.event_known && (call.awaited == none || awaited != none);
      call.awaited = awaited;
    }
    for (traces::Op& op : own.ops) {
      op.name = names_(op.name);
      op.stream = streams_(op.stream);
      op.call = splitter_.find_call(rows, op.call);
      op.graph_node = graph_nodes_(op.graph_node);
    }
    for (const Index row : rows.ranges) {
      traces::Range& range = own.ranges.emplace_back(trace_.ranges[row]);
      range.name = names_(range.name);
      range.thread = threads_(range.thread);
    }
  }

  const traces::Trace& trace_;
  const Window& window_;
  const ProcessSplitter& splitter_;
  Renumbering threads_{trace_.threads.size()};
  Renumbering streams_{trace_.streams.size()};
  Renumbering contexts_{trace_.streams.size()};
  Renumbering names_{trace_.names.size()};
  Renumbering graph_nodes_{trace_.graph_nodes.size()};
};

}  // namespace

void for_each_rank_process(const traces::Trace& trace, const Window& window,
                           const std::function<void(const ProcessTrace&, const Turn&)>& visit) {
  ProcessSplitter splitter(trace, window);
  std::vector<std::optional<PartCopier>> copiers(usable_cores());
  run_pipeline(splitter.size(), copiers.size(), [&](std::size_t part, std::size_t worker, const Turn& turn) {
    if (!copiers[worker]) copiers[worker].emplace(trace, window, splitter);
    visit(copiers[worker]->copy(splitter.take(part)), turn);
  });
}

}  // namespace linkcast::program
