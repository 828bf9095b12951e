#pragma once

#include "sim/predict/predictor.hpp"

namespace linkcast::sweep {

// A kind of link of the machine that a what-if gives.
struct MachineLink {
  enum class Role : std::uint8_t { host, nvlink, network, other };
  static constexpr std::array<std::string_view, 4> role_names{"host", "nvlink", "network", "other"};  // in JSON

  std::string key{models::host_link_key};  // as --link takes it
  Role role = Role::host;
  int lanes = 1;  // of NVLink, how many a GPU has; of the network, how many cards a node has

  std::string_view role_name() const { return role_names.at(static_cast<std::size_t>(role)); }
  std::string name() const;  // as in "the network"
  // "GPU" or "node": what has all those lanes.
  std::string_view owner() const { return role == Role::network ? "node" : "GPU"; }
  Bandwidth total(Bandwidth of_one_lane) const { return {lanes * of_one_lane.bytes_per_second}; }
};

// Nothing if the machine has no link of that key.
std::optional<MachineLink> describe_link(const models::System& machine, std::string_view key);

// Whether the what-if scales no link, so that `link` can be set to any without changing the run.
bool keeps_its_links(const what_if::WhatIf& what_if);

// The NVLink and the network that the job uses under the what-if, in that order.
std::vector<MachineLink> links_between_gpus(const predict::Predictor& predictor, const what_if::WhatIf& what_if);

}  // namespace linkcast::sweep
