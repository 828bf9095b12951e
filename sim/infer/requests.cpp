#include "sim/infer/requests.hpp"

#include <algorithm>

#include "models/base/rounding.hpp"
#include "models/base/statistics.hpp"
#include "sim/infer/host_wait.hpp"
#include "sim/infer/thread_pools.hpp"
#include "sim/program/allocations.hpp"
#include "sim/program/places.hpp"

namespace linkcast::infer {
namespace {

// Handing over a batch that was ready took tf.data, DALI and a DataLoader that does not pin up to this share of a step.
constexpr double handover_share = 0.05;

Nanoseconds longest_handover(std::span<const Request> requests) {
  const Nanoseconds period = (requests.back().time.end - requests.front().time.end) / std::ssize(requests);
  return scaled(period, handover_share);
}

void drop_rare(RequestsByThread& requests) {
  std::erase_if(requests, [](const auto& of_thread) { return of_thread.second.size() < fewest_batches; });
}

// Pinning a batch and freeing the last one make CUDA calls, so a request may span several gaps. The longest counts.
Request longest_gap_in(const program::Program& program, Interval range, Index step) {
  Request longest{step, {std::max(range.start, gap_before(program, step).start), range.end}};
  for (Index inner = program.steps[step].previous; inner != none && program.time_of(inner).start > range.start;
       inner = program.steps[inner].previous) {
    const Interval part{std::max(range.start, gap_before(program, inner).start), program.time_of(inner).start};
    if (part.length() > longest.time.length()) longest = {inner, part};
  }
  return longest;
}

Nanoseconds dequeue_time(std::span<const Request> requests) {
  std::vector<Nanoseconds> lengths(requests.size());
  std::ranges::transform(requests, lengths.begin(), [](const Request& request) { return request.time.length(); });
  const Nanoseconds longest = std::max(longest_dequeue, 2 * longest_handover(requests));
  const Nanoseconds least = requests.front().is_blocked ? Nanoseconds(0) : usual_dequeue;
  // Waiting only ever lengthens a request, so the lower quartile shows the time to pick up, or else the shortest tenth.
  // If they take far longer than any handover, they waited too.
  const auto shown_by = [&](Nanoseconds length) {
    return length <= longest ? length : std::max(least, 2 * longest - length);
  };
  return std::max(shown_by(quantile(lengths, 0.25)), shown_by(quantile(lengths, 0.1)));
}

}  // namespace

RequestsByThread find_marked_requests(const program::Program& program, std::span<const std::string_view> names) {
  // tf.data is asked on a thread that makes no CUDA call, and any thread may go on with the answer.
  const bool any_thread = hides_its_waits(program.trace);
  std::vector<std::size_t> steps_end(program.trace.threads.size(), any_thread ? program.steps.size() : 0);
  for (Index index = 0; index < program.steps.size() && !any_thread; ++index)
    steps_end[program.steps[index].thread] = index + 1;
  RequestsByThread requests;
  for (const traces::Range& range : program.trace.ranges) {
    const bool is_request = std::ranges::find(names, program.trace.names[range.name]) != names.end();
    if (!is_request || range.time.start < program.window.host.start) continue;
    const std::span steps = std::span(program.steps).first(steps_end[range.thread]);
    auto step = std::ranges::partition_point(
        steps, [&](const program::Step& s) { return program.call_of(s).time.start < range.time.end; });
    step =
        std::find_if(step, steps.end(), [&](const program::Step& s) { return any_thread || s.thread == range.thread; });
    if (step == steps.end()) continue;
    const auto index = static_cast<Index>(step - steps.begin());
    const Interval gap = gap_before(program, index);
    if (range.time.end < gap.start || gap.end < range.time.end) continue;
    const Nanoseconds busy_until = any_thread && index > 0 ? program.time_of(index - 1).end : range.time.start;
    const Interval time{std::clamp(busy_until, range.time.start, range.time.end), range.time.end};
    std::vector<Request>& own = requests[any_thread ? 0 : range.thread];
    if (own.empty() || own.back().time.end <= time.start) own.push_back(longest_gap_in(program, time, index));
  }
  drop_rare(requests);
  return requests;
}

RequestsByThread find_requests_before_uploads(const program::Program& program) {
  struct Uploads {
    std::vector<Request> requests;
    double bytes = 0;
  };
  // Since a thread's previous launch: the gap in which it was blocked longest, and the bytes once its uploads have
  // begun.
  struct Pending {
    std::optional<Request> request;
    std::optional<double> bytes;
  };
  const program::Allocations allocations(program);
  program::ByPlace<Uploads> places;
  std::vector<Pending> pending_of(program.trace.threads.size());
  for (Index index = 0; index < program.steps.size(); ++index) {
    const program::Step& step = program.steps[index];
    Pending& pending = pending_of[step.thread];
    const Interval gap = allocations.longest_free_part(step.thread, gap_before(program, index));
    const Request here = blocked_part(program, {index, gap});
    if (!pending.bytes && (!pending.request || here.time.length() >= pending.request->time.length()))
      pending.request = here;
    if (step.op_count == 0) continue;
    const traces::Op& op = program.trace.ops[program.ops_of(step).front()];
    if (op.copy == traces::CopyKind::h2d) {
      pending.bytes = pending.bytes.value_or(0) + static_cast<double>(op.bytes);
      continue;
    }
    if (pending.bytes && pending.request) {
      Uploads& uploads = places[{.thread = step.thread, .after = op.name}];
      uploads.requests.push_back(*pending.request);
      uploads.bytes += *pending.bytes;
    }
    pending = {};
  }
  RequestsByThread requests;
  std::map<Index, double> most_bytes;
  for (auto& [place, uploads] : places) {
    if (uploads.requests.size() < fewest_batches || uploads.bytes <= most_bytes[place.thread]) continue;
    most_bytes[place.thread] = uploads.bytes;
    requests[place.thread] = std::move(uploads.requests);
  }
  return requests;
}

std::span<const traces::Thread::Sample> samples_in(const traces::Thread& thread, Interval time) {
  const auto from = [&](Nanoseconds start) {
    return std::ranges::lower_bound(thread.samples, start, {}, &traces::Thread::Sample::time);
  };
  return {from(time.start), from(time.end)};
}

bool mostly_asleep(const traces::Thread& thread, Interval time) {
  Nanoseconds lead{};
  for (const traces::Thread::Sample& sample : samples_in(thread, time)) {
    if (sample.state == traces::ThreadState::sleeping) lead += sample.weight;
    if (sample.state == traces::ThreadState::waiting) lead -= sample.weight;
  }
  return lead > Nanoseconds(0);
}

Request blocked_part(const program::Program& program, Request request) {
  const program::Step& step = program.steps[request.step];
  if (!program.trace.blocking_known) return request;
  Nanoseconds blocked =
      mostly_asleep(program.trace.threads[step.thread], request.time) ? Nanoseconds(0) : program.blocked_before(step);
  if (program.trace.waits_recorded) {
    // A wait for the autograd thread may lie in the same gap.
    const std::vector<traces::Thread::Wait>& waits = program.trace.threads[step.thread].waits;
    const Interval whole = request.time;
    blocked = {};
    auto wait = std::ranges::upper_bound(waits, whole.start, {}, [](const auto& each) { return each.time.end; });
    for (; wait != waits.end() && wait->time.end <= whole.end; ++wait) {
      if (wait->kind != traces::WaitKind::signal || wait->waker == none || program.drives_gpu[wait->waker]) continue;
      blocked += wait->time.length();
      request.time.end = wait->time.end;
    }
  }
  request.time.start = std::max(request.time.start, request.time.end - blocked);
  request.is_blocked = true;
  return request;
}

// Picking up varies by about a margin. The batch turns late from a half to one and a half margins, is surely just done
// at two, and the thread's time has turned into waiting at three.
RequestSplitter::RequestSplitter(std::span<const Request> requests)
    : dequeue_(dequeue_time(requests)),
      margin_(std::max({dequeue_, longest_dequeue, longest_handover(requests)}) / 2) {}

RecordedLoader::Ask RequestSplitter::split(const Request& request) const {
  const Nanoseconds excess = std::max(Nanoseconds(0), request.time.length() - dequeue_);
  const Nanoseconds wait = std::clamp(3 * (excess - 2 * margin_), Nanoseconds(0), excess);
  const double margins = Duration(excess) / margin_;
  return {.step = request.step,
          .asked = request.time.start + excess - wait,
          .wait = wait,
          .excess = excess,
          .lateness = std::clamp(margins - 0.5, 0.0, 1.0),
          .just_done = std::clamp(2 * margins - 3, 0.0, 1.0),
          .request = request.time};
}

std::vector<RecordedLoader::Ask> split_requests(std::span<const Request> requests) {
  const RequestSplitter splitter(requests);
  std::vector<RecordedLoader::Ask> asks(requests.size());
  std::ranges::transform(requests, asks.begin(), [&](const Request& request) { return splitter.split(request); });
  return asks;
}

}  // namespace linkcast::infer
