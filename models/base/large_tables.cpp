#include "models/base/large_tables.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>

namespace linkcast::inline base {

void prefer_huge_pages(const void* start, std::size_t bytes) {
  constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(start) % huge_page_bytes;
  if (bytes < skipped + huge_page_bytes) return;
  // It is only a hint, so a kernel that refuses it changes nothing.
  ::madvise(const_cast<char*>(static_cast<const char*>(start)) + skipped,
            (bytes - skipped) / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
}

void map_large_tables_apart() {
#ifdef __GLIBC__
  // Smaller blocks are reused in the heap, which spares their page faults.
  constexpr int least_bytes = 2 << 20;
  ::mallopt(M_MMAP_THRESHOLD, least_bytes);
  ::mallopt(M_TRIM_THRESHOLD, 2 * least_bytes);
#endif
}

void release_freed_memory([[maybe_unused]] std::size_t rows) {
#ifdef __GLIBC__
  // Fewer rows leave about a megabyte, and a sweep may build thousands of such graphs.
  constexpr std::size_t fewest_rows = 20'000;
  if (rows >= fewest_rows) ::malloc_trim(0);
#endif
}

}  // namespace linkcast::inline base
