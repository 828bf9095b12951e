#include "sim/infer/wait_inference.hpp"

#include <map>
#include <tuple>

#include "sim/program/places.hpp"

namespace linkcast::infer {
namespace {

// Bounds on the search, which keep it linear in the trace.
constexpr std::size_t source_streams = 8;   // the most recently used
constexpr std::size_t waiting_streams = 3;  // the next to be used
constexpr std::size_t lookahead_steps = 256;
constexpr int deepest_pipeline = 8;
constexpr Index judged_waits = 256;  // per site

constexpr int stream_tip = -1;  // in place of a depth: whatever was launched last, with or without a record

struct Rule {
  Index waiter = none;  // a stream, or none for the host
  Index source = none;
  int depth = stream_tip;

  friend bool operator<(const Rule& a, const Rule& b) {
    return std::tie(a.waiter, a.source, a.depth) < std::tie(b.waiter, b.source, b.depth);
  }
};

struct Evidence {
  bool contradicted = false;
  bool matches_first_record = false;
  int explains = 0;  // how often the waiter went on just as the work ended
  int natural = 0;   // how often the streams are the ones that the order of calls suggests
  int seen = 0;
  double slack_ns = 0;
};

struct Site {
  Index waits = 0;
  Index judged = 0;
  Index follows = none;  // the site of the wait straight before
  bool is_decided = false;
  std::map<Rule, Evidence> rules;  // until it is decided
  std::optional<Rule> chosen;
};

// Who goes on after a wait, and when it could have without it.
struct Waiter {
  Index stream = none;
  Nanoseconds free_at{};
  Nanoseconds went_on{};
};

class Inference {
 public:
  Inference(const program::Program& program, Hypothesis hypothesis)
      : program_(program), trace_(program.trace), hypothesis_(hypothesis) {}

  std::vector<InferredWait> run() {
    if (std::ranges::none_of(program_.steps, [this](const program::Step& step) { return is_unexplained(step); }))
      return {};
    std::vector<Index> site_of_wait;
    walk([&](Index step) { ++sites_[site_of_wait.emplace_back(find_site(step))].waits; });
    site_index_.clear();
    auto next = site_of_wait.begin();
    walk([&](Index step) { judge(step, sites_[*next++]); });
    for (Site& site : sites_) {
      if (!site.is_decided) choose(site);
    }
    std::vector<InferredWait> waits;
    waits.reserve(site_of_wait.size());
    next = site_of_wait.begin();
    walk([&](Index step) {
      const std::optional<Rule>& rule = sites_[*next++].chosen;
      if (rule && op_for(*rule) != none) waits.push_back({step, op_for(*rule), rule->waiter});
    });
    return waits;
  }

 private:
  struct StreamState {
    Index tip = none;
    std::vector<Index> recorded;  // the ops that event records stood behind
  };
  struct ThreadState {
    Index last_op = none;
    Index last_site = none;  // reset by a launch
    int waits_in_a_row = 0;
  };

  bool is_unexplained(const program::Step& step) const {
    const traces::Call& call = program_.call_of(step);
    if (step.kind == traces::CallKind::stream_sync) return call.stream == none;
    return (step.kind == traces::CallKind::stream_wait || step.kind == traces::CallKind::event_sync) &&
           !call.event_known;
  }

  // Goes through the steps, keeping the streams' state, and calls `visit` at each wait that needs an explanation.
  template <class Visit>
  void walk(Visit visit) {
    streams_.assign(trace_.streams.size(), {});
    threads_.assign(trace_.threads.size(), {});
    recent_streams_.clear();
    for (Index index = 0; index < program_.steps.size(); ++index) {
      const program::Step& step = program_.steps[index];
      ThreadState& thread = threads_[step.thread];
      for (const Index op : program_.ops_of(step)) note_launch(op, thread);
      if (step.kind == traces::CallKind::event_record) note_record(step, thread);
      if (is_unexplained(step)) visit(index);
    }
  }

