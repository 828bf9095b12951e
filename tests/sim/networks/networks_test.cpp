// Fits the networks' regimes to published clusters, and scores the fits on what they leave out. It prints the tables of
// docs/accuracy.md, and the `collectives` of the shipped systems:
//
//   LINKCAST_SHARED=../shared build/tests/bin/test_networks

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <set>

#include "models/yaml/catalog.hpp"
#include "models/yaml/system_file.hpp"
#include "sim/fabric/collective_cost.hpp"
#include "tests/sim/networks/published.hpp"

namespace linkcast::fabric {
namespace {

// A shipped system is up to date if a new fit is no better than this on average.
constexpr double refit_tolerance = 0.01;

struct Score {
  double errors = 0;
  double inside = 0;
  double widths = 0;  // the logarithms of each range's high end over its low end
  double sizes = 0;

  double mean_error() const { return errors / sizes; }
  double coverage() const { return inside / sizes; }

  // The cluster's nodes, with the regimes of `network` between them.
  Score& add(ClusterSweeps cluster, const models::System& network) {
    models::copy_network_regimes(network, cluster.node);
    const std::size_t per_node = models::gpus_on_a_node(cluster.node, models::most_ranks);
    for (const models::CollectiveSweep& sweep : cluster.sweeps) {
      CollectiveQuery query{.operation = sweep.operation};
      for (const auto& [node, gpu] : sweep.ranks) query.gpus.push_back(node * per_node + gpu);
      for (const auto& [bytes, time] : sweep.points) {
        query.bytes = bytes;
        const CollectiveCost cost = price_collective(cluster.node, query);
        errors += std::abs(cost.time.time / time - 1);
        inside += cost.low <= time && time <= cost.high ? 1 : 0;
        widths += std::log(cost.high / cost.low);
        ++sizes;
      }
    }
    return *this;
  }

  Score& add(const Score& more) {
    return *this = {errors + more.errors, inside + more.inside, widths + more.widths, sizes + more.sizes};
  }

