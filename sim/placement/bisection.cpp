#include "sim/placement/bisection.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <queue>

#include "models/base/errors.hpp"
#include "models/base/parallel.hpp"
#include "sim/placement/cut_graph.hpp"

namespace linkcast::placement {
namespace {

// METIS keeps the best of several cuts. Their quality differs little in a large graph, which therefore gets fewer.
constexpr int most_tries = 4;
constexpr std::size_t tasks_and_edges_in_tries = 40'000;

// The cuts of the machine, which are the same for every setting. Any thread may ask for one.
class MachineCuts {
 public:
  explicit MachineCuts(const Platform& platform) : platform_(platform) {}

  // The first processor stays in the first half.
  const std::array<Members, 2>& of(const Members& processors) {
    const std::lock_guard lock(cutting_);
    const auto known = cuts_.find(processors);
    return known != cuts_.end() ? known->second : cuts_.emplace(processors, cut(processors)).first->second;
  }

 private:
  // The cores of one memory stay together for as long as there are other memories.
  std::array<Members, 2> cut(const Members& processors) const {
    Members stores;
    for (const Index processor : processors) stores.push_back(platform_.processors()[processor].store);
    stores.erase(std::unique(stores.begin(), stores.end()), stores.end());
    if (stores.size() == 1) return in_the_middle(processors);
    const Members first = cut_stores(stores)[0];
    std::array<Members, 2> halves;
    for (const Index processor : processors) {
      halves[std::ranges::binary_search(first, platform_.processors()[processor].store) ? 0 : 1].push_back(processor);
    }
    return halves;
  }

  // Two stores are the more strongly joined, the less link time a byte between them takes.
  std::array<Members, 2> cut_stores(const Members& stores) const {
    constexpr double least_ns_per_byte = 1e-4;  // far below any real link's
    CutGraph machine(stores.size(), 1, most_tries);
    for (Index one = 0; one < stores.size(); ++one) {
      machine.weigh(one, 0, 1);
      for (Index other = 0; other < one; ++other) {
        machine.join(one, other,
                     1 / (platform_.store_route(stores[one], stores[other]).link_ns_per_byte + least_ns_per_byte));
      }
    }
    std::array<Members, 2> halves = machine.cut(stores, 0.5);
    if (halves[0].empty() || halves[1].empty()) return in_the_middle(stores);
    if (halves[1].front() < halves[0].front()) std::swap(halves[0], halves[1]);
    return halves;
  }

  static std::array<Members, 2> in_the_middle(const Members& members) {
    const auto middle = members.begin() + std::ssize(members) / 2;
    return {Members(members.begin(), middle), Members(middle, members.end())};
  }

  const Platform& platform_;
  std::map<Members, std::array<Members, 2>> cuts_;
  std::mutex cutting_;
};

class Bisector {
 public:
  Bisector(const PlacementProblem& problem, const BisectionSettings& settings, MachineCuts& cuts)
      : problem_(problem),
        graph_(problem.graph),
        settings_(settings),
        cuts_(cuts),
        mapping_(graph_.tasks.size()),
        earliest_(graph_.tasks.size()) {
    for (const Index task : graph_.order) {
      for (const Index datum : graph_.tasks[task].reads) {
        const Index writer = graph_.data[datum].writer;
        if (writer != none) earliest_[task] = std::max(earliest_[task], earliest_[writer] + problem.least_time(writer));
      }
    }
  }

  Mapping run() && {
    for (const bool on_gpu : {true, false}) {
      Members tasks;
      std::ranges::copy_if(graph_.order, std::back_inserter(tasks),
                           [&](Index task) { return problem_.prefers_gpu(task) == on_gpu; });
      if (tasks.empty()) continue;
      std::ranges::stable_sort(tasks, {}, [this](Index task) { return earliest_[task]; });
      Members processors;
      for (Index processor = 0; processor < problem_.platform.processors().size(); ++processor) {
        if (problem_.platform.processors()[processor].is_gpu == on_gpu) processors.push_back(processor);
      }
      for (Index times = 0; times < settings_.unused_halves && processors.size() > 1; ++times) {
        processors = cuts_.of(processors)[0];
      }
      settings_.phases == every_depth ? slice(tasks, in_a_row(processors)) : assign(tasks, processors);
    }
    return std::move(mapping_);
  }

 private:
  // `tasks` are in order of their earliest start.
  void assign(const Members& tasks, const Members& processors) {
    if (tasks.size() < 2 || problem_.store_of(processors.front()) == problem_.store_of(processors.back())) {
      return deal(tasks, processors);
    }
    const std::array<Members, 2>& machines = cuts_.of(processors);
    const std::array<Members, 2> halves =
        cut_tasks(tasks, static_cast<double>(machines[0].size()) / static_cast<double>(processors.size()));
    for (const int side : {0, 1}) assign(halves[side], machines[side]);
  }

  // No data moves between the cores of one memory, so each task goes to the core that is free first.
  void deal(const Members& tasks, const Members& processors) {
    using FreeAt = std::pair<Nanoseconds, Index>;
    std::priority_queue<FreeAt, std::vector<FreeAt>, std::greater<>> free;
    for (const Index processor : processors) free.emplace(Nanoseconds(0), processor);
    for (const Index task : tasks) {
      const auto [since, processor] = free.top();
      free.pop();
      mapping_[task] = processor;
      free.emplace(std::max(since, earliest_[task]) + problem_.least_time(task), processor);
    }
  }

