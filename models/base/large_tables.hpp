#pragma once

#include <cstddef>
#include <vector>

// Memory for tables with a row for each operation of a trace, which may have tens of millions.

namespace linkcast::inline base {

// Asks for huge pages, if the area is so large that a half-used one is negligible. They spare most page faults, and
// most TLB misses of random access.
void prefer_huge_pages(const void* start, std::size_t bytes);

// Untouched pages cost no memory, while a growing vector briefly holds two copies. So reserve generously.
template <class Row>
void reserve_table(std::vector<Row>& table, std::size_t rows) {
  table.reserve(rows);
  prefer_huge_pages(table.data(), table.capacity() * sizeof(Row));
}

template <class Row>
std::vector<Row> make_table(std::size_t rows, const Row& value = Row()) {
  std::vector<Row> table;
  reserve_table(table, rows);
  table.resize(rows, value);
  return table;
}

// Gives freed memory back to the system, after a stage that worked on `rows` rows. The allocator would keep it for
// blocks of the same size and thread, which the next stage seldom asks for.
void release_freed_memory(std::size_t rows);

}  // namespace linkcast::inline base
