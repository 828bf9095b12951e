#include "sim/advise/sites.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "sim/advise/needed_waits.hpp"
#include "sim/program/allocations.hpp"
#include "sim/program/named_ranges.hpp"
#include "sim/program/places.hpp"
#include "sim/program/summary.hpp"

namespace linkcast::advise {
namespace {

class SiteTable {
 public:
  SiteTable(const program::Program& program, const program::RangeIndex& ranges) : program_(program), ranges_(ranges) {}

  Site& add_call(const traces::Call& call, std::string_view kind) {
    const traces::Trace& trace = program_.trace;
    const Index around = ranges_.from(call.thread, call.time.start).range;
    const std::string_view range =
        around == none ? "" : program::without_number(trace.names[trace.ranges[around].name]);
    Site& site = sites_[{.range = range, .work = call.name, .role = kind}];
    if (site.place.count == 0) site.place = {.range = std::string(range), .call = std::string(trace.names[call.name])};
    ++site.place.count;
    return site;
  }

  Site& add(Index index, std::string_view kind, Index stream) {
    const program::Step& step = program_.steps[index];
    const traces::Trace& trace = program_.trace;
    Site& site = add_call(program_.call_of(step), kind);
    std::vector<std::uint32_t>& streams = site.place.streams;
    if (stream != none && (streams.empty() || streams.back() != trace.streams[stream].id)) {
      streams.push_back(trace.streams[stream].id);
    }
    site.steps.push_back(index);
    site.call_time += program_.time_of(step).length();
    return site;
  }

  std::vector<Site> longest_first() && {
    std::vector<Site> sites;
    sites.reserve(sites_.size());
    for (auto& [key, site] : sites_) {
      std::vector<std::uint32_t>& streams = sites.emplace_back(std::move(site)).place.streams;
      std::ranges::sort(streams);
      streams.erase(std::unique(streams.begin(), streams.end()), streams.end());
    }
    std::ranges::stable_sort(sites, std::greater(), [](const Site& site) { return site.call_time + site.copy_time; });
    return sites;
  }

 private:
  const program::Program& program_;
  const program::RangeIndex& ranges_;
  program::ByPlace<Site> sites_;
};

void add_copy(SiteTable& table, Index step, const traces::Op& copy, bool is_staged) {
  const bool pageable = is_staged || copy.memory == traces::HostMemory::pageable;
  const bool up = copy.copy == traces::CopyKind::h2d;
  constexpr std::string_view kinds[2][2] = {{"down", "up"}, {"pageable down", "pageable up"}};
  Site& site = table.add(step, kinds[pageable ? 1 : 0][up ? 1 : 0], copy.stream);
  site.pageable = pageable;
  site.copy_time += copy.time.length();
  site.place.direction = program::direction_of(copy);
  site.place.smallest_bytes = site.steps.size() == 1 ? copy.bytes : std::min(site.place.smallest_bytes, copy.bytes);
  site.place.largest_bytes = std::max(site.place.largest_bytes, copy.bytes);
}

// What a thread has launched since it last waited.
struct SinceWait {
  std::string_view last;
  std::uint64_t downloaded = 0;
  std::set<Index> streams;

