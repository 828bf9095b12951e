#include "calibrate/execute/kmeans_trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <random>

#include "calibrate/execute/executor.hpp"
#include "calibrate/execute/workflow_data.hpp"
#include "models/base/statistics.hpp"
#include "models/base/units.hpp"
#include "sim/report/json.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::execute {
namespace {

constexpr std::ptrdiff_t dimensions = placement::kmeans_dimensions;
constexpr std::ptrdiff_t clusters = placement::kmeans_clusters;
constexpr std::ptrdiff_t merged_blocks = placement::kmeans_timed_blocks;
constexpr std::size_t summary_doubles = (dimensions + 1) * clusters;  // of the centres, and of one block's sums
// Points are scored this many at a time, so that their scores stay in a core's cache or in a GPU's.
constexpr std::ptrdiff_t points_in_a_cores_cache = 256;
constexpr std::ptrdiff_t points_in_a_gpus_cache = 16'384;
// The plain loop takes a second for this many, so a larger block is checked on its first ones.
constexpr std::ptrdiff_t most_checked_points = 20'000;
constexpr std::size_t most_kmeans_rounds = 9;
constexpr auto time_for_kmeans_rounds = std::chrono::seconds(1);  // no round begins after it

Block as_points(double* data, std::ptrdiff_t count) { return {data, dimensions, count, dimensions}; }
Block as_centres(double* data) { return {data, clusters, dimensions + 1, clusters}; }
Block as_sums(double* data, std::ptrdiff_t blocks) { return {data, dimensions + 1, clusters * blocks, dimensions + 1}; }

std::vector<double> random_centres(std::mt19937_64& random) {
  std::vector<double> numbers(summary_doubles);
  const Block centres = as_centres(numbers.data());
  for (std::ptrdiff_t centre = 0; centre < clusters; ++centre) {
    for (std::ptrdiff_t axis = 0; axis < dimensions; ++axis) {
      centres(centre, axis) = static_cast<double>(random()) * 0x1p-64;
      centres(centre, dimensions) += centres(centre, axis) * centres(centre, axis) / 2;
    }
  }
  return numbers;
}

// One iteration by the definition, and the distance of `found` from it.
double distance_from_plain_loop(Block points, Block centres, Block found) {
  std::vector<double> numbers(summary_doubles);
  const Block sums = as_sums(numbers.data(), 1);
  for (std::ptrdiff_t point = 0; point < points.columns; ++point) {
    std::array<double, clusters> distances{};
    for (std::ptrdiff_t axis = 0; axis < dimensions; ++axis) {
      for (std::ptrdiff_t centre = 0; centre < clusters; ++centre) {
        const double offset = points(axis, point) - centres(centre, axis);
        distances[centre] += offset * offset;
      }
    }
    const std::ptrdiff_t nearest = std::ranges::min_element(distances) - distances.begin();
    for (std::ptrdiff_t axis = 0; axis < dimensions; ++axis) sums(axis, nearest) += points(axis, point);
    ++sums(dimensions, nearest);
  }
  double wrong = 0;
  double size = 0;
  for (std::ptrdiff_t centre = 0; centre < clusters; ++centre) {
    double half_square = 0;
    for (std::ptrdiff_t axis = 0; axis <= dimensions; ++axis) {
      const double count = sums(dimensions, centre);
      const double right = axis == dimensions ? half_square
                           : count > 0        ? sums(axis, centre) / count
                                              : centres(centre, axis);
      half_square += right * right / 2;
      wrong += std::pow(found(centre, axis) - right, 2);
      size += right * right;
    }
  }
  return std::sqrt(wrong / size);
}

Duration median_time(const std::function<void()>& work) {
  std::vector<Duration> times;
  const auto deadline = std::chrono::steady_clock::now() + time_for_kmeans_rounds;
  while (times.size() < most_kmeans_rounds && std::chrono::steady_clock::now() < deadline) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.emplace_back(std::chrono::steady_clock::now() - start);
  }
  return median(times);
}