  Members in_a_row(const Members& processors) const {
    if (processors.size() == 1) return processors;
    Members row;
    for (const Members& half : cuts_.of(processors)) std::ranges::copy(in_a_row(half), std::back_inserter(row));
    return row;
  }

  // Sorts the tasks of each depth by where their inputs come from, and gives each processor a slice with equal work.
  void slice(const Members& tasks, const Members& row) {
    std::map<Index, Members> levels;
    for (const Index task : tasks) levels[graph_.depths[task]].push_back(task);
    std::vector<double> places(graph_.tasks.size(), 0.5);  // from 0 to 1 along the row
    for (auto& [depth, level] : levels) {
      Duration work{};
      for (const Index task : level) {
        work += problem_.least_time(task);
        places[task] = mean_place_of_writers(task, places);
      }
      std::ranges::stable_sort(level, {}, [&](Index task) { return places[task]; });
      Duration before{};
      for (const Index task : level) {
        places[task] = (before + Duration(problem_.least_time(task)) / 2) / work;
        before += problem_.least_time(task);
        mapping_[task] =
            row[std::min(row.size() - 1, static_cast<std::size_t>(places[task] * static_cast<double>(row.size())))];
      }
    }
  }

  double mean_place_of_writers(Index task, const std::vector<double>& places) const {
    double sum = 0;
    double weight = 0;
    for (const Index index : graph_.tasks[task].reads) {
      const TaskGraph::Datum& datum = graph_.data[index];
      if (datum.writer == none) continue;
      const double bytes_per_reader = static_cast<double>(datum.bytes) / static_cast<double>(datum.readers.size());
      sum += bytes_per_reader * places[datum.writer];
      weight += bytes_per_reader;
    }
    return weight > 0 ? sum / weight : places[task];
  }

  // Groups the tasks into phases of about equal work. Tasks with the same earliest start share a phase.
  std::vector<Index> find_phases(const Members& tasks) const {
    Duration band{};
    for (const Index task : tasks) band += Duration(problem_.least_time(task)) / settings_.phases;
    std::vector<Index> phases(tasks.size());
    Duration work = problem_.least_time(tasks.front());
    for (std::size_t at = 1; at < tasks.size(); ++at) {
      const bool starts_band = work >= band && earliest_[tasks[at]] > earliest_[tasks[at - 1]];
      phases[at] = phases[at - 1] + (starts_band ? 1 : 0);
      work = (starts_band ? Duration(0) : work) + problem_.least_time(tasks[at]);
    }
    return phases;
  }

  std::array<Members, 2> cut_tasks(const Members& tasks, double share) const {
    const std::vector<Index> phases = find_phases(tasks);
    const std::size_t tries = std::clamp<std::size_t>(tasks_and_edges_in_tries / problem_.size, 1, most_tries);
    CutGraph work(tasks.size(), phases.back() + 1, static_cast<int>(tries));
    std::vector<std::pair<Index, Index>> uses;  // data and their users; a writer comes before its readers
    for (Index at = 0; at < tasks.size(); ++at) {
      work.weigh(at, phases[at], Duration(problem_.least_time(tasks[at])).count());
      for (const Index datum : graph_.tasks[tasks[at]].reads) uses.emplace_back(datum, at);
      for (const Index datum : graph_.tasks[tasks[at]].writes) uses.emplace_back(datum, at);
    }
    std::ranges::sort(uses);
    // A datum is a hyperedge, which crosses a cut once. It is approximated by a star, weighted to cost the datum's
    // bytes when a cut halves its users.
    for (std::size_t centre = 0, end = 0; centre < uses.size(); centre = end) {
      const Index datum = uses[centre].first;
      while (end < uses.size() && uses[end].first == datum) ++end;
      const double weight = 1 + 2 * static_cast<double>(graph_.data[datum].bytes) / static_cast<double>(end - centre);
      for (std::size_t at = centre + 1; at < end; ++at) work.join(uses[centre].second, uses[at].second, weight);
    }
    return work.cut(tasks, share);
  }

  const PlacementProblem& problem_;
  const TaskGraph& graph_;
  BisectionSettings settings_;
  MachineCuts& cuts_;
  Mapping mapping_;
  std::vector<Nanoseconds> earliest_;  // by task: its start with unlimited processors and bandwidth
};

}  // namespace

Mapping bisect(const PlacementProblem& problem, const BisectionSettings& settings) {
  MachineCuts cuts(problem.platform);
  return Bisector(problem, settings, cuts).run();
}

std::vector<Mapping> bisections(const PlacementProblem& problem) {
  const std::size_t gpus = problem.platform.gpus();
  std::size_t most_alike = 0;
  for (const Index task : problem.graph.order) {
    most_alike = std::max(most_alike, problem.prefers_gpu(task) ? gpus : problem.platform.processors().size() - gpus);
  }
  std::vector<BisectionSettings> settings;
  for (Index unused = 0; most_alike >> unused > 0; ++unused) {
    for (const Index phases : unused == 0 ? Members{1, 2, 4, 8, 16, every_depth} : Members{1, 4, every_depth}) {
      settings.push_back({.phases = phases, .unused_halves = unused});
    }
  }
  MachineCuts cuts(problem.platform);
  std::vector<Mapping> all(settings.size());
  parallel_for(all.size(), usable_cores(), {},
               [&](std::size_t at) { all[at] = Bisector(problem, settings[at], cuts).run(); });
  std::vector<Mapping> mappings;
  for (Mapping& mapping : all) {
    if (std::ranges::count(mappings, mapping) == 0) mappings.push_back(std::move(mapping));
  }
  return mappings;
}

}  // namespace linkcast::placement
