#include "sim/analysis/verdict.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace linkcast::analysis {
namespace {

// The verdict also names a second bottleneck if that has at least this share of the critical path.
constexpr double least_second_share = 1.0 / 3;
constexpr double least_shown_saving = 0.0005;  // format_share() rounds less to 0%
// Hidden exchanges and unexplained waits get a sentence from this share of the run, by which runs on a busy host
// differ.
constexpr double least_remarked_share = 0.1;
// Staging gets one from the share by which runs on a quiet host differ, since a real machine would beat "at most".
constexpr double least_staging_share = 0.01;

double saving_of(Nanoseconds shorter, Nanoseconds length) {
  return shorter < length && length > Nanoseconds(0) ? 1 - Duration(shorter) / length : 0;
}

std::string in_words(Bottleneck bottleneck, const RunVerdict& verdict) {
  if (bottleneck == Bottleneck::link && verdict.exchanges_lead()) return "the links between GPUs";
  return fmt::format("the {}", bottleneck == Bottleneck::gpu ? "GPU" : to_string(bottleneck));
}

std::string detail_of(PathCause cause, const RunVerdict& verdict) {
  switch (cause) {
    case PathCause::staging: return ", which stages pageable memory";
    case PathCause::fault_handling: return ", whose driver handles the kernels' page faults";
    case PathCause::launch:
    case PathCause::sync: return ", which waits on launches and syncs";
    case PathCause::unrecorded: return " or something else that the trace does not show";
    case PathCause::op_gap: return ", mostly in the gaps between tiny kernels";
    case PathCause::backlog: return ", mostly in work that was queued before the trace began";
    case PathCause::host:
      return verdict.slow_allocation.empty() ? "" : ", mostly in " + printable(verdict.slow_allocation);
    default: return "";
  }
}

// Names the bottleneck, as in "the GPU". Adds a second one that is nearly as large, or else the main cause.
std::string name_limit(const RunVerdict& verdict) {
  const TimeByCause& path = verdict.path;
  const Bottleneck limit = verdict.bound_by;
  const auto share = [&](Bottleneck part) { return Duration(path.of(part)) / std::max(path.total(), Nanoseconds(1)); };
  for (const Bottleneck other : bottlenecks) {
    if (other == limit || share(other) < least_second_share) continue;
    return fmt::format("{} ({} of the critical path) and {} ({})", in_words(limit, verdict), format_share(share(limit)),
                       in_words(other, verdict), format_share(share(other)));
  }
  const std::vector<PathCause> causes = path.ranked();
  const auto longest = std::ranges::find(causes, limit, [](PathCause cause) { return info_of(cause).counts_for; });
  return in_words(limit, verdict) + (longest == causes.end() ? "" : detail_of(*longest, verdict));
}

std::string would_save(double saving, std::optional<double> possible) {
  if (possible) {
    return fmt::format("would probably save {}, but the trace cannot rule out {}", format_share(saving),
                       format_share(*possible));
  }
  return saving < least_shown_saving ? "would save nothing" : "would save at most " + format_share(saving);
}

std::string next_limit(const RunVerdict& verdict) {
  return verdict.then_bound_by == Bottleneck::link ? "its latency" : in_words(verdict.then_bound_by, verdict);
}

// For a job whose GPUs exchange data.
std::string sentence_on_all_links(const RunVerdict& verdict) {
  const bool is_link = verdict.bound_by == Bottleneck::link;
  const std::string limit = !is_link                    ? name_limit(verdict)
                            : !verdict.exchanges_lead() ? "the host link"
                            : verdict.lacks_ranks ? "the links between GPUs, or by waits for ranks without a trace"
                                                  : "the links between GPUs";
  std::string text = fmt::format("Bound by {}: faster links {}{}.", limit, would_save(verdict.link_saving(), {}),
                                 is_link ? fmt::format(", and then {} is the limit", next_limit(verdict)) : "");
  if (verdict.link_saving() >= least_shown_saving || verdict.possible_saving)
    text +=
        fmt::format(" A faster host link alone {}.", would_save(verdict.host_link_saving(), verdict.possible_saving));
  if (verdict.exchange_share - verdict.link_saving() >= least_remarked_share) {
    text += fmt::format(" The GPUs exchange data for {} of the time, beside other work, so slower links may cost more.",
                        format_share(verdict.exchange_share));
  }
  return text;
}

std::string sentence_on_host_link(const RunVerdict& verdict) {
  const std::string ceiling = would_save(verdict.link_saving(), verdict.possible_saving);
  if (verdict.bound_by != Bottleneck::link)
    return fmt::format("Bound by {}: a faster link {}.", name_limit(verdict), ceiling);
  const double by_bandwidth =
      saving_of(verdict.with_endless_bandwidth.value_or(verdict.with_endless_link), verdict.length);
  if (by_bandwidth < least_link_saving && verdict.link_saving() >= least_link_saving) {
    return fmt::format("Bound by the link's latency: more bandwidth {}, and less latency {}.",
                       would_save(by_bandwidth, {}), ceiling);
  }
  if (by_bandwidth < least_link_saving) return fmt::format("Bound by the link's latency: more bandwidth {}.", ceiling);
  return fmt::format("Bound by the link: a faster one {}{} {} is the limit.", ceiling,
                     verdict.possible_saving ? ". Then" : ", and then", next_limit(verdict));
}

// Empty unless staging costs time that no faster link saves.
std::string sentence_on_staging(const RunVerdict& verdict) {
  const double pinned = saving_of(verdict.without_staging.value_or(verdict.length), verdict.length);
  const double coherent = saving_of(verdict.without_driver_staging.value_or(verdict.with_endless_link), verdict.length);
  const bool pinning_helps = pinned - verdict.link_saving() >= least_staging_share;
  if (pinning_helps && std::abs(pinned - coherent) < least_staging_share) {
    return fmt::format(
        " Pinned memory and a faster link together, or a link that needs no staging (NVLink-C2C), would save at most "
        "{}.",
        format_share(std::max(pinned, coherent)));
  }
  std::string text;
  if (pinning_helps)
    text = fmt::format(" Pinned memory and a faster link together would save at most {}.", format_share(pinned));
  if (coherent - verdict.link_saving() >= least_staging_share) {
    text += fmt::format(" A link that needs no staging (NVLink-C2C) would save at most {}.", format_share(coherent));
  }
  if (verdict.loader_pins && coherent - pinned >= least_staging_share) {
    const bool slows = verdict.without_staging > (1 + least_link_saving) * Duration(verdict.length);
    text += fmt::format(" pin_memory=True {}, because one thread must pin every batch.", slows ? "would slow the run"
                                                                                         : pinning_helps
                                                                                             ? "saves less"
                                                                                             : "saves next to nothing");
  }
  const bool names_library = pinning_helps && verdict.library_stages;
  return text + (names_library ? " A library copies uploads to its own pinned buffer, on any link." : "");
}

}  // namespace

