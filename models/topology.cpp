#include "models/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/filtered_graph.hpp>
#include <boost/range/iterator_range_core.hpp>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace linkcast::models {
namespace {

constexpr bool lets_data_through(NodeKind kind) {
  return kind == NodeKind::numa || (kind != NodeKind::gpu && !is_home(kind));
}

// Orders nodes by kind and number. Comparing lengths first puts gpu2 before gpu10.
bool is_listed_before(const std::string& one, const std::string& other) {
  return std::forward_as_tuple(node_kind(one), one.size(), one) <
         std::forward_as_tuple(node_kind(other), other.size(), other);
}

Connection turned_to_gpu(Connection connection) {
  const auto rank = [](const std::string& node) {
    const NodeKind kind = node_kind(node);
    return is_home(kind) ? 0 : kind == NodeKind::gpu ? 2 : 1;
  };
  if (rank(connection.from) > rank(connection.to)) std::swap(connection.from, connection.to);
  return connection;
}

// Checks each connection by itself. find_fault() also checks the graph that they form.
std::optional<TopologyFault> find_bad_connection(const System& system) {
  std::set<std::string> nodes;
  std::set<std::pair<std::string, std::string>> pairs;
  for (std::size_t at = 0; at < system.topology.size(); ++at) {
    const auto& [link, from, to, lanes] = system.topology[at];
    if (find_link(system, link) == nullptr) {
      return TopologyFault{at, fmt::format("no link is called {}, here or under links; {}", quote(link),
                                           suggest(link, link_keys(system)))};
    }
    try {
      for (const std::string& node : {from, to}) node_kind(node);
    } catch (const ValueError& error) {
      return TopologyFault{at, error.what()};
    }
    if (from == to) return TopologyFault{at, fmt::format("{} is joined to itself; name another node", from)};
    if (is_peer_limit(system.topology[at]) && (node_kind(from) != NodeKind::gpu || node_kind(to) != NodeKind::gpu)) {
      return TopologyFault{at, fmt::format("{} limits copies between GPUs; join two GPUs with it", link)};
    }
    if (!pairs.emplace(std::min(from, to), std::max(from, to)).second) {
      return TopologyFault{
          at,
          fmt::format("{} and {} are already joined; keep one connection, with `lanes: 2` for two links", from, to)};
    }
    nodes.insert({from, to});
    if (nodes.size() > most_nodes || pairs.size() > most_connections) {
      return TopologyFault{at, fmt::format("the topology is over the limit of {} nodes or {} connections; use fewer",
                                           most_nodes, most_connections)};
    }
  }
  return std::nullopt;
}

}  // namespace

// Vertices are indices into `nodes_`. Each connection gives an edge in each direction.
struct Topology::Graph {
  using Edges = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Hop>;
  using Edge = Edges::edge_descriptor;

  // Where a search starts, and which hops it may take.
  struct Search {
    std::size_t start = 0;
    bool by_nvlink = false;
    double least_width = 0;
    Direction purpose = Direction::h2d;

    auto operator<=>(const Search&) const = default;  // NOLINT(modernize-use-nullptr): clang 14 sees its own 0
  };
  // How a search reached a node.
  struct Arrival {
    std::uint32_t edge = 0;
    std::uint32_t previous = 0;
    std::uint32_t hops = 0;  // 0 if the node is the start, or was not reached
  };
  // A connection's ends and link, looked up once because searches ask for them often.
  struct Traits {
    NodeKind from = NodeKind::numa;
    NodeKind to = NodeKind::gpu;
    const Link* link = nullptr;
    PerDirection<double> width;

    bool is_level() const { return from == NodeKind::nvswitch || (from == to && from != NodeKind::pcie_switch); }
  };

  Hop for_purpose(Hop hop, Direction purpose) const {
    if (traits[hop.connection].is_level()) hop.figures = purpose;
    return hop;
  }

  // The shortest routes that `search` allows, by the node at which they end.
  const std::vector<Arrival>& arrivals(const Search& search) {
    struct IsOpen {
      bool operator()(Edge edge) const {
        const std::size_t source = boost::source(edge, graph->edges);
        if (source != search->start && !lets_data_through(graph->kinds[source])) return false;
        const NodeKind end = graph->kinds[boost::target(edge, graph->edges)];
        if (search->by_nvlink && end != NodeKind::gpu && end != NodeKind::nvswitch) return false;
        const Hop hop = graph->for_purpose(graph->edges[edge], search->purpose);
        return graph->traits[hop.connection].width[hop.figures] >= search->least_width;
      }
      const Graph* graph = nullptr;
      const Search* search = nullptr;
    };
    struct Recorder : boost::default_bfs_visitor {
      void tree_edge(Edge edge, const boost::filtered_graph<const Edges, IsOpen>& graph) const {
        const std::size_t source = boost::source(edge, graph);
        (*found)[boost::target(edge, graph)] = {
            static_cast<std::uint32_t>(boost::get(boost::edge_index, graph.m_g, edge)),
            static_cast<std::uint32_t>(source), static_cast<std::uint32_t>((*found)[source].hops + 1)};
      }
      std::vector<Arrival>* found = nullptr;
    };
    const std::lock_guard lock(searching);
    if (const auto known = searches.find(search); known != searches.end()) return known->second;
    std::vector<Arrival> found(kinds.size());
    std::vector<boost::default_color_type> colours(kinds.size());
    boost::queue<std::size_t> queue;
    boost::breadth_first_visit(boost::make_filtered_graph(std::as_const(edges), IsOpen{this, &search}), search.start,
                               queue, Recorder{{}, &found}, colours.data());
    return searches.emplace(search, std::move(found)).first->second;
  }

