#pragma once

#include <algorithm>
#include <span>

#include "models/base/large_tables.hpp"
#include "models/base/pipeline.hpp"
#include "traces/trace.hpp"

namespace linkcast::traces {

// Without padding, a table of them is a quarter smaller.
struct [[gnu::packed, gnu::aligned(alignof(Index))]] KeyedRow {
  std::int64_t key = 0;
  Index row = 0;
};

// Rows of one key come out in any order.
void sort_keyed_rows(std::span<KeyedRow> rows);

// Sorts positions in a table by a whole number, and those with the same number by `before`. The numbers are fetched
// once, since in a job of many ranks each look at a row misses the cache. Several threads may call the two functions.
template <class Key, class Before = std::less<>>
void order_rows(std::span<Index> rows, Key key_of, Before before = {}) {
  std::vector<KeyedRow> keyed = make_table<KeyedRow>(rows.size());
  for_each_row(rows.size(), [&](std::size_t at) { keyed[at] = {key_of(rows[at]), rows[at]}; });
  sort_keyed_rows(keyed);
  // A block takes all rows of the keys that start in it.
  for_each_block(rows.size(), [&](std::size_t first, std::size_t block_end) {
    while (first > 0 && first < block_end && keyed[first].key == keyed[first - 1].key) ++first;
    for (std::size_t end = first; first < block_end; first = end) {
      for (; end < rows.size() && keyed[end].key == keyed[first].key; ++end) rows[end] = keyed[end].row;
      if (end - first > 1) std::ranges::sort(rows.subspan(first, end - first), before);
    }
  });
}

}  // namespace linkcast::traces
