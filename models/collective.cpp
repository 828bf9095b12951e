#include "models/collective.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace linkcast::models {
namespace {

using namespace std::chrono_literals;

using Family = RegimeFamily;

// The default regimes. The times are the constants of NCCL's own cost model, in src/graph/tuning.cc. On the network
// they exclude the 4 us of an InfiniBand message, which is in the link's latency. The efficiencies of ll and ll128 come
// from the same file, and `channel` is half of its limit on a channel of LL128, since a channel both sends and
// receives. The 85% is the bus bandwidth of eight A100s divided by their copy rate. `drain`, `overlap` and `fill` are
// the middle of their ranges.
constexpr Bandwidth usual_channel{36.7e9 / 2};
constexpr std::array<RegimeKind, regime_count> known_regimes{{
    {"nvlink", "ll", Family::ring, {6.6us, 0.6us, 0.35, 0.5}},
    {"nvlink", "ll128", Family::ring, {14us, 1.9us, 0.92 * 0.85, 0.5}},
    {"nvlink", "simple", Family::ring, {8.4us, 3.4us, 0.85, 0.5}},
    {"nvlink", "in_switch", Family::in_switch, {25us, 0.4us, 0.85 * 0.85, 0}},
    {"nvlink", "direct_ll", Family::direct, {6.6us, 0.4us, 0.1, 0.5}},
    {"nvlink", "direct_simple", Family::direct, {8.4us + 3.4us, 0.4us, 0.85, 0.5}},
    {"pcie", "ll", Family::ring, {6.6us, 1us, 0.25, 0.5}},
    {"pcie", "simple", Family::ring, {8.4us, 5.7us, 0.85, 0.5}},
    {"pcie", "direct_ll", Family::direct, {6.6us, 0.4us, 0.25, 0.5}},
    {"pcie", "direct_simple", Family::direct, {8.4us + 5.7us, 0.4us, 0.85, 0.5}},
    {"network", "ll", Family::ring, {.step = 1us, .efficiency = 0.1, .overlap = 0.5, .message = 1us}},
    {"network", "ll128", Family::ring, {.step = 1us, .efficiency = 0.92, .overlap = 0.5, .message = 1us}},
    {"network", "simple", Family::ring, {.step = 10us, .overlap = 0.5, .message = 3us}},
    {"network", "in_switch", Family::in_switch, {.step = 10us, .fill = 0.5}},
    {"network",
     "direct_ll",
     Family::direct,
     {.step = 1us, .efficiency = 0.1, .overlap = 0.5, .message = 1us, .channel = usual_channel}},
    {"network",
     "direct_simple",
     Family::direct,
     {.step = 10us, .overlap = 0.5, .message = 3us, .channel = usual_channel}},
    {"network", "tree_ll", Family::tree, {.step = 1us, .efficiency = 0.1, .fill = 0.5}},
    {"network", "tree_ll128", Family::tree, {.step = 4.5us, .efficiency = 0.92, .fill = 0.5}},
    {"network", "tree_simple", Family::tree, {.step = 10us, .fill = 0.5}},
}};
static_assert(known_regimes[in_switch_regime].name == "in_switch");
constexpr std::string_view tree_prefix = "tree_";
constexpr double tree_efficiency = 0.92;  // relative to a ring, in NCCL's cost model

// The longest that a step of a pipeline waits for its first chunk. NCCL's chunks grow with the size up to 512 KiB, an
// eighth of NCCL_BUFFSIZE, and one of several busy channels moves about 10 GB/s.
constexpr Duration longest_chunk_time = 50us;

// A job on more nodes than this crosses further tiers of switches. An InfiniBand leaf switch has 32 ports for cards.
constexpr double nodes_on_a_switch = 32;

// NCCL gives a peer on another node two channels, and one if the group has over twice as many ranks as its 32 channels
// (ncclTopoGetNchannels in src/graph/paths.cc).
constexpr std::size_t most_ranks_with_two_channels = 64;

// The share of its rate that a channel keeps when it both sends and receives, and so splits its warps. Between two
// H100s a send reaches 35.9 GB/s (github.com/microsoft/vidur@7d47513), and sendrecv_perf 24.9 GB/s
// (github.com/xxrjun/nccl-tests-cluster@455de4f8de).
constexpr double two_way_channel_share = 0.7;

constexpr std::optional<std::size_t> find_regime(std::string_view medium, std::string_view name) {
  for (std::size_t kind = 0; kind < regime_count; ++kind) {
    if (known_regimes[kind].medium == medium && known_regimes[kind].name == name) return kind;
  }
  return std::nullopt;
}

// A protocol, and the index of its regime on each medium that supports it.
struct ProtocolRegimes {
  constexpr ProtocolRegimes(Protocol of, std::string_view name, std::string_view network_name = {})
      : protocol(of),
        nvlink(find_regime("nvlink", name)),
        pcie(find_regime("pcie", name)),
        network(find_regime("network", network_name.empty() ? name : network_name)) {}

