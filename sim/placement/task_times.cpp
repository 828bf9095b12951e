#include "sim/placement/task_times.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/units.hpp"
#include "models/base/words.hpp"
#include "models/yaml/gpu_catalog.hpp"
#include "models/yaml/yaml_text.hpp"
#include "sim/placement/file_format.hpp"
#include "sim/placement/gpu_times.hpp"

namespace linkcast::placement {
namespace {

constexpr std::array table_origins{models::Origin::measured, models::Origin::published, models::Origin::assumed};

KernelTable read_kernel_table(const yaml::Setting& entry, const auto& kernels) {
  std::vector<std::string_view> keys{"origin", "source", "block", "overhead"};
  for (const auto kernel : kernels) keys.push_back(to_string(kernel));
  entry.expect_keys(keys);
  KernelTable table{.source = *entry.file};
  KernelTable::Row& row = table.rows.emplace_back();
  row.block = entry.at("block").as(+[](std::string_view text) { return parse_count(text, 1, 1 << 30); });
  if (const yaml::Setting* origin = entry.find("origin")) table.origin = origin->as(parse_choice<table_origins>);
  if (const yaml::Setting* source = entry.find("source")) table.source = source->text();
  if (const yaml::Setting* overhead = entry.find("overhead")) table.overhead = overhead->as(parse_duration);
  for (const auto kernel : kernels) {
    const yaml::Setting& time = entry.at(to_string(kernel));
    if (time.as(parse_duration) < table.overhead) time.fail("the time is less than the overhead in it; check both");
    row.times[static_cast<std::size_t>(kernel)] = time.as(parse_duration);
  }
  return table;
}

std::string table_yaml(std::string_view key, const KernelTable& table, const auto& kernels) {
  if (table.origin != models::Origin::measured || table.is_shipped) return {};
  const KernelTable::Row& row = table.rows.front();
  std::string text = fmt::format("{}:\n  origin: measured\n  source: {:?}\n  block: {}\n  overhead: {}\n", key,
                                 table.source, row.block, format_duration(table.overhead));
  for (const auto kernel : kernels) {
    text += fmt::format("  {}: {}\n", to_string(kernel), format_duration(row.times[static_cast<int>(kernel)]));
  }
  return text;
}

// A row's work is its block to the power of `exponent`.
Duration time_for_work(const KernelTable& table, std::size_t column, double work, int exponent) {
  const auto work_of = [exponent](const KernelTable::Row& row) { return std::pow(row.block, exponent); };
  const auto above = std::ranges::upper_bound(table.rows, work, {}, work_of);
  if (above == table.rows.begin() || above == table.rows.end()) {
    const KernelTable::Row& nearest = above == table.rows.begin() ? table.rows.front() : table.rows.back();
    return table.overhead + (nearest.times[column] - table.overhead) * work / work_of(nearest);
  }
  const KernelTable::Row& below = above[-1];
  const double fraction = std::log(work / work_of(below)) / std::log(work_of(*above) / work_of(below));
  return below.times[column] * std::pow(above->times[column] / below.times[column], fraction);
}

// For a file that has not timed K-means: its kernels are taken to differ from the shipped ones as its product does.
KernelTable kmeans_like(const KernelTable& own, const KernelTable& shipped, KernelTable kmeans) {
  const double cells = std::pow(own.rows.front().block, 3);
  const double ratio = own.time(BlockKernel::product, cells) / shipped.time(BlockKernel::product, cells);
  kmeans.overhead *= ratio;
  for (KernelTable::Row& row : kmeans.rows) {
    for (Duration& time : row.times) time *= ratio;
  }
  kmeans.take_as_assumed(", and scaled by the matrix product of " + own.source);
  kmeans.is_shipped = false;
  return kmeans;
}

// `measured_on` is the GPU of the shipped table, and `on_gpu` re-times it for another.
void move_to_gpu(KernelTable& table, const models::Gpu* gpu, std::string_view measured_on, const auto& on_gpu) {
  const models::Gpu* measured = yaml::find_gpu(measured_on);
  if (!table.is_shipped || gpu == measured) return;
  if (gpu == nullptr) return table.take_as_assumed();
  table = on_gpu(std::move(table), *measured, *gpu);
}

}  // namespace

std::string_view to_string(BlockKernel kernel) {
  constexpr std::array<std::string_view, block_kernels.size()> names{"factor", "solve_lower", "solve_upper", "product",
                                                                     "sweep"};
  return names[static_cast<std::size_t>(kernel)];
}

std::string_view to_string(KmeansKernel kernel) { return kernel == KmeansKernel::assign ? "assign" : "merge"; }

Duration KernelTable::time(BlockKernel kernel, double cells) const {
  return time_for_work(*this, static_cast<std::size_t>(kernel), cells, 3);
}

Duration KernelTable::time(KmeansKernel kernel, double work) const {
  const auto column = static_cast<std::size_t>(kernel);
  if (kernel == KmeansKernel::assign) return time_for_work(*this, column, work, 1);
  return overhead + (rows.front().times[column] - overhead) * work / kmeans_timed_blocks;
}

void KernelTable::take_as_assumed(std::string_view how) {
  if (origin != models::Origin::assumed) {
    source.insert(0, origin == models::Origin::measured ? "as measured on " : "as published in ");
  }
  source += how;
  origin = models::Origin::assumed;
}

// Measured with measure_kernels() on one machine, and with time_kmeans() on another.
TaskTimes shipped_task_times() {
  using namespace std::chrono_literals;
  return {.cpu = {models::Origin::measured,
                  "one core of an Intel Xeon, with Eigen for SSE2",
                  879ns,
                  {{512, {9.335ms, 13.56ms, 11.63ms, 24.07ms, 62.63ms}}},
                  true},
          .gpu = {models::Origin::measured,
                  "an NVIDIA H200, with cuBLAS",
                  17.52us,
                  {{128, {208.9us, 33.42us, 42.66us, 17.73us, 80.5us}},
                   {256, {466.3us, 85.46us, 84.6us, 23.6us, 223.4us}},
                   {512, {1.059ms, 157.1us, 166.4us, 33.68us, 779.4us}},
                   {1024, {2.396ms, 330.8us, 374.3us, 73.42us, 8.025ms}},
                   {2048, {5.344ms, 605.4us, 885.2us, 320us, 130.6ms}},
                   {4096, {12.51ms, 2.753ms, 2.706ms, 2.241ms, 1.337s}}},
                  true},
          .kmeans_cpu = {models::Origin::measured,
                         "one core of an Intel Xeon, with Eigen for SSE2",
                         7.563us,
                         {{1024, {7.915ms, 2.605ms}}, {16'384, {128ms, 2.707ms}}, {262'144, {2.075s, 2.438ms}}},
                         true},
          .kmeans_gpu = {models::Origin::measured,
                         "an NVIDIA H100, with cuBLAS",
                         9.911us,
                         {{1024, {35.64us, 29.94us}},
                          {4096, {43.77us, 29.66us}},
                          {16'384, {99.7us, 29.07us}},
                          {65'536, {346us, 29.7us}},
                          {262'144, {1.346ms, 29.68us}},
                          {1'048'576, {5.345ms, 29.28us}},
                          {4'194'304, {21.34ms, 29.65us}}},
                         true}};
}

TaskTimes as_times_of(const models::System& system, TaskTimes times) {
  for (KernelTable* table : {&times.cpu, &times.kmeans_cpu}) {
    if (table->is_shipped) table->take_as_assumed();
  }
  move_to_gpu(times.gpu, yaml::find_gpu(system.gpu), "h200", times_on_gpu);
  move_to_gpu(times.kmeans_gpu, yaml::find_gpu(system.gpu), "h100", kmeans_times_on_gpu);
  return times;
}

TaskTimes load_task_times(const std::string& path) {
  const yaml::Setting root =
      yaml::parse_yaml(yaml::read_yaml_bytes(path, "give a file that linkcast-execute wrote"), path);
  expect_format(root, "file of task times", 1);
  root.expect_keys({"format", "cpu", "gpu", "kmeans_cpu", "kmeans_gpu"});
  TaskTimes times = shipped_task_times();
  const auto read = [&](const std::string& key, KernelTable& blocks, KernelTable& kmeans) {
    if (const yaml::Setting* entry = root.find(key)) {
      const KernelTable shipped = std::exchange(blocks, read_kernel_table(*entry, block_kernels));
      kmeans = kmeans_like(blocks, shipped, kmeans);
    }
    if (const yaml::Setting* entry = root.find("kmeans_" + key)) kmeans = read_kernel_table(*entry, kmeans_kernels);
  };
  read("cpu", times.cpu, times.kmeans_cpu);
  read("gpu", times.gpu, times.kmeans_gpu);
  return times;
}

std::string to_yaml(const TaskTimes& times) {
  return "format: 1\n" + table_yaml("cpu", times.cpu, block_kernels) + table_yaml("gpu", times.gpu, block_kernels) +
         table_yaml("kmeans_cpu", times.kmeans_cpu, kmeans_kernels) +
         table_yaml("kmeans_gpu", times.kmeans_gpu, kmeans_kernels);
}

}  // namespace linkcast::placement