  void note_launch(Index op, ThreadState& thread) {
    const Index stream = trace_.ops[op].stream;
    streams_[stream].tip = op;
    thread = {.last_op = op};
    if (!recent_streams_.empty() && recent_streams_.front() == stream) return;
    std::erase(recent_streams_, stream);
    recent_streams_.insert(recent_streams_.begin(), stream);
    recent_streams_.resize(std::min(recent_streams_.size(), source_streams));
  }

  // A record that names no stream is taken to follow the work that its thread has just launched.
  void note_record(const program::Step& step, const ThreadState& thread) {
    Index stream = program_.call_of(step).stream;
    if (stream == none && thread.last_op != none) stream = trace_.ops[thread.last_op].stream;
    if (stream == none || streams_[stream].tip == none) return;
    std::vector<Index>& recorded = streams_[stream].recorded;
    if (recorded.empty() || recorded.back() != streams_[stream].tip) recorded.push_back(streams_[stream].tip);
  }

  // The first op that the step's thread launches after it on each of the next few streams.
  std::vector<Index> next_ops(Index step) const {
    const Index thread = program_.steps[step].thread;
    const Index known_stream = program_.call_of(program_.steps[step]).stream;
    std::vector<Index> ops;
    const std::size_t end = std::min(program_.steps.size(), step + lookahead_steps);
    for (std::size_t next = step + 1; next < end && ops.size() < (known_stream == none ? waiting_streams : 1); ++next) {
      if (program_.steps[next].thread != thread) continue;
      // Work behind a later wait is that wait's to explain.
      if (program_.steps[next].kind == traces::CallKind::stream_wait && !ops.empty()) break;
      if (program_.steps[next].op_count == 0) continue;
      const Index op = program_.ops_of(program_.steps[next]).front();
      const Index stream = trace_.ops[op].stream;
      const bool is_new = std::ranges::none_of(ops, [&](Index other) { return trace_.ops[other].stream == stream; });
      if (is_new && (known_stream == none || stream == known_stream)) ops.push_back(op);
    }
    return ops;
  }

  Index find_site(Index step) {
    const program::Step& wait = program_.steps[step];
    ThreadState& thread = threads_[wait.thread];
    Index neighbour = thread.last_op;
    if (wait.kind == traces::CallKind::stream_wait) {
      const std::vector<Index> next = next_ops(step);
      neighbour = next.empty() ? none : next.front();
    }
    const program::Place key{.thread = wait.thread,
                             .after = neighbour == none ? 0 : trace_.ops[neighbour].name,
                             .stream = neighbour == none ? none : trace_.ops[neighbour].stream,
                             .role = wait.kind == traces::CallKind::stream_wait  ? "stream wait"
                                     : wait.kind == traces::CallKind::event_sync ? "event sync"
                                                                                 : "stream sync",
                             .position = thread.waits_in_a_row};
    const auto [entry, is_new] = site_index_.try_emplace(key, static_cast<Index>(sites_.size()));
    if (is_new) sites_.push_back({.follows = thread.last_site});
    // A thread that only ever waits makes the same wait over and over, and no row is longer than its streams.
    if ((thread.last_op != none || wait.kind == traces::CallKind::stream_wait) &&
        thread.waits_in_a_row < static_cast<int>(source_streams)) {
      thread.last_site = entry->second;
      ++thread.waits_in_a_row;
    }
    return entry->second;
  }

  std::vector<Waiter> waiters(Index step) const {
    const program::Step& wait = program_.steps[step];
    if (wait.kind != traces::CallKind::stream_wait)
      return {{none, program_.time_of(wait).start, program_.time_of(wait).end + program::clock_skew}};
    std::vector<Waiter> result;
    for (const Index next : next_ops(step)) {
      const traces::Op& op = trace_.ops[next];
      const Index tip = streams_[op.stream].tip;
      const Nanoseconds launched = trace_.calls[op.call].time.end;
      result.push_back(
          {op.stream, tip == none ? launched : std::max(launched, trace_.ops[tip].time.end), op.time.start});
    }
    return result;
  }