  Protocol protocol;
  std::optional<std::size_t> nvlink;
  std::optional<std::size_t> pcie;
  std::optional<std::size_t> network;
};
constexpr ProtocolRegimes ring_protocols[] = {
    {Protocol::ll, "ll"}, {Protocol::ll128, "ll128"}, {Protocol::simple, "simple"}};
constexpr ProtocolRegimes tree_protocols[] = {{Protocol::ll, "ll", "tree_ll"},
                                              {Protocol::ll128, "ll128", "tree_ll128"},
                                              {Protocol::simple, "simple", "tree_simple"}};
constexpr ProtocolRegimes direct_protocols[] = {{Protocol::ll, "direct_ll"}, {Protocol::simple, "direct_simple"}};
constexpr ProtocolRegimes switch_protocols[] = {{Protocol::simple, "in_switch"}};

// The steps and the traffic of an algorithm, which do not depend on the protocol.
struct Schedule {
  Pattern pattern = Pattern::ring;
  double steps = 0;  // within nodes
  double network_steps = 0;
  double share = 1;          // the pattern's bytes, as a multiple of the collective's size
  double last_part = 0;      // the share of those bytes that a rank stores last
  bool is_pipeline = false;  // the data passes through the steps in chunks, one behind the other
  double messages = 0;       // that a rank sends over the network, one after the other
  double channel_share = 0;  // the bytes of one channel to a peer on another node, as a multiple of the size
};

Schedule ring_schedule(const GroupShape& group, CollectiveOperation operation) {
  const auto ranks = static_cast<double>(group.ranks);
  const auto nodes = static_cast<double>(group.nodes);
  if (operation == CollectiveOperation::broadcast || operation == CollectiveOperation::reduce) {
    return {.steps = ranks - nodes, .network_steps = nodes - 1, .is_pipeline = true};
  }
  const double passes = operation == CollectiveOperation::all_reduce ? 2 : 1;
  const double steps = passes * (ranks - 1);
  // The last rank of a node sends over the network in every step.
  return {.steps = passes * (ranks - nodes),
          .network_steps = passes * (nodes - 1),
          .share = steps / ranks,
          .last_part = 1 / steps,
          .messages = steps};
}

Schedule direct_schedule(const GroupShape& group, CollectiveOperation operation) {
  const auto ranks = static_cast<double>(group.ranks);
  const auto local = static_cast<double>(group.most_on_a_node);
  const double channels = group.ranks <= most_ranks_with_two_channels ? 2 : 1;
  Schedule schedule{.pattern = Pattern::one_pair, .steps = 1, .network_steps = 1, .channel_share = 1 / channels};
  if (operation == CollectiveOperation::send) return schedule;
  schedule.pattern = Pattern::neighbours;
  schedule.channel_share /= two_way_channel_share;
  if (operation == CollectiveOperation::send_recv) return schedule;
  schedule.pattern = Pattern::all_pairs;
  schedule.steps = local - 1;
  schedule.last_part = 1 / (ranks - 1);
  schedule.messages = ranks - local;
  schedule.channel_share /= ranks;
  return schedule;
}

// Up a chain or a switch in each node and a binary tree of the nodes, and down again.
Schedule tree_schedule(const GroupShape& group, Pattern pattern) {
  const auto others = static_cast<double>(group.most_on_a_node - 1);
  const double levels = std::ceil(std::log2(static_cast<double>(group.nodes)));
  return {.pattern = pattern,
          .steps = pattern == Pattern::tree ? 2 * others : others,
          .network_steps = 2 * levels,
          .is_pipeline = true};
}

// The time of the steps without their data: that of the path through them, or of a card's queue of messages.
Duration time_of_steps(const Regime& within, const Regime& across, const GroupShape& group, const Schedule& schedule) {
  const Duration local = schedule.steps * within.step;
  if (group.nodes == 1) return local;
  const auto nodes = static_cast<double>(group.nodes);
  const double scale = nodes > nodes_on_a_switch ? 1 + across.growth * std::log2(nodes / nodes_on_a_switch) : 1;
  return std::max(local + scale * schedule.network_steps * (across.step + group.network_latency),
                  scale * schedule.messages * across.message);
}

// The time of the steps and the data together. With the best size of chunk, a pipeline takes
// (sqrt(steps) + sqrt(data))^2; `fill` is the share of its middle term.
Duration combine(const Regime& regime, const Schedule& schedule, Duration steps, Duration data) {
  if (!schedule.is_pipeline) return steps + data - regime.overlap * std::min(steps, data);
  const Duration filling{2 * regime.fill * std::sqrt(steps.count() * data.count())};
  return steps + data + std::min(filling, (schedule.steps + schedule.network_steps) * longest_chunk_time);
}

// On one node, `across` is `within`.
CollectiveTime time_by(const Regime& within, const Regime& across, const GroupShape& group, const Schedule& schedule,
                       double size) {
  const auto in = [&](const Regime& regime, Duration pace) {
    return pace * (1 + regime.drain * schedule.last_part) / regime.efficiency;
  };
  const GroupShape::Pace& pace = group.pace(schedule.pattern);
  // When the GPUs are joined by NVLink, the host's links carry only network traffic.
  Duration per_byte =
      std::max({in(within, pace.nvlink), in(group.by_nvlink ? across : within, pace.host), in(across, pace.cards)});
  if (schedule.pattern == Pattern::tree) per_byte /= tree_efficiency;
  const bool has_channel_limit = across.channel.bytes_per_second > 0 && pace.cards > Duration(0);
  const Duration on_channel = has_channel_limit ? across.channel.time_for(schedule.channel_share) : Duration(0);

  const Duration start = within.start + (group.nodes > 1 ? across.start : Duration(0));
  const Duration steps = time_of_steps(within, across, group, schedule);
  const double bytes = size * schedule.share;
  return {.time = start + combine(across, schedule, steps, bytes * std::max(per_byte, on_channel)),
          .latency = start + steps,
          .pattern = schedule.pattern,
          .pattern_bytes = bytes,
          .limited_by_channels = on_channel > per_byte};
}

}  // namespace