double RunVerdict::link_saving() const { return saving_of(with_endless_link, length); }

double RunVerdict::host_link_saving() const {
  return saving_of(with_endless_host_link.value_or(with_endless_link), length);
}

bool RunVerdict::exchanges_lead() const {
  return with_endless_host_link && path[PathCause::peer] > path.of(Bottleneck::link) / 2;
}

std::string RunVerdict::sentence() const {
  if (!has_host_link && !with_endless_host_link) {
    return fmt::format("Bound by {}. This GPU shares the host's memory, and has no host link to speed up.",
                       bound_by == Bottleneck::link ? "copies within memory" : name_limit(*this));
  }
  std::string text = with_endless_host_link ? sentence_on_all_links(*this) : sentence_on_host_link(*this);
  text += sentence_on_staging(*this);
  const double unseen = Duration(path[PathCause::unrecorded]) / std::max(path.total(), Nanoseconds(1));
  if (unseen >= least_remarked_share) {
    text += fmt::format(" For another {} the trace does not show what the GPU waits for, which may be a link.",
                        format_share(unseen));
  }
  if (hides_reads && bound_by == Bottleneck::gpu && !possible_saving)
    text += " If kernels read host memory directly, the link may matter more; this trace cannot tell.";
  return text;
}

}  // namespace linkcast::analysis