  void add(const traces::Op& op) {
    streams.insert(op.stream);
    if (op.copy == traces::CopyKind::d2h) downloaded += op.bytes;
    last = downloaded > 0 ? "download" : op.copy == traces::CopyKind::h2d ? "upload" : "kernel";
  }
};

// A pageable upload waits for its staging whatever the call.
bool could_go_on(const program::Step& step, const traces::Op* copy) {
  if (copy == nullptr) return traces::is_sync(step.kind);
  return step.kind == traces::CallKind::copy &&
         (copy->memory != traces::HostMemory::pageable || copy->copy == traces::CopyKind::d2h);
}

// A round is what a place allocates between two launches of its process. The first round has to stay.
std::vector<Site> find_allocation_sites(const program::Program& program, const program::RangeIndex& ranges) {
  const traces::Trace& trace = program.trace;
  std::map<std::uint32_t, std::vector<Index>> launches;  // calls, by process
  for (const program::Step& step : program.steps) {
    if (step.op_count > 0) launches[trace.threads[step.thread].process].push_back(step.call);
  }
  const program::Allocations allocations(program);
  SiteTable table(program, ranges);
  for (Index thread = 0; thread < trace.threads.size(); ++thread) {
    const std::vector<Index>& launched = launches[trace.threads[thread].process];
    std::map<const Site*, std::ptrdiff_t> first_round;
    for (const Index call : allocations.of(thread)) {
      Site& site = table.add_call(trace.calls[call], {});
      const std::ptrdiff_t round = std::ranges::lower_bound(launched, call) - launched.begin();
      if (first_round.try_emplace(&site, round).first->second == round) continue;
      site.spared_calls.push_back(call);
      site.call_time += trace.calls[call].time.length();
    }
  }
  std::vector<Site> sites = std::move(table).longest_first();
  std::erase_if(sites, [](const Site& site) { return site.spared_calls.empty(); });
  return sites;
}

}  // namespace

const traces::Op* host_copy_of(const program::Program& program, const program::Step& step) {
  if (step.op_count != 1 || (step.kind != traces::CallKind::copy && step.kind != traces::CallKind::async_copy))
    return nullptr;
  const traces::Op& op = program.trace.ops[program.ops_of(step).front()];
  return op.crosses_host_link() && op.memory != traces::HostMemory::managed && op.bytes > 0 ? &op : nullptr;
}

Sites find_sites(const replay::Recording& recording) {
  const program::Program& program = recording.program;
  const program::RangeIndex ranges(program);
  SiteTable copies(program, ranges);
  SiteTable waits(program, ranges);
  std::vector<SinceWait> threads(program.trace.threads.size());
  // By thread: its latest wait and the streams that it had used by then, until it launches again.
  std::vector<std::pair<Site*, std::set<Index>>> latest_wait(threads.size());
  const std::vector<bool> needed = find_needed_waits(recording);
  for (Index index = 0; index < program.steps.size(); ++index) {
    const program::Step& step = program.steps[index];
    auto& [waited_at, awaited_streams] = latest_wait[step.thread];
    if (step.op_count > 0 && waited_at != nullptr) {
      const Index next = program.trace.ops[program.ops_of(step).front()].stream;
      waited_at->orders_streams |= awaited_streams.size() > awaited_streams.count(next);
      waited_at = nullptr;
    }
    const traces::Call& call = program.call_of(step);
    SinceWait& since = threads[step.thread];
    for (const Index op : program.ops_of(step)) since.add(program.trace.ops[op]);

    const traces::Op* copy = host_copy_of(program, step);
    if (copy != nullptr) add_copy(copies, index, *copy, recording.staged[program.ops_of(step).front()]);
    if (!could_go_on(step, copy)) continue;
    if (since.downloaded <= few_values_bytes) {
      const Index stream = copy != nullptr                              ? copy->stream
                           : step.kind == traces::CallKind::stream_sync ? call.stream
                                                                        : none;
      Site& site = waits.add(index, since.last, stream);
      site.place.after = since.last;
      site.is_needed |= needed[index];
      site.is_copy = copy != nullptr;
      latest_wait[step.thread] = {&site, std::move(since.streams)};
    }
    since = {};
  }
  Sites sites{std::move(copies).longest_first(), std::move(waits).longest_first(),
              find_allocation_sites(program, ranges)};
  // A place is one line of the program, so one call that is needed keeps them all.
  std::erase_if(sites.waits, [](const Site& site) { return site.is_needed; });
  return sites;
}

std::string describe(const ProgramPlace& place) {
  constexpr std::size_t most_streams_named = 4;
  const char* plural = place.count == 1 ? "" : "s";
  std::string text = fmt::format("{} call{} of {}", place.count, plural, place.call);
  if (place.direction) {
    const std::string least = format_bytes(place.smallest_bytes);
    const std::string most = format_bytes(place.largest_bytes);
    text = fmt::format("{} {}{} of {} by {}", place.count,
                       place.direction == models::Direction::h2d ? "upload" : "download", plural,
                       least == most ? most : fmt::format("{} to {}", least, most), place.call);
  }
  if (!place.after.empty()) text += fmt::format(" after {} {}", place.after == "upload" ? "an" : "a", place.after);
  if (!place.range.empty()) text += fmt::format(" in \"{}\"", place.range);
  if (place.streams.size() > most_streams_named) return fmt::format("{}, {} streams", text, place.streams.size());
  if (place.streams.empty()) return text;
  return fmt::format("{}, stream{} {}", text, place.streams.size() == 1 ? "" : "s", fmt::join(place.streams, ", "));
}

}  // namespace linkcast::advise