  const Score& print(std::string_view label) const {
    fmt::print("| {} | {} | {:.1f}% | {:.0f}% | {:.1f} |\n", label, sizes, 100 * mean_error(), 100 * coverage(),
               std::exp(widths / sizes));
    return *this;
  }
};

ClusterSweeps between_nodes(const Cluster& cluster) {
  return only(cluster.measured, [](std::size_t nodes, std::size_t) { return nodes > 1; });
}

models::System fitted_to(models::System prior, const std::vector<ClusterSweeps>& clusters) {
  fit_network(prior, clusters, "sweeps");
  return prior;
}

// Another network's figures as the start of a fit. Those that no sweep tests stay assumed.
models::System borrowed_from(const models::System& donor) {
  models::System prior;
  models::copy_network_regimes(donor, prior);
  for (auto& [key, row] : prior.collectives) {
    row = {row.value, models::Origin::assumed, "borrowed", std::max(row.spread, models::usual_regime_spread)};
  }
  return prior;
}

void print_rows(const std::string& name, const models::System& fitted) {
  fmt::print("\n{}.yaml\n", name);
  for (const auto& [key, row] : fitted.collectives) {
    const bool is_fitted = row.origin == models::Origin::measured;
    if (!is_fitted && !key.starts_with("network.")) continue;
    fmt::print("  {}: {{{}, spread: {}, origin: {}}}\n", key, yaml::regime_fields(row.value), format_share(row.spread),
               is_fitted ? "published, source: *sweeps" : "assumed, source: *untested");
  }
  fmt::print("\n");
}

void check_shipped(const std::string& name, const models::System& fitted, const std::vector<ClusterSweeps>& clusters,
                   double limit) {
  print_rows(name, fitted);
  Score shipped;
  Score fresh;
  for (const ClusterSweeps& cluster : clusters) {
    shipped.add(cluster, yaml::load_system(name));
    fresh.add(cluster, fitted);
  }
  CHECK(shipped.print(name + " as shipped").mean_error() < limit);
  CHECK(shipped.mean_error() < fresh.mean_error() + refit_tolerance);
}

const char* shared_folder() {
  const char* shared = std::getenv("LINKCAST_SHARED");
  if (shared != nullptr && *shared != '\0') return shared;
  MESSAGE("skipped: LINKCAST_SHARED is not set");
  return nullptr;
}

std::vector<Cluster> infiniband_clusters(const char* shared) {
  return {published_cluster(shared, "nebius", "dgx-h100"), published_cluster(shared, "lambda", "dgx-b200"),
          published_cluster(shared, "xxrjun", "dgx-h100"), published_cluster(shared, "vidur", "dgx-h100"),
          published_cluster(shared, "coreweave-nvl72", "gb200-nvl72")};
}

std::vector<ClusterSweeps> all_between_nodes(const std::vector<Cluster>& clusters) {
  std::vector<ClusterSweeps> all;
  std::ranges::transform(clusters, std::back_inserter(all), between_nodes);
  return all;
}

TEST_CASE("InfiniBand, with one cluster left out at a time") {
  const char* shared = shared_folder();
  if (shared == nullptr) return;
  const std::vector<Cluster> clusters = infiniband_clusters(shared);
  const std::vector<ClusterSweeps> all = all_between_nodes(clusters);
  Score total;
  for (std::size_t left_out = 0; left_out < all.size(); ++left_out) {
    std::vector<ClusterSweeps> others = all;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(left_out));
    total.add(Score().add(all[left_out], fitted_to({}, others)).print(clusters[left_out].name));
  }
  total.print("All");
  CHECK(total.sizes == 287);
  CHECK(total.mean_error() < 0.15);
  CHECK(total.coverage() > 0.85);
  check_shipped("infiniband-gdr", fitted_to({}, all), all, 0.09);
}

TEST_CASE("the other networks, with sizes and numbers of nodes left out") {
  const char* shared = shared_folder();
  if (shared == nullptr) return;
  struct Network {
    std::string cluster;
    std::string system;
    std::string prior;
  };
  std::map<std::string, models::System> fits{
      {"infiniband-gdr", fitted_to({}, all_between_nodes(infiniband_clusters(shared)))}};
  for (const Network& network : std::vector<Network>{{"aws-p5", "aws-p5", "infiniband-gdr"},
                                                     {"aws-p4de", "aws-p4d", "infiniband-gdr"},
                                                     {"gcp-a3mega", "gcp-a3-mega", "infiniband-gdr"},
                                                     {"polaris", "a100x4", "infiniband-gdr"},
                                                     {"alps", "gh200x4", "a100x4"}}) {
    INFO(network.cluster);
    const ClusterSweeps cluster = between_nodes(published_cluster(shared, network.cluster, network.system));
    const models::System prior = borrowed_from(fits.at(network.prior));
    const auto left_out = [&](const PointFilter& is_tested) {
      return Score().add(only(cluster, is_tested), fitted_to(prior, {only(cluster, std::not_fn(is_tested))}));
    };
    const Score sizes = left_out([](std::size_t, std::size_t place) { return place % 2 == 1; });
    CHECK(sizes.print(network.cluster + ", every other size").mean_error() < 0.2);

    std::set<std::size_t> counts;
    for (const models::CollectiveSweep& sweep : cluster.sweeps) counts.insert(sweep.nodes());
    if (counts.size() > 1) {
      Score by_nodes;
      for (const std::size_t count : counts) {
        by_nodes.add(left_out([count](std::size_t nodes, std::size_t) { return nodes == count; }));
      }
      CHECK(by_nodes.print(network.cluster + ", each number of nodes").mean_error() < 0.25);
    }
    check_shipped(network.system, fits[network.system] = fitted_to(prior, {cluster}), {cluster}, 0.2);
  }
}

TEST_CASE("within a rack, and within a node of four GH200s") {
  const char* shared = shared_folder();
  if (shared == nullptr) return;
  for (const auto& [cluster, system, like] :
       {std::array<std::string, 3>{"coreweave-nvl72", "gb200-nvl72", "gb200"}, {"alps", "gh200x4", "dgx-h100"}}) {
    const ClusterSweeps one_node = only(published_cluster(shared, cluster, system).measured,
                                        [](std::size_t nodes, std::size_t) { return nodes == 1; });
    models::System fitted = one_node.node;
    fitted.collectives = yaml::load_system(like).collectives;
    models::copy_network_regimes({}, fitted);
    fit_sweeps(fitted, one_node.sweeps, "sweeps");
    print_rows(system, fitted);
    const double shipped = Score().add(one_node, one_node.node).print(system + " as shipped, one node").mean_error();
    CHECK(shipped < 0.06);
    CHECK(shipped < mean_error(check_sweeps(fitted, one_node.sweeps)) + refit_tolerance);
  }
}

}  // namespace
}  // namespace linkcast::fabric