  Edges edges;
  std::vector<Hop> hops;                                           // by edge
  std::unordered_map<std::string, std::size_t> positions;          // by name
  std::vector<NodeKind> kinds;                                     // by node
  std::vector<Traits> traits;                                      // by connection
  std::vector<double> widths;                                      // the distinct ones, sorted
  std::map<std::pair<std::size_t, std::size_t>, Hop> peer_limits;  // by their ends; routes do not use them
  // One search serves the routes from its start to every other node.
  std::map<Search, std::vector<Arrival>> searches;
  std::mutex searching;
};

Topology::Topology(const System& system, std::size_t default_gpus)
    : system_(system), graph_(std::make_unique<Graph>()) {
  if (const std::optional<TopologyFault> fault = find_bad_connection(system)) {
    throw InputError(fmt::format("{}: {}", system.name, fault->cause_and_remedy));
  }
  std::ranges::transform(system.topology, std::back_inserter(connections_), turned_to_gpu);
  for (std::size_t gpu = 0; system.topology.empty() && gpu < default_gpus; ++gpu) {
    connections_.push_back({std::string(host_link_key), "numa0", gpu_name(gpu)});
  }

  std::unordered_map<std::string, std::size_t>& positions = graph_->positions;
  for (const Connection& connection : connections_) positions.insert({{connection.from, 0}, {connection.to, 0}});
  for (const auto& [node, position] : positions) nodes_.push_back(node);
  std::ranges::sort(nodes_, is_listed_before);
  for (const std::string& node : nodes_) {
    positions[node] = graph_->kinds.size();
    graph_->kinds.push_back(node_kind(node));
  }
  std::vector<std::pair<std::size_t, std::size_t>> ends;
  std::vector<Hop> hops;
  std::set<double> widths;
  for (std::size_t at = 0; at < connections_.size(); ++at) {
    const std::size_t from = positions[connections_[at].from];
    const std::size_t to = positions[connections_[at].to];
    graph_->traits.push_back({graph_->kinds[from], graph_->kinds[to], find_link(system, connections_[at].link)});
    for (const Direction figures : directions) {
      widths.insert(graph_->traits.back().width[figures] = width({at, true, figures}).bytes_per_second);
    }
    if (is_peer_limit(connections_[at])) {
      graph_->peer_limits[{from, to}] = {at, true};
      graph_->peer_limits[{to, from}] = {at, false};
      continue;
    }
    ends.insert(ends.end(), {{from, to}, {to, from}});
    hops.insert(hops.end(), {{at, true, Direction::h2d}, {at, false, Direction::d2h}});
  }
  // This constructor keeps the order of each node's edges, which decides between equally good routes.
  graph_->edges =
      Graph::Edges(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), hops.begin(), nodes_.size());
  for (const Graph::Edge edge : boost::make_iterator_range(boost::edges(graph_->edges))) {
    graph_->hops.push_back(graph_->edges[edge]);
  }
  graph_->widths.assign(widths.begin(), widths.end());
}

Topology::Topology(Topology&&) noexcept = default;
Topology::~Topology() = default;

const Link& Topology::link_of(std::size_t connection) const { return *graph_->traits[connection].link; }

bool Topology::is_level(std::size_t connection) const { return graph_->traits[connection].is_level(); }

Bandwidth Topology::width(const Hop& hop) const {
  const Bandwidth lane = link_of(hop.connection).pinned[hop.figures].bandwidth.value;
  return {lane.bytes_per_second * connections_[hop.connection].lanes};
}

const std::string& Topology::end_of(const Hop& hop) const {
  return hop.forward ? connections_[hop.connection].to : connections_[hop.connection].from;
}

std::vector<std::string> Topology::nodes(NodeKind kind) const {
  std::vector<std::string> found;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (graph_->kinds[node] == kind) found.push_back(nodes_[node]);
  }
  return found;
}

