#include "traces/warnings.hpp"

#include <fmt/core.h>

#include <set>

#include "traces/warning_names.hpp"

namespace linkcast::traces {
namespace {

const std::map<std::string_view, std::string_view>& explanations() {
  using namespace warning;
  static const std::map<std::string_view, std::string_view> texts{
      {cut_short,
       "the end of the trace is missing, so the answer is for the part that is left; a process was killed or left "
       "through _exit, or the disk filled"},
      {dropped_records,
       "the profiler dropped records, so some GPU work counts as idle time; record a shorter part of the run"},
      {migrations_lost,
       "managed pages moved faster than they could be recorded, so the link may matter more than shown"},
      {bad_records, "damaged records were left out, so some work is missing; export or record the trace again"},
      {incomplete_records,
       "some records lack their name, thread, GPU, stream or direction, so their order is a guess; export or record "
       "the trace again"},
      {whole_graphs,
       "each CUDA graph counts as one kernel, so copies inside it are not seen; record with nsys "
       "--cuda-graph-trace=node"},
      {unknown_records, "records from a later linkcast were left out; upgrade to use them"},
      {capture_failed, "a process was not recorded in full; make sure that no other profiler runs in it"},
      {clock_stepped,
       "the system clock was set during the capture, so times across that moment are wrong; capture again"},
      {threads_unwatched,
       "some threads' waits were not recorded, so a faster link's gain may be overstated; run fewer threads, or raise "
       "ulimit -v and -l"},
      {preload_missing,
       "CUDA processes ran without liblinkcast_preload.so, so waits are inferred and staging copies are unknown; a "
       "script that sets LD_PRELOAD must keep its value, as in LD_PRELOAD=yours.so:$LD_PRELOAD"},
      {waits_dropped,
       "threads' waits came too fast to record, so they are inferred and staging copies are unknown; leave linkcast a "
       "free core"},
      {waits_off, "waits are inferred and staging copies are unknown; to record them, capture without --no-waits"},
      {files_apart, "the files are read as one run, but do not overlap in time; give separate runs one at a time"},
      {files_alike, "two files seem to hold the same recording, which then counts twice; give it once"},
      {files_left_out,
       "some files repeat others or hold another profiling cycle, and were left out; to see a cycle, give its files "
       "alone"},
      {mended_text, "events with invalid text or JSON were repaired; their names may differ from the program's"},
      {reused_ids, "several calls share a correlation id; work is tied to the latest one before it"},
      {work_before_launch,
       "some GPU work starts before its launch, and no clock offset explains it; its times are used as recorded"},
      {gpu_clock_corrected, "the GPU's clock disagreed with the host's, and was corrected"},
      {stream_overlap, "work overlaps within a stream, as kernels may since Hopper; the shared time counts once"},
      {work_without_call, "some GPU work has no launch in the trace, as when it was queued before the trace began"},
      {launch_without_work,
       "launches or copies have no device record: they went into a graph, were empty, or were lost"},
      {copy_without_size, "some copies have no size in this trace, so they take the same time on every link"},
      {host_memory_unknown,
       "the trace does not say whether some copies use pinned memory; linkcast assumes so, and pageable ones would "
       "gain less from a faster link"},
      {host_memory_mapped,
       "kernels may read host or managed memory, and that traffic is counted only where a page migration, an "
       "annotation or --counters shows it"},
      {counters_coarse,
       "the GPU's performance counters could not be read, so link traffic comes from NVML every 10 ms and is rough for "
       "short kernels; allow profiling, and use CUDA 12.6 or later"},
      {counters_missing,
       "link traffic was not measured throughout, so kernels that read host memory directly may be missed"},
      {direct_reads_unseen,
       "kernels may read host memory directly, going by the program's allocations or its gather kernels; the range "
       "allows for that, and linkcast capture can measure it"},
      {foreign_traffic, "another program used the link, which may have slowed the copies; its traffic is not counted"},
      {gpu_under_mps, "the GPU ran under MPS, so other programs may have slowed this one; record it alone"},
      {gpu_under_mig,
       "the GPU is a MIG slice, so programs on the other slices may have slowed its link; record while they are idle"},
      {gpu_in_use, "another process was using the GPU and may have slowed this one; record on an idle GPU"},
      {warning::xla_graphs_off,
       "CUDA graphs were turned off in JAX because its CUPTI version can crash with them, so launches cost more; "
       "install CUPTI 13.2 Update 2 or later"},
      {peer_traffic,
       "collectives and GPU-to-GPU copies change only on a system with a topology; kernels that access another GPU "
       "directly keep their time"},
      {ranks_missing,
       "some ranks have no trace, and are assumed to behave like the recorded ones; give all ranks' traces together"},
      {collectives_unmatched,
       "some NCCL operations were not found on every rank, so their waits keep their recorded time; profile the same "
       "steps on all ranks"},
      {collective_without_size,
       "some NCCL operations have no size, so it is guessed from their time; record with record_shapes=True or "
       "linkcast capture"},
      {collective_without_group, "some NCCL operations name no process group, so they are assumed to span all ranks"},
      {clocks_aligned, "the ranks' clocks differed, and were lined up by the ends of their collectives"},
      {no_link_traffic,
       "nothing in this part of the run crosses the link that was changed, so it cannot change the time"},
      {slowed_link, "this trace was recorded on a link slowed by linkcast validate"},
      {unresolved_waits, "some waits have no known cause, so the simulation leaves them out"},
      {order_inferred,
       "calls may order work in ways that the trace does not show, so dependencies are also inferred from timing"},
      {assumed_figures, "the prediction rests on figures that are assumed, not measured or published"},
      {bad_annotations,
       "annotations of host memory accesses could not be parsed, and were left out; write one as in: linkcast "
       "read=1GiB pattern=random access=32B"},
      {unpriced_accesses,
       "kernels that read host memory keep their recorded time, because a system lacks random_access or load_latency; "
       "calibrate --full measures them"},
      {another_link_limits, "a link behind the host link is slower, and limits uploads; --link changes that one"},
      {mostly_pageable,
       "most bytes are copied from pageable memory, at the speed of the CPU's memcpy, so a faster PCIe link gains "
       "little; to compare PCIe links, add --pinned"},
      {includes_start_up, "these times include start-up or wind-down; for the steady phase alone, add --range steady"},
      {control_off,
       "linkcast's replay of the unchanged run misses the recorded time by over 2%, so its answers may be off by as "
       "much"},
  };
  return texts;
}

}  // namespace

void count_warning(Warnings& warnings, std::string_view name, std::uint64_t count) {
  if (count == 0) return;
  const auto known = warnings.find(name);
  (known == warnings.end() ? warnings[std::string(name)] : known->second) += count;
}

bool is_caution(std::string_view name) {
  using namespace warning;
  static const std::set<std::string_view> notes{assumed_figures,    clocks_aligned,      collective_without_group,
                                                counters_coarse,    gpu_clock_corrected, launch_without_work,
                                                mended_text,        peer_traffic,        reused_ids,
                                                stream_overlap,     unresolved_waits,    waits_off,
                                                work_before_launch, work_without_call};
  return !notes.contains(name);
}

std::vector<std::string_view> warning_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, text] : explanations()) names.push_back(name);
  return names;
}

std::string explain_warning(std::string_view name, const WarningDetails& details) {
  const auto found = explanations().find(name);
  const auto detail = details.find(name);
  return fmt::format("{}{}", found == explanations().end() ? "reported by a later linkcast" : found->second,
                     detail == details.end() ? "" : " (" + detail->second + ")");
}

std::string describe_warning(std::string_view name, std::uint64_t count, const WarningDetails& details) {
  return fmt::format("{} [{}{}]", explain_warning(name, details), name, count > 1 ? fmt::format(": {}", count) : "");
}

}  // namespace linkcast::traces
