#pragma once

#include <cstddef>
#include <vector>

// Memory for tables with a row for each operation of a trace, which may have tens of millions.

namespace linkcast::inline base {

// Asks for huge pages in as much of the area as they can cover. They spare most page faults, and most TLB misses of
// random access.
void prefer_huge_pages(const void* start, std::size_t bytes);

// Has the kernel map and clear the area's pages on all idle cores. Otherwise the one thread that fills a table would
// spend most of its time on that.
void populate_pages(const void* start, std::size_t bytes);

// Untouched pages cost no memory, while a growing vector briefly holds two copies. So reserve generously.
template <class Row>
void reserve_table(std::vector<Row>& table, std::size_t rows) {
  // From this size on, a half-used huge page at the end of the rows is negligible.
  constexpr std::size_t least_huge_bytes = std::size_t{32} << 20;
  table.reserve(rows);
  if (rows * sizeof(Row) >= least_huge_bytes) prefer_huge_pages(table.data(), rows * sizeof(Row));
}

// An empty table that is about to get exactly that many rows.
template <class Row>
std::vector<Row> table_to_fill(std::size_t rows) {
  std::vector<Row> table;
  table.reserve(rows);
  prefer_huge_pages(table.data(), rows * sizeof(Row));
  populate_pages(table.data(), rows * sizeof(Row));
  return table;
}

template <class Row>
std::vector<Row> make_table(std::size_t rows, const Row& value = Row()) {
  std::vector<Row> table = table_to_fill<Row>(rows);
  table.resize(rows, value);
  return table;
}

// Makes the allocator give each large table back to the system as soon as it is freed. By default it keeps those of up
// to 32 MiB for the thread that had them. This holds for the whole process, so it is for programs and not libraries.
void map_large_tables_apart();

// Gives freed memory back to the system, after a stage that worked on `rows` rows. The allocator would keep it for
// blocks of the same size and thread, which the next stage seldom asks for.
void release_freed_memory(std::size_t rows);

}  // namespace linkcast::inline base