  Index op_for(const Rule& rule) const {
    const StreamState& source = streams_[rule.source];
    if (rule.depth == stream_tip) return source.tip;
    const auto depth = static_cast<std::size_t>(rule.depth);
    return depth < source.recorded.size() ? source.recorded[source.recorded.size() - 1 - depth] : none;
  }

  void judge(Index step, Site& site) {
    if (site.judged == judged_waits) return;
    ++site.judged;
    const program::Step& wait = program_.steps[step];
    const Index last_op = threads_[wait.thread].last_op;
    const int depths = wait.kind == traces::CallKind::stream_sync ? 0 : deepest_pipeline;
    const std::vector<Waiter> candidates = waiters(step);
    for (const Waiter& waiter : candidates) {
      for (const Index source : recent_streams_) {
        for (int depth = stream_tip; depth < depths && source != waiter.stream; ++depth) {
          const Rule rule{waiter.stream, source, depth};
          const Index op = op_for(rule);
          if (op == none) continue;
          const Nanoseconds ended = trace_.ops[op].time.end;
          Evidence& evidence = site.rules[rule];
          ++evidence.seen;
          evidence.slack_ns += static_cast<double>((waiter.went_on - ended).count());
          evidence.contradicted |= ended > waiter.went_on;
          evidence.explains +=
              ended > waiter.free_at && waiter.went_on - ended <= program::reaction_time + program::clock_skew ? 1 : 0;
          evidence.matches_first_record |= site.judged == 1 && depth >= 0 && op == streams_[source].recorded.front();
          const bool natural =
              wait.kind == traces::CallKind::stream_sync ? op == last_op : &waiter == &candidates.front();
          evidence.natural += natural ? 1 : 0;
        }
      }
    }
    // A server has a site for each request, so the evidence is let go as soon as it can be.
    const bool is_last = site.judged == std::min(site.waits, judged_waits);
    if (is_last && (site.follows == none || sites_[site.follows].is_decided)) choose(site);
  }

  // Waits in a row are for different streams.
  bool is_taken(const Site& site, const Rule& rule) const {
    for (Index earlier = site.follows; earlier != none; earlier = sites_[earlier].follows) {
      const std::optional<Rule>& taken = sites_[earlier].chosen;
      if (taken && taken->waiter == rule.waiter && taken->source == rule.source) return true;
    }
    return false;
  }

  void choose(Site& site) {
    const int judged = static_cast<int>(site.judged);
    std::optional<std::tuple<int, bool, bool, double>> best;
    for (const auto& [rule, evidence] : site.rules) {
      if (evidence.contradicted || is_taken(site, rule)) continue;
      // Among many waits, a few line up with some op's end by chance.
      const int explains = 10 * evidence.explains >= judged ? evidence.explains : 0;
      if (hypothesis_ == Hypothesis::loose && explains == 0) continue;
      const std::tuple score{explains, 2 * evidence.natural > evidence.seen,
                             hypothesis_ != Hypothesis::tight && evidence.matches_first_record,
                             -evidence.slack_ns / evidence.seen};
      if (!best || score > *best) {
        best = score;
        site.chosen = rule;
      }
    }
    site.is_decided = true;
    site.rules.clear();
  }

  const program::Program& program_;
  const traces::Trace& trace_;
  Hypothesis hypothesis_;
  std::vector<StreamState> streams_;
  std::vector<ThreadState> threads_;
  std::vector<Index> recent_streams_;
  program::ByPlace<Index> site_index_;
  std::vector<Site> sites_;
};

}  // namespace

std::vector<InferredWait> infer_waits(const program::Program& program, Hypothesis hypothesis) {
  return Inference(program, hypothesis).run();
}

}  // namespace linkcast::infer