std::optional<CollectiveOperation> find_collective(std::string_view name) {
  const auto squeezed = [](std::string_view text) {
    std::string word = to_lower(text);
    std::erase_if(word, [](char letter) { return letter == '_' || letter == '-'; });
    return word;
  };
  for (const CollectiveOperation operation : collective_operations) {
    if (squeezed(to_string(operation)) == squeezed(name)) return operation;
  }
  return squeezed(name) == "send" ? std::optional(CollectiveOperation::send) : std::nullopt;
}

std::string_view to_string(Pattern pattern) {
  constexpr std::array<std::string_view, pattern_count> names{"ring",   "tree",   "in_switch",
                                                              "direct", "direct", "direct"};
  return names[static_cast<std::size_t>(pattern)];
}

std::string_view to_string(Protocol protocol) {
  constexpr std::array<std::string_view, protocols.size()> names{"ll", "ll128", "simple"};
  return names[static_cast<std::size_t>(protocol)];
}

std::string to_string(const Regime& regime) {
  return fmt::format("{} to start, {} a hop, {} of the bandwidth", format_duration(regime.start),
                     format_duration(regime.step), format_share(regime.efficiency));
}

std::vector<std::pair<std::string_view, std::string>> further_terms(const Regime& regime) {
  std::vector<std::pair<std::string_view, std::string>> terms;
  if (regime.overlap > 0) terms.emplace_back("overlap", format_share(regime.overlap));
  if (regime.fill > 0) terms.emplace_back("fill", format_share(regime.fill));
  if (regime.message > Duration(0)) terms.emplace_back("message", format_duration(regime.message));
  if (regime.growth > 0) terms.emplace_back("growth", format_share(regime.growth));
  if (regime.channel.bytes_per_second > 0) terms.emplace_back("channel", format_bandwidth(regime.channel));
  return terms;
}

