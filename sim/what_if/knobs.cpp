#include "sim/what_if/knobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "models/base/words.hpp"
#include "models/topology.hpp"
#include "models/yaml/catalog.hpp"
#include "models/yaml/gpu_catalog.hpp"
#include "traces/trace.hpp"

namespace linkcast::what_if {
namespace {

using Value = Knob::Value;
using Typed = std::string_view;

double factor_within(Typed text, double least, double most, std::string_view range) {
  const double factor = parse_factor(text);
  if (factor < least || factor > most) {
    throw ValueError(fmt::format("{} is out of range; give {}", quote(text), range));
  }
  return factor;
}

double scale_from(Typed text) { return factor_within(text, 1e-3, 1e3, "0.001 to 1000"); }

double capacity_from(Typed text) { return factor_within(text, 1, 4096, "1 to 4096"); }

double share_from(Typed text) {
  const double share = parse_share(text);
  if (share <= 1) return share;
  throw ValueError(fmt::format("{} is out of range; give 0% to 100%", quote(text)));
}

Duration latency_from(Typed text) {
  const Duration latency = parse_duration(text);
  if (latency <= std::chrono::seconds(1)) return latency;
  throw ValueError(fmt::format("{} is out of range; give at most 1 s", quote(text)));
}

std::uint64_t gradient_size_from(Typed text) {
  const std::uint64_t bytes = parse_bytes(text);
  // A bare number below this was most likely meant in MiB, as DDP's bucket_cap_mb is.
  constexpr std::uint64_t least = 4096;
  constexpr std::uint64_t most = std::uint64_t{1} << 44;
  if (bytes >= least && bytes <= most) return bytes;
  throw ValueError(fmt::format("{} is out of range; give 4 KiB to 16 TiB, with a unit as in 25MiB", quote(text)));
}

std::string home_from(Typed text) {
  std::string name = to_lower(text);
  if (models::is_home(models::node_kind(name))) return name;
  throw ValueError(fmt::format("{} holds no host data; name a numa, cxl, drive or remote node", quote(text)));
}

// Parses a list of GPUs. Colons work as well as commas, because a sweep uses commas between its values.
std::vector<std::uint32_t> gpus_from(Typed text) {
  std::vector<std::uint32_t> gpus;
  std::set<std::uint32_t> seen;
  for (std::size_t start = 0, end = 0; end != Typed::npos; start = end + 1) {
    end = text.find_first_of(",:", start);
    start = std::min(text.find_first_not_of(' ', start), text.size());
    if (!seen.insert(gpus.emplace_back(parse_count(text.substr(start, end - start), 0, traces::largest_job - 1)))
             .second) {
      throw ValueError(fmt::format("{} has GPU {} twice; give each rank its own", quote(text), gpus.back()));
    }
  }
  return gpus;
}

const models::Gpu* gpu_from(Typed text) {
  if (const models::Gpu* gpu = yaml::find_gpu(text)) return gpu;
  throw ValueError(fmt::format(
      "{} is no known GPU; give a name such as v100, a100, a100-40gb, l40s, rtx4090, h100, h100-pcie, h200 or b200",
      quote(text)));
}

int nvlink_from(Typed text) {
  if (to_lower(text) == "off" || to_lower(text) == "false") return 0;
  if (text.size() == 1 && text[0] - '0' >= oldest_nvlink && text[0] - '0' <= newest_nvlink) return text[0] - '0';
  throw ValueError(
      fmt::format("{} is no generation of NVLink; give {} to {}, or off", quote(text), oldest_nvlink, newest_nvlink));
}

template <class T>
Value unless(const T& value, const T& unchanged) {
  return value == unchanged ? Value() : value;
}

template <class T>
Value if_given(const std::optional<T>& value) {
  if (!value) return {};
  if constexpr (std::is_enum_v<T>) {
    return std::string(to_string(*value));
  } else {
    return *value;
  }
}

Value percent_if_given(const std::optional<double>& share) {
  return share ? fmt::format("{:g}%", 100 * *share) : Value();
}

Value size_if_given(const std::optional<std::uint64_t>& bytes) { return bytes ? format_bytes(*bytes) : Value(); }

const Knob all_knobs[] = {
    {"to", "SYSTEM",
     "Use the links of another machine: a name from linkcast systems, or a YAML file. Repeat it for several. The GPU "
     "stays as recorded. So does the host, unless the target is your own calibration or needs no staging.",
     "{}", [](WhatIf& w, Typed text) { w.to = yaml::load_system(std::string(text)); },
     [](const WhatIf& w) { return w.to ? w.to->name : Value(); }},
    {"link", "NAME",
     "Scale or delay this link in place of the host link. It needs a topology. Takes uplink, nvlink, network and the "
     "like.",
     "link {}", [](WhatIf& w, Typed text) { w.link = to_lower(text); },
     [](const WhatIf& w) { return unless(w.link, std::string(models::host_link_key)); }},
    {"bandwidth_scale", "X",
     "Multiply the link's bandwidth, and keep its latency. It applies after --to. Takes 0.001 to 1e9.", "bandwidth x{}",
     [](WhatIf& w, Typed text) { w.bandwidth_scale = factor_within(text, 1e-3, 1e9, "0.001 to 1e9"); },
     [](const WhatIf& w) { return unless(w.bandwidth_scale, 1.0); }},
    {"latency_scale", "X", "Multiply the link's latency. Takes 0.001 to 1000.", "latency x{}",
     [](WhatIf& w, Typed text) { w.latency_scale = scale_from(text); },
     [](const WhatIf& w) { return unless(w.latency_scale, 1.0); }},
    {"extra_latency", "TIME",
     "Add this time to each copy, page fault or dependent read that crosses the link. Takes up to 1 s.", "latency +{}",
     [](WhatIf& w, Typed text) { w.extra_latency = latency_from(text); },
     [](const WhatIf& w) { return w.extra_latency > Duration(0) ? format_duration(w.extra_latency) : Value(); }},
    {"data_on", "NODE",
     "Keep the host data somewhere other than the GPU's nearest memory. It needs a topology. Takes numa1, cxl0, "
     "drive0, remote0 and the like.",
     "data on {}", [](WhatIf& w, Typed text) { w.data_on = home_from(text); },
     [](const WhatIf& w) { return unless(w.data_on, {}); }},
    {"method", "METHOD",
     "Move host data by another method, for which the system must have figures. Takes pageable, staged, "
     "pin_on_the_fly, pinned, prefetch, migration, zero_copy or coherent.",
     "by {}", [](WhatIf& w, Typed text) { w.method = parse_choice<models::methods>(text); },
     [](const WhatIf& w) { return if_given(w.method); }},
    {"pinned", "",
     "Make pageable host buffers pinned. A DataLoader with workers gets pin_memory=True, whose thread's time is "
     "counted; "
     "the time to pin other buffers is not. --method overrides it.",
     "pinned", [](WhatIf& w, Typed text) { w.pinned = parse_switch(text); },
     [](const WhatIf& w) { return unless(w.pinned, false); }},
    {"direction", "h2d|d2h",
     "Apply changes of the link, --data-on, --method and --pinned to uploads (h2d) or downloads (d2h) only.", "{} only",
     [](WhatIf& w, Typed text) { w.direction = parse_choice<models::directions>(text); },
     [](const WhatIf& w) { return if_given(w.direction); }},
    {"gpudirect", "on|off",
     "Whether data on a drive or a remote node reaches the GPU without passing through host memory.", "GPUDirect {}",
     [](WhatIf& w, Typed text) { w.gpudirect = parse_switch(text); },
     [](const WhatIf& w) { return if_given(w.gpudirect); }},
    {"peer_access", "on|off",
     "Whether copies between GPUs are direct, or pass through host memory. It needs a topology.", "peer access {}",
     [](WhatIf& w, Typed text) { w.peer_access = parse_switch(text); },
     [](const WhatIf& w) { return if_given(w.peer_access); }},
    {"copy_engines", "N",
     "Give each GPU this many engines for host copies. With one, uploads and downloads take turns. Takes 1 to 16.",
     "copy engines {}", [](WhatIf& w, Typed text) { w.copy_engines = parse_count(text, 1, 16); },
     [](const WhatIf& w) { return if_given(w.copy_engines); }},
    {"copy_repeats", "K",
     "Issue each large copy K times, which is how validate slows a real link. Use it to score a stored capture. Takes "
     "1 to 16.",
     "copies issued {} times", [](WhatIf& w, Typed text) { w.copy_repeats = parse_count(text, 1, 16); },
     [](const WhatIf& w) { return w.copy_repeats ? Value(static_cast<int>(*w.copy_repeats)) : Value(); }},
    {"gpu", "NAME", "Run the kernels on another GPU, such as a100, rtx4090, h100 or b200.", "kernels on {}",
     [](WhatIf& w, Typed text) { w.gpu = gpu_from(text); },
     [](const WhatIf& w) { return w.gpu != nullptr ? w.gpu->name : Value(); }},
    {"kernel_speed", "X",
     "Make kernels compute this many times as fast. Copies, memsets and collectives keep their time. Takes 0.001 to "
     "1000.",
     "kernel speed x{}", [](WhatIf& w, Typed text) { w.kernel_speed = scale_from(text); },
     [](const WhatIf& w) { return unless(w.kernel_speed, 1.0); }},
    {"replicas", "N",
     "Run this many independent copies of the job at once, on GPUs that share the machine's links. It needs a "
     "topology. Takes 1 to 128.",
     "{} replicas", [](WhatIf& w, Typed text) { w.replicas = parse_count(text, 1, 128); },
     [](const WhatIf& w) { return unless(w.replicas, 1); }},
    {"nvlink", "2|3|4|5|off", "Join the GPUs by this generation of NVLink, as in its DGX, or with off by PCIe only.",
     "NVLink {}", [](WhatIf& w, Typed text) { w.ranks.nvlink = nvlink_from(text); },
     [](const WhatIf& w) { return w.ranks.nvlink == 0 ? Value(false) : if_given(w.ranks.nvlink); }},
    {"ranks", "N",
     "Scale the job to this many data-parallel ranks. Training that was recorded on one GPU gains DDP's all-reduce of "
     "the gradients. Takes up to 131,072.",
     "{} ranks", [](WhatIf& w, Typed text) { w.ranks.ranks = parse_count(text, 1, traces::largest_job); },
     [](const WhatIf& w) { return if_given(w.ranks.ranks); }},
    {"gradient_bytes", "SIZE",
     "The size of the gradients that --ranks all-reduces, where the trace does not show it. Takes 4 KiB to 16 TiB.",
     "{} of gradients", [](WhatIf& w, Typed text) { w.ranks.gradient_bytes = gradient_size_from(text); },
     [](const WhatIf& w) { return size_if_given(w.ranks.gradient_bytes); }},
    {"bucket_size", "SIZE",
     "All-reduce the gradients in buckets of this size; by default DDP's 25 MiB. Takes 4 KiB to 16 TiB.",
     "buckets of {}", [](WhatIf& w, Typed text) { w.ranks.bucket_bytes = gradient_size_from(text); },
     [](const WhatIf& w) { return size_if_given(w.ranks.bucket_bytes); }},
    {"no_sync", "on|off", "Whether only a step's last backward pass all-reduces the gradients, as under DDP's no_sync.",
     "no_sync {}", [](WhatIf& w, Typed text) { w.ranks.no_sync = parse_switch(text); },
     [](const WhatIf& w) { return if_given(w.ranks.no_sync); }},
    {"nodes", "N", "Spread the ranks evenly over this many machines.", "nodes {}",
     [](WhatIf& w, Typed text) { w.ranks.nodes = parse_count(text, 1, traces::largest_job); },
     [](const WhatIf& w) { return if_given(w.ranks.nodes); }},
    {"gpu_map", "LIST",
     "The GPUs that the ranks take in turn. With eight to a node, 0,2,4,6 uses half of each node. In a sweep, write "
     "0:2:4:6.",
     "on GPUs {}", [](WhatIf& w, Typed text) { w.ranks.gpus = gpus_from(text); },
     [](const WhatIf& w) { return unless(fmt::format("{}", fmt::join(w.ranks.gpus, ",")), {}); }},
    {"gpudirect_rdma", "on|off", "Whether data between nodes reaches the GPUs without passing through host memory.",
     "GPUDirect RDMA {}", [](WhatIf& w, Typed text) { w.ranks.gpudirect_rdma = parse_switch(text); },
     [](const WhatIf& w) { return if_given(w.ranks.gpudirect_rdma); }},
    {"rank_delay", "TIME",
     "Make one rank arrive this much later at each of its collectives, as a straggler would. Takes up to 1 s.",
     "a rank late by {}", [](WhatIf& w, Typed text) { w.ranks.delay = latency_from(text); },
     [](const WhatIf& w) { return w.ranks.delay > Duration(0) ? format_duration(w.ranks.delay) : Value(); }},
    {"delayed_rank", "N", "The rank that --rank-delay delays; by default the first that was recorded.", "rank {}",
     [](WhatIf& w, Typed text) { w.ranks.delayed_rank = parse_count(text, 0, traces::largest_job - 1); },
     [](const WhatIf& w) { return if_given(w.ranks.delayed_rank); }},
    {"data_scale", "X",
     "Stream this many times as much data, in chunks of the recorded size. It gives a time but no timeline. Takes 1 to "
     "1e6.",
     "data x{}", [](WhatIf& w, Typed text) { w.data.scale = factor_within(text, 1, 1e6, "1 to 1e6"); },
     [](const WhatIf& w) { return unless(w.data.scale, 1.0); }},
    {"gpu_cache", "PERCENT",
     "Keep this share of the streamed data on the GPU, so that it needs no upload. The GPU's memory limits it.",
     "{} cached on the GPU", [](WhatIf& w, Typed text) { w.data.gpu_cache = share_from(text); },
     [](const WhatIf& w) { return percent_if_given(w.data.gpu_cache); }},
    {"data_range", "NAME",
     "Apply --data-scale and --gpu-cache only to chunks launched in ranges of this name, such as a join's probe.",
     "in {}", [](WhatIf& w, Typed text) { w.data.range = text; },
     [](const WhatIf& w) { return unless(w.data.range, {}); }},
    {"loader_workers", "N",
     "Give the data loader this many workers. With 0, the program makes each batch when it needs it. Takes 0 to 256.",
     "loader workers {}", [](WhatIf& w, Typed text) { w.loader.workers = parse_count(text, 0, 256); },
     [](const WhatIf& w) { return if_given(w.loader.workers); }},
    {"loader_prefetch", "N", "Let each worker prepare this many batches ahead, as prefetch_factor does. Takes 1 to 64.",
     "prefetch {}", [](WhatIf& w, Typed text) { w.loader.prefetch = parse_count(text, 1, 64); },
     [](const WhatIf& w) { return if_given(w.loader.prefetch); }},
    {"loader_pinning", "", "Pin each batch on a thread of the loader, as pin_memory=True does. It implies --pinned.",
     "a pinning thread",
     [](WhatIf& w, Typed text) {
       w.loader.pinning = parse_switch(text);
       w.pinned = w.pinned || w.loader.pinning;
     },
     [](const WhatIf& w) { return unless(w.loader.pinning, false); }},
    {"storage_speed", "X", "Make the loader's storage this many times as fast. Takes 0.001 to 1000.",
     "storage speed x{}", [](WhatIf& w, Typed text) { w.loader.storage_speed = scale_from(text); },
     [](const WhatIf& w) { return if_given(w.loader.storage_speed); }},
    {"preparation_speed", "X", "Make the loader decode and augment this many times as fast. Takes 0.001 to 1000.",
     "preparation speed x{}", [](WhatIf& w, Typed text) { w.loader.preparation_speed = scale_from(text); },
     [](const WhatIf& w) { return if_given(w.loader.preparation_speed); }},
    {"cache_share", "PERCENT",
     "Cache this share of the data set in each node's memory. It needs --recorded-cache-share.", "{} cached",
     [](WhatIf& w, Typed text) { w.loader.cache_share = share_from(text); },
     [](const WhatIf& w) { return percent_if_given(w.loader.cache_share); }},
    {"cache_policy", "lru|never-evict", "How that cache evicts: like the page cache (lru, the default), or never.",
     "{} cache", [](WhatIf& w, Typed text) { w.loader.cache_policy = parse_choice<models::cache_policies>(text); },
     [](const WhatIf& w) { return if_given(w.loader.cache_policy); }},
    {"cache_nodes", "N",
     "Spread a cache that never evicts over this many nodes, each with its own share. Takes 1 to 1024.",
     "cache nodes {}", [](WhatIf& w, Typed text) { w.loader.cache_nodes = parse_count(text, 1, 1024); },
     [](const WhatIf& w) { return if_given(w.loader.cache_nodes); }},
    {"remote_cache_speed", "X",
     "Reading from another node's cache is this many times as fast as the recorded storage. Takes 0.001 to 1000.",
     "remote cache speed x{}", [](WhatIf& w, Typed text) { w.loader.remote_speed = scale_from(text); },
     [](const WhatIf& w) { return if_given(w.loader.remote_speed); }},
    {"loader_jobs", "N",
     "Let this many such jobs share the host's cores and storage. It needs --loader-cores. Takes 1 to 64.",
     "loader jobs {}", [](WhatIf& w, Typed text) { w.loader.jobs = parse_count(text, 1, 64); },
     [](const WhatIf& w) { return if_given(w.loader.jobs); }},
    {"shared_preparation", "", "Let the jobs of --loader-jobs pool their workers, and prepare each batch once for all.",
     "one preparation", [](WhatIf& w, Typed text) { w.loader.shared_preparation = parse_switch(text); },
     [](const WhatIf& w) { return unless(w.loader.shared_preparation, false); }},
    {"loader_cores", "N",
     "The cores that the workers have, in the recording and in the what-if; by default one each. Takes 1 to 4096.",
     "loader cores {}", [](WhatIf& w, Typed text) { w.loader.cores = capacity_from(text); },
     [](const WhatIf& w) { return if_given(w.loader.cores); }},
    {"storage_streams", "N",
     "How many reads the storage serves at full speed at once; by default any number. Takes 1 to 4096.",
     "storage streams {}", [](WhatIf& w, Typed text) { w.loader.storage_streams = capacity_from(text); },
     [](const WhatIf& w) { return if_given(w.loader.storage_streams); }},
    {"recorded_workers", "N",
     "The loader's workers in the recording, where the trace does not show them. Takes 0 to 256.",
     "recorded workers {}", [](WhatIf& w, Typed text) { w.loader.recorded_workers = parse_count(text, 0, 256); },
     [](const WhatIf& w) { return if_given(w.loader.recorded_workers); }},
    {"recorded_prefetch", "N",
     "The batches that each worker prepared ahead in the recording; by default 2. Takes 1 to 64.",
     "recorded prefetch {}", [](WhatIf& w, Typed text) { w.loader.recorded_prefetch = parse_count(text, 1, 64); },
     [](const WhatIf& w) { return if_given(w.loader.recorded_prefetch); }},
    {"recorded_fetch_share", "PERCENT",
     "The share of the workers' time that went on reading from storage. A capture measures it.",
     "recorded with {} fetching", [](WhatIf& w, Typed text) { w.loader.recorded_fetch_share = share_from(text); },
     [](const WhatIf& w) { return percent_if_given(w.loader.recorded_fetch_share); }},
    {"recorded_cache_share", "PERCENT", "The share of the data set that the page cache held in the recording.",
     "recorded with {} cached", [](WhatIf& w, Typed text) { w.loader.recorded_cache_share = share_from(text); },
     [](const WhatIf& w) { return percent_if_given(w.loader.recorded_cache_share); }},
};

struct InWords {
  std::string operator()(std::monostate /*unchanged*/) const { return {}; }
  std::string operator()(bool on) const { return on ? "on" : "off"; }
  std::string operator()(int count) const { return std::to_string(count); }
  std::string operator()(double factor) const { return fmt::format("{:g}", factor); }
  std::string operator()(const std::string& text) const { return text; }
};

}  // namespace

std::string Knob::option() const {
  std::string name = fmt::format("--{}", key);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::span<const Knob> knobs() { return all_knobs; }

std::string describe_changes(const WhatIf& what_if) {
  std::vector<std::string> phrases;
  for (const Knob& knob : knobs()) {
    if (!knob.is_set(what_if) || (knob.key == "pinned" && what_if.method)) continue;
    phrases.push_back(fmt::format(fmt::runtime(knob.phrase), std::visit(InWords(), knob.get(what_if))));
  }
  return fmt::format("{}", fmt::join(phrases, ", "));
}

std::string describe(const WhatIf& what_if) {
  std::string changes = describe_changes(what_if);
  if (!what_if.name.empty()) return changes.empty() ? what_if.name : what_if.name + ": " + changes;
  if (what_if.to) return changes;
  return changes.empty() ? "the same machine" : "the same machine, " + changes;
}

void check_qualifiers(std::span<const std::string_view> keys, std::span<const std::string_view> given,
                      bool as_options) {
  const auto spelled = [&](std::string_view key) { return as_options ? Knob{.key = key}.option() : std::string(key); };
  const auto is_given = [&](std::string_view key) { return std::ranges::find(given, key) != given.end(); };
  const auto require = [&](std::string_view qualifier, std::initializer_list<std::string_view> any_of) {
    if (std::ranges::count(keys, qualifier) == 0 || std::ranges::any_of(any_of, is_given)) return;
    std::vector<std::string> names(any_of.size());
    std::ranges::transform(any_of, names.begin(), spelled);
    throw ValueError(fmt::format("{} changes nothing by itself; add {}", spelled(qualifier), fmt::join(names, " or ")));
  };
  require("link", {"bandwidth_scale", "latency_scale", "extra_latency"});
  require("direction", {"bandwidth_scale", "latency_scale", "extra_latency", "data_on", "method", "pinned"});
  require("gpudirect", {"data_on"});
  require("delayed_rank", {"rank_delay"});
  for (const auto* detail : {"gradient_bytes", "bucket_size", "no_sync"}) require(detail, {"ranks"});
  require("data_range", {"data_scale", "gpu_cache"});
  require("remote_cache_speed", {"cache_nodes"});
  require("shared_preparation", {"loader_jobs"});
  require("recorded_cache_share", {"cache_share", "cache_policy", "cache_nodes"});
  for (const auto* fact :
       {"loader_cores", "storage_streams", "recorded_workers", "recorded_prefetch", "recorded_fetch_share"}) {
    require(fact, {"loader_workers", "loader_prefetch", "loader_pinning", "storage_speed", "preparation_speed",
                   "cache_share", "cache_policy", "cache_nodes", "loader_jobs", "pinned", "method"});
  }
}

}  // namespace linkcast::what_if