std::size_t Topology::position_of(const std::string& node) const {
  const auto found = graph_->positions.find(node);
  if (found == graph_->positions.end()) {
    throw InputError(
        fmt::format("{} has no {}; its nodes are {}", system_.name, quote(node), fmt::join(to_ranges(nodes_), ", ")));
  }
  return found->second;
}

std::optional<std::string> Topology::nearest(NodeKind kind, const std::string& node) const {
  std::vector<std::string> best = all_nearest(kind, node);
  return best.empty() ? std::nullopt : std::optional(std::move(best.front()));
}

std::vector<std::string> Topology::all_nearest(NodeKind kind, const std::string& node) const {
  const std::size_t start = position_of(node);
  if (graph_->kinds[start] == kind) return {node};
  const std::vector<Graph::Arrival>& arrivals = graph_->arrivals({start});
  std::vector<std::string> best;
  std::size_t fewest = nodes_.size();
  for (std::size_t at = 0; at < nodes_.size(); ++at) {
    const std::size_t hops = arrivals[at].hops;
    if (graph_->kinds[at] != kind || hops == 0 || hops > fewest) continue;
    if (hops < fewest) best.clear();
    fewest = hops;
    best.push_back(nodes_[at]);
  }
  return best;
}

std::string Topology::nearest_memory(const std::string& node) const {
  if (std::optional<std::string> memory = nearest(NodeKind::numa, node)) return std::move(*memory);
  throw InputError(
      fmt::format("{} has no route from {} to host memory; join them in its topology", system_.name, node));
}

std::optional<Hop> Topology::peer_limit(const std::string& from, const std::string& to, Direction purpose) const {
  if (graph_->peer_limits.empty()) return std::nullopt;
  const auto found = graph_->peer_limits.find({position_of(from), position_of(to)});
  if (found == graph_->peer_limits.end()) return std::nullopt;
  return Hop{found->second.connection, found->second.forward, purpose};
}

std::vector<Hop> Topology::route(const std::string& from, const std::string& to, Direction purpose) const {
  const std::size_t start = position_of(from);
  const std::size_t goal = position_of(to);
  if (start == goal) return {};
  const bool by_nvlink = graph_->kinds[start] == NodeKind::gpu && graph_->arrivals({start, true})[goal].hops > 0;
  const auto search = [&](double least_width) -> const std::vector<Graph::Arrival>& {
    return graph_->arrivals({start, by_nvlink, least_width, purpose});
  };

  // The best bottleneck equals the width of some connection. So bisect over those widths for the largest at which the
  // goal can still be reached.
  const std::vector<double>& widths = graph_->widths;
  const auto too_wide = std::ranges::partition_point(widths, [&](double w) { return search(w)[goal].hops > 0; });
  if (too_wide == widths.begin()) {
    throw InputError(fmt::format("{} has no route from {} to {}; join them in its topology", system_.name, from, to));
  }

  const std::vector<Graph::Arrival>& arrivals = search(too_wide[-1]);
  std::vector<Hop> hops(arrivals[goal].hops);
  for (Graph::Arrival arrival = arrivals[goal]; arrival.hops > 0; arrival = arrivals[arrival.previous]) {
    hops[arrival.hops - 1] = graph_->for_purpose(graph_->hops[arrival.edge], purpose);
  }
  return hops;
}

std::optional<TopologyFault> find_fault(const System& system) {
  const std::vector<Connection>& connections = system.topology;
  if (connections.empty()) return std::nullopt;
  if (std::optional<TopologyFault> fault = find_bad_connection(system)) return fault;

  const Topology topology(system);
  const auto fault_at = [&](const std::string& node, const std::string& cause_and_remedy) {
    const auto first =
        std::ranges::find_if(connections, [&](const Connection& c) { return c.from == node || c.to == node; });
    return TopologyFault{static_cast<std::size_t>(first - connections.begin()), cause_and_remedy};
  };
  const std::vector<std::string> gpus = topology.nodes(NodeKind::gpu);
  if (gpus.empty()) return TopologyFault{0, "the topology has no GPU; join gpu0 to the host by host_link"};
  for (std::size_t number = 0; number < gpus.size(); ++number) {
    if (gpus[number] == gpu_name(number)) continue;
    return fault_at(gpus[number], fmt::format("there is a {} but no {}; number the GPUs from 0, without gaps",
                                              gpus[number], gpu_name(number)));
  }
  for (const std::string& node : topology.nodes()) {
    if (lets_data_through(node_kind(node)) || topology.nearest(NodeKind::numa, node)) continue;
    return fault_at(node, fmt::format("{} has no route to host memory; join it to numa0, or to a cpu or switch that "
                                      "leads there",
                                      node));
  }
  if (std::ranges::count(connections, host_link_key, &Connection::link) == 0) {
    return TopologyFault{0, "the topology never uses host_link; join the GPUs to the host by it"};
  }
  return std::nullopt;
}

}  // namespace linkcast::models