const std::array<RegimeKind, regime_count>& regime_kinds() { return known_regimes; }

Figure<Regime> regime_of(const System& system, std::size_t kind) {
  auto own = system.collectives.find(known_regimes[kind].key());
  if (own == system.collectives.end() && known_regimes[kind].family == Family::tree) {
    own = system.collectives.find(fmt::format("network.{}", known_regimes[kind].name.substr(tree_prefix.size())));
  }
  if (own != system.collectives.end()) return own->second;
  return {known_regimes[kind].usual, Origin::assumed,
          "Not fitted to this system; after the constants of github.com/NVIDIA/nccl@5067397c, src/graph/tuning.cc",
          usual_regime_spread};
}

bool has_network_regimes(const System& system) {
  return std::ranges::any_of(known_regimes, [&](const RegimeKind& kind) {
    return kind.is_network() && system.collectives.contains(kind.key());
  });
}

void copy_network_regimes(const System& donor, System& system) {
  for (const RegimeKind& kind : known_regimes) {
    if (!kind.is_network()) continue;
    system.collectives.erase(kind.key());
    if (const auto row = donor.collectives.find(kind.key()); row != donor.collectives.end()) {
      system.collectives.insert(*row);
    }
  }
}

Regimes::Regimes(const System& system)
    : switch_reduces(system.collectives.contains(known_regimes[in_switch_regime].key())) {
  for (std::size_t kind = 0; kind < regime_count; ++kind) figures[kind] = regime_of(system, kind).value;
}

CollectiveTime time_collective(const Regimes& node, const Regimes& network, const GroupShape& group,
                               CollectiveOperation operation, std::uint64_t bytes) {
  if (group.ranks < 2) return {};
  CollectiveTime best{.time = Duration::max()};
  const auto consider = [&](const Schedule& schedule, std::span<const ProtocolRegimes> choices) {
    for (const ProtocolRegimes& choice : choices) {
      const std::optional<std::size_t> within = group.by_nvlink ? choice.nvlink : choice.pcie;
      if (!within) continue;
      const Regime& across = group.nodes > 1 ? network.figures[*choice.network] : node.figures[*within];
      const CollectiveTime time = time_by(node.figures[*within], across, group, schedule, static_cast<double>(bytes));
      if (time.time >= best.time) continue;
      best = time;
      best.protocol = choice.protocol;
      best.regime = *within;
      if (group.nodes > 1) best.network_regime = choice.network;
    }
  };

  const bool is_direct = operation == CollectiveOperation::all_to_all || operation == CollectiveOperation::send_recv ||
                         operation == CollectiveOperation::send;
  if (is_direct) {
    consider(direct_schedule(group, operation), direct_protocols);
  } else {
    consider(ring_schedule(group, operation), ring_protocols);
  }
  if (operation != CollectiveOperation::all_reduce) return best;
  // In one node a tree is a chain, with the steps and the traffic of a ring.
  if (group.nodes > 1) consider(tree_schedule(group, Pattern::tree), tree_protocols);
  if (node.switch_reduces && group.on_nvswitch && group.most_on_a_node > 2) {
    consider(tree_schedule(group, Pattern::in_switch), switch_protocols);
  }
  return best;
}

double bus_factor(CollectiveOperation operation, std::size_t ranks) {
  const double others = 1 - 1 / static_cast<double>(ranks);
  switch (operation) {
    case CollectiveOperation::all_reduce: return 2 * others;
    case CollectiveOperation::all_gather:
    case CollectiveOperation::reduce_scatter:
    case CollectiveOperation::all_to_all: return others;
    default: return 1;
  }
}

}  // namespace linkcast::models
