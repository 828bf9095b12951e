#include "traces/row_order.hpp"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include "models/base/parallel.hpp"
#include "models/base/statistics.hpp"

namespace linkcast::traces {
namespace {

// A part of this size takes some milliseconds to sort, and fits in a core's cache.
constexpr std::size_t largest_undivided = 1 << 16;

constexpr auto has_lower_key = [](const KeyedRow& a, const KeyedRow& b) { return a.key < b.key; };

// Moves the lower half of the keys to the front, roughly, and returns where they end.
std::size_t divide_rows(std::span<KeyedRow> rows) {
  constexpr std::size_t samples = 63;
  std::vector<std::int64_t> keys(samples);
  for (std::size_t sample = 0; sample < samples; ++sample) keys[sample] = rows[sample * rows.size() / samples].key;
  const std::int64_t middle = quantile(std::move(keys), 0.5);
  return std::partition(rows.begin(), rows.end(), [=](const KeyedRow& row) { return row.key < middle; }) - rows.begin();
}

void sort_on_threads(std::span<KeyedRow> rows, std::size_t threads) {
  const std::size_t lower = threads > 1 && rows.size() > largest_undivided ? divide_rows(rows) : 0;
  if (lower > 0) {
    return parallel_for(2, threads, {}, [&](std::size_t half) {
      sort_on_threads(half == 0 ? rows.first(lower) : rows.subspan(lower), (threads + half) / 2);
    });
  }
  boost::sort::spreadsort::integer_sort(
      rows.begin(), rows.end(), [](const KeyedRow& row, unsigned bits) { return row.key >> bits; }, has_lower_key);
}

}  // namespace

void sort_keyed_rows(std::span<KeyedRow> rows) {
  if (!std::ranges::is_sorted(rows, has_lower_key)) sort_on_threads(rows, usable_cores());
}

}  // namespace linkcast::traces
