#include "calibrate/probes/full/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/units.hpp"

namespace linkcast::probes {
namespace {

constexpr std::size_t most_rows = 4;

// Transfers that differ only in which nodes and GPUs they join.
struct Block {
  struct Entry {
    std::string from;
    std::string to;
    models::CopySample smallest;
    models::CopySample largest;
    models::Figure<Bandwidth> peak;
  };

  Case name;
  std::string title;
  std::vector<Entry> entries;
};

// The position of `value`, which is appended if it is new.
std::size_t enlist(std::vector<std::string>& list, const std::string& value) {
  const auto position = static_cast<std::size_t>(std::ranges::find(list, value) - list.begin());
  if (position == list.size()) list.push_back(value);
  return position;
}

std::string title_of(const Probe& probe, const Movement& transfer) {
  std::string title(to_string(probe.name));
  const bool between_gpus = probe.name == Case::peers || probe.timed_in_total();
  if (between_gpus || probe.name == Case::numa || probe.name == Case::all_gpus || probe.name == Case::file) {
    std::string mover(to_string(probe.mover));
    std::ranges::replace(mover, '_', ' ');
    title += ", " + mover;
  }
  if (between_gpus && probe.mover != Mover::no_peer_access) {
    title += probe.transfers.front().direction() == models::Direction::h2d ? ", read" : ", write";
  }
  if (probe.name == Case::shared_switches) title += transfer.direction() == models::Direction::h2d ? ", up" : ", down";
  return probe.both_ways ? title + ", both ways" : title;
}

void add_entry(Block& block, const Reading& reading, const Series& series) {
  const std::vector<models::CopySample> samples = series.samples();
  Block::Entry entry{to_string(series.transfer.from), to_string(series.transfer.to), samples.front(), samples.back(),
                     series.peak()};
  // What matters of a pair is what each GPU keeps beside the other.
  if (block.name == Case::shared_switches) {
    const int first = reading.probe.transfers.front().gpu;
    entry.from = to_string(Place::gpu(series.transfer.gpu));
    entry.to = to_string(Place::gpu(series.transfer.gpu == first ? reading.probe.transfers.back().gpu : first));
  }
  block.entries.push_back(entry);
}

std::vector<Block> blocks_of(const Readings& readings) {
  std::vector<Block> blocks;
  std::vector<std::string> keys;
  for (const Reading& reading : readings) {
    for (const Series& series : reading.series) {
      const std::string title = title_of(reading.probe, series.transfer);
      const std::string kinds = to_string(Place{series.transfer.from.kind}) + to_string(Place{series.transfer.to.kind});
      const std::size_t position = enlist(keys, title + kinds);
      if (position == blocks.size()) blocks.push_back({reading.probe.name, title});
      add_entry(blocks[position], reading, series);
    }
  }
  std::ranges::stable_sort(blocks, {}, &Block::name);
  return blocks;
}

std::string columns(std::string_view title, std::string_view ends, std::string_view smallest,
                    std::string_view largest) {
  return fmt::format("{:<39}{:<18}{:<29}{}\n", title, ends, smallest, largest);
}

std::string rows_of(const Block& block) {
  const auto cell = [](const std::string& value, const models::CopySample& sample) {
    return fmt::format("{} +-{} at {}", value, format_share(sample.spread), format_bytes(sample.bytes));
  };
  std::string text;
  for (const auto& [from, to, smallest, largest, peak] : block.entries) {
    const bool is_latency = block.name == Case::load_latency;
    text +=
        columns(block.title, fmt::format("{} {} {}", from, block.name == Case::shared_switches ? "beside" : "to", to),
                cell(format_duration(smallest.time), smallest),
                cell(is_latency ? format_duration(largest.time) : format_bandwidth(peak.value), largest));
  }
  return text;
}

std::string matrix_of(const Block& block) {
  const bool is_latency = block.name == Case::load_latency;
  std::map<std::pair<std::string, std::string>, double> cells;
  std::vector<std::string> rows;
  std::vector<std::string> heads;
  double spread = 0;
  for (const Block::Entry& entry : block.entries) {
    enlist(rows, entry.from);
    enlist(heads, entry.to);
    cells[{entry.from, entry.to}] = is_latency ? entry.smallest.time.count() : entry.peak.value.bytes_per_second / 1e9;
    spread = std::max(spread, is_latency ? entry.smallest.spread : entry.peak.spread);
  }
  for (std::vector<std::string>* names : {&rows, &heads}) {
    std::ranges::sort(*names, {}, [](const std::string& name) { return std::pair(name.size(), name); });
  }
  std::string text =
      fmt::format("\n{}: {}, row {} column, spread up to {}\n{:8}", block.title, is_latency ? "ns" : "GB/s",
                  block.name == Case::shared_switches ? "beside" : "to", format_share(spread), "");
  for (const std::string& head : heads) text += fmt::format("{:>8}", head);
  for (const std::string& row : rows) {
    text += fmt::format("\n{:8}", row);
    for (const std::string& head : heads) {
      const auto cell = cells.find({row, head});
      text += cell == cells.end() ? fmt::format("{:>8}", "-") : fmt::format("{:8.1f}", cell->second);
    }
  }
  return text + "\n";
}

// In the order of Case.
constexpr std::array<std::string_view, case_count> meanings_of_cases{
    "cudaMemcpy with ordinary host memory",
    "up to 8 threads copy ordinary memory through pinned chunks",
    "cudaHostRegister, the copy, and cudaHostUnregister",
    "cudaMemcpyAsync with pinned memory",
    "managed memory, moved by cudaMemPrefetchAsync",
    "managed memory, moved by page faults",
    "a kernel reads or writes pinned memory in sequence",
    "a kernel reads or writes ordinary host memory in sequence",
    "a kernel accesses pinned memory at random; the size and time are of one access among many at once",
    "one thread follows pointers through a buffer of that size; both columns are the time of one read",
    "one GPU with the memory of each NUMA node",
    "a NUMA node's CPU cores read or write its memory",
    "a copy within a GPU",
    "all GPUs at once, each with its nearest memory",
    "two GPUs at once, which shows whether they share a PCIe switch",
    "one GPU reads or writes another's memory",
    "one GPU with all its peers at once, in total",
    "all its peers at once with one GPU, in total",
    "reading a file, from the page cache or with O_DIRECT"};

std::string legend_of(const std::vector<Block>& blocks) {
  std::vector<std::string> lines;
  for (const Block& block : blocks) {
    enlist(lines, fmt::format("{:<17}{}\n", to_string(block.name),
                              meanings_of_cases.at(static_cast<std::size_t>(block.name))));
  }
  return fmt::format(
      "\n{}"
      "After the case comes what moves the data, and \"both ways\" if the other direction is busy too.\n"
      "numaN is the host memory of a NUMA node, and cpuN its cores.\n",
      fmt::join(lines, ""));
}

std::string describe_gpu(const HostMachine& machine, int gpu) {
  const GpuFacts& facts = machine.gpus[gpu];
  const models::Layout::Slot& slot = machine.layout.gpus[gpu];
  std::string text = fmt::format("gpu{}: {} at {}, on numa{}", gpu, facts.name, facts.bus_id, slot.numa_node);
  if (slot.pcie.known()) text += ", " + to_string(slot.pcie);
  for (auto above = slot.pcie_switch; above; above = machine.layout.switches[*above].pcie_switch) {
    text += fmt::format(", under switch{}", *above);
  }
  if (const auto lanes = facts.nvswitch_lanes + std::ssize(facts.nvlink_ends); lanes > 0) {
    text += fmt::format(", {} NVLink lanes", lanes);
  }
  return text + "\n";
}

}  // namespace

std::string to_tables(const FullSurvey& survey) {
  std::string text;
  for (int gpu = 0; gpu < survey.machine.gpu_count(); ++gpu) text += describe_gpu(survey.machine, gpu);

  text += "\n" + columns("case", "transfer", "time of the smallest", "rate of the largest");
  std::string matrices;
  const std::vector<Block> blocks = blocks_of(survey.readings);
  for (const Block& block : blocks) {
    if (block.entries.size() <= most_rows) {
      text += rows_of(block);
    } else {
      matrices += matrix_of(block);
    }
  }
  text += matrices + legend_of(blocks);

  std::vector<std::string> skipped;
  for (const auto& [probe, series, failed] : survey.readings) {
    if (series.empty()) enlist(skipped, fmt::format("skipped {}: {}\n", to_string(probe.name), probe.skipped));
  }
  if (!skipped.empty()) text += "\n";
  for (const std::string& line : skipped) text += line;
  return text;
}

}  // namespace linkcast::probes
