#include "sim/library/page_machines.hpp"

#include <algorithm>
#include <utility>

#include "models/base/errors.hpp"
#include "models/yaml/catalog.hpp"
#include "models/yaml/gpu_catalog.hpp"
#include "sim/library/systems.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::library {
namespace {

// For a job on one GPU or on independent ones, and for a job whose GPUs exchange data.
const std::vector<std::string> common_links{"pcie4-x16", "pcie5-x16", "gh200"};
const std::vector<std::string> common_servers{"pcie5-8gpu", "dgx-a100", "dgx-h100", "dgx-b200"};

// `base` on each of the systems that can run the job.
std::vector<what_if::WhatIf> on_systems(const predict::Predictor& predictor, what_if::WhatIf base,
                                        const std::vector<std::string>& systems) {
  std::vector<what_if::WhatIf> what_ifs;
  base.name.clear();
  for (const std::string& name : systems) {
    base.to = open_system(name);
    try {
      predictor.time(base);
      what_ifs.push_back(base);
    } catch (const UnanswerableError&) {
      continue;  // as when it has too few GPUs
    }
  }
  return what_ifs;
}

// Whether the recording has pageable copies and every what-if pins them.
bool all_pin_buffers(const predict::Prediction& recording, std::span<const what_if::WhatIf> what_ifs) {
  const auto pins = [](const what_if::WhatIf& what_if) {
    return what_if.method_for(models::Direction::h2d) == models::Method::pinned &&
           what_if.method_for(models::Direction::d2h) == models::Method::pinned;
  };
  return recording.pageable_share.h2d + recording.pageable_share.d2h > 0 && std::ranges::all_of(what_ifs, pins);
}

}  // namespace

void add_default_machines(const Run& run, const predict::Predictor& predictor, std::vector<what_if::WhatIf>& what_ifs) {
  if (what_ifs.size() > 1 || (!what_ifs.empty() && what_ifs.front().to)) return;
  const what_if::WhatIf base = what_ifs.empty() ? what_if::WhatIf() : what_ifs.front();
  std::vector<std::string> priced;
  std::vector<std::string> priced_links;
  for (const models::System& system : yaml::shipped_systems()) {
    // A machine is sold with its own GPU, so --gpu rules out those that have another.
    const bool has_gpu = base.gpu == nullptr || system.gpu.empty() || yaml::find_gpu(system.gpu) == base.gpu;
    if (!has_gpu || run.prices() == nullptr || run.prices()->find(system.name) == nullptr) continue;
    const bool lends_gpu = system.gpu.empty() && predictor.source().gpu != nullptr;
    (lends_gpu ? priced_links : priced).push_back(system.name);
  }
  // Beside machines that pay for their GPUs, a bare link would get the recording's for nothing.
  if (priced.empty()) priced = std::move(priced_links);
  if (std::vector<what_if::WhatIf> on_priced = on_systems(predictor, base, priced); !on_priced.empty()) {
    what_ifs = std::move(on_priced);
    return;
  }
  // The page of a run with pageable copies says to add --pinned to compare links, so that alone gets them too.
  const bool is_pinned_alone = describe(base) == what_if::describe({.pinned = true});
  const bool sets_ranks = base.ranks.size(1) > 1 && base.gpu == nullptr;
  if (!what_ifs.empty() && !is_pinned_alone && !sets_ranks) return;
  const bool exchanges = sets_ranks || predictor.recording().job.reaches_peers();
  std::ranges::move(on_systems(predictor, base, exchanges ? common_servers : common_links),
                    std::back_inserter(what_ifs));
  if (what_ifs.empty()) what_ifs.push_back(base);
}

what_if::WhatIf shared_changes(const predict::Predictor& predictor, std::span<const what_if::WhatIf> what_ifs) {
  what_if::WhatIf shared{.pinned = all_pin_buffers(predictor.common(), what_ifs)};
  const auto take_if_shared = [&](auto part) {
    const auto in_words = [&](const what_if::WhatIf& whole) {
      what_if::WhatIf alone;
      alone.*part = whole.*part;
      return describe(alone);
    };
    if (std::ranges::count(what_ifs, in_words(what_ifs.front()), in_words) == std::ssize(what_ifs))
      shared.*part = what_ifs.front().*part;
  };
  take_if_shared(&what_if::WhatIf::data);
  take_if_shared(&what_if::WhatIf::loader);
  take_if_shared(&what_if::WhatIf::gpu);
  take_if_shared(&what_if::WhatIf::kernel_speed);
  if (shared.pinned || std::ranges::any_of(what_ifs, [](const auto& one) { return one.direction.has_value(); }))
    return shared;
  take_if_shared(&what_if::WhatIf::method);
  try {
    if (shared.method) predictor.time(shared);
  } catch (const UnanswerableError&) {
    shared.method.reset();  // the recording machine has no figures for it
  }
  return shared;
}

}  // namespace linkcast::library