placement::KernelTable time_on(const Device& device, std::ptrdiff_t count, std::ptrdiff_t at_a_time, double& residual) {
  device.attach();
  std::mt19937_64 random;
  std::vector<double> first_centres = random_centres(random);
  std::vector<double> input(dimensions * count);
  for (double& number : input) number = static_cast<double>(random()) * 0x1p-64;
  const DeviceMemory points = device.allocate(input.size());
  const DeviceMemory centres = device.allocate(summary_doubles);
  const DeviceMemory sums = device.allocate(summary_doubles * merged_blocks);
  const DeviceMemory scores = device.allocate(clusters * at_a_time);
  device.copy(points.get(), input.data(), input.size());
  device.copy(centres.get(), first_centres.data(), summary_doubles);
  const auto assign = [&](std::ptrdiff_t first, std::ptrdiff_t end, std::ptrdiff_t block) {
    device.assign(as_points(points.get() + first * dimensions, end - first), as_centres(centres.get()),
                  {scores.get(), clusters, at_a_time, clusters}, as_sums(sums.get() + block * summary_doubles, 1));
  };
  const auto merge = [&] { device.merge(as_sums(sums.get(), merged_blocks), as_centres(centres.get())); };

  // The check comes first, which also has a GPU load its code. Its blocks differ in size, so that one takes several
  // turns and some are empty.
  const std::ptrdiff_t checked = std::min(count, most_checked_points);
  for (std::ptrdiff_t block = merged_blocks, end = checked; block-- > 0; end /= 8) assign(end / 8, end, block);
  merge();
  std::vector<double> found(summary_doubles);
  device.copy(found.data(), centres.get(), summary_doubles);
  const double distance = distance_from_plain_loop(as_points(input.data(), checked), as_centres(first_centres.data()),
                                                   as_centres(found.data()));
  if (!(distance <= residual)) residual = std::isnan(residual) ? residual : distance;

  const Duration merging = median_time(merge);
  device.copy(centres.get(), first_centres.data(), summary_doubles);
  const Duration assigning = median_time([&] { assign(0, count, 0); });
  const Duration overhead = std::min({median_time([&] { assign(0, 0, 0); }), assigning, merging});
  return {models::Origin::measured,
          device.description(),
          overhead,
          {{static_cast<std::size_t>(count), {assigning, merging}}}};
}

}  // namespace

bool KmeansTrial::is_right() const { return residual <= largest_right_residual; }

KmeansTrial time_kmeans(const Devices& devices, std::size_t points) {
  check_host_has_room(2 * dimensions * points);
  KmeansTrial trial{placement::shipped_task_times()};
  const auto count = static_cast<std::ptrdiff_t>(points);
  trial.times.kmeans_cpu = time_on(*devices.host, count, points_in_a_cores_cache, trial.residual);
  if (!devices.gpus.empty())
    trial.times.kmeans_gpu = time_on(devices[0], count, points_in_a_gpus_cache, trial.residual);
  return trial;
}

std::string to_text(const KmeansTrial& trial) {
  std::vector<std::vector<std::string>> rows{
      {"Measured on", "Assign a block", fmt::format("Merge {} blocks", merged_blocks)}};
  for (const placement::KernelTable* table : {&trial.times.kmeans_cpu, &trial.times.kmeans_gpu}) {
    if (table->is_shipped) continue;
    rows.push_back({table->source, format_duration(table->rows[0].times[0]), format_duration(table->rows[0].times[1])});
  }
  return fmt::format("K-means in blocks of {} points: the result is {}, with a residual of {:.1e}.\n\n{}",
                     trial.times.kmeans_cpu.rows[0].block, trial.is_right() ? "right" : "WRONG", trial.residual,
                     report::format_table(rows, "lrr"));
}

std::string to_json_text(const KmeansTrial& trial) {
  nlohmann::ordered_json root{{"graph", "kmeans"}, {"right", trial.is_right()}, {"residual", trial.residual}};
  for (const auto& [kind, table] :
       {std::pair("cpu", &trial.times.kmeans_cpu), std::pair("gpu", &trial.times.kmeans_gpu)}) {
    if (table->is_shipped) continue;
    root[kind] = {{"source", table->source},
                  {"overhead_ns", std::llround(table->overhead.count())},
                  {"assign_ns", std::llround(table->rows[0].times[0].count())},
                  {"merge_ns", std::llround(table->rows[0].times[1].count())}};
  }
  return report::to_json_text(root);
}

}  // namespace linkcast::execute
