#pragma once

#include <set>

#include "sim/placement/graph_setup.hpp"

namespace linkcast::placement {

// Where the time of a placed graph goes.
struct GraphAnalysis {
  struct OfProcessor {
    std::vector<Index> tasks;  // in order
    Nanoseconds busy{};
  };
  // One direction of a connection.
  struct OfLink {
    std::string from;
    std::string to;
    std::string key;  // the key of its kind of link
    models::Figure<Bandwidth> peak;
    std::string_view peak_origin;  // an Origin's name, or "scaled" by the user
    std::uint64_t bytes = 0;
    double use = 0;  // utilisation over the whole run, from 0 to 1
  };
  enum class Work : std::uint8_t { gpu_task, cpu_task, copy, overhead };

  std::vector<OfProcessor> processors;
  std::vector<OfLink> links;              // those that carry traffic, most utilised first
  std::vector<Index> critical_path;       // actions, in order
  std::array<Nanoseconds, 4> on_path{};   // by Work; they add up to the run's time
  Nanoseconds with_endless_links{};       // the same schedule with no limit on any bandwidth
  Nanoseconds placed_on_endless_links{};  // the best schedule that a quick search finds there
  Nanoseconds least_possible{};           // no schedule is faster, on any links
  std::size_t copies = 0;
  models::PerDirection<std::uint64_t> gpu_bytes;  // to and from GPUs, but not between them
  std::uint64_t peer_bytes = 0;
  std::set<std::string> assumptions;  // the assumed figures that the result depends on

  // The verdict as one line for display.
  std::string verdict() const;
};

GraphAnalysis analyze(const PlacedGraph& placed);
std::set<std::string> assumed_figures(const PlacedGraph& placed);
GraphAnalysis::Work work_of(const PlacedGraph& placed, const Execution::Action& action);
std::string_view to_string(GraphAnalysis::Work work);

}  // namespace linkcast::placement
