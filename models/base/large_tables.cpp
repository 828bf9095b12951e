#include "models/base/large_tables.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <span>

#include "models/base/parallel.hpp"

namespace linkcast::inline base {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

std::span<char> whole_huge_pages(const void* start, std::size_t bytes) {
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(start) % huge_page_bytes;
  if (bytes < skipped + huge_page_bytes) return {};
  return {const_cast<char*>(static_cast<const char*>(start)) + skipped,
          (bytes - skipped) / huge_page_bytes * huge_page_bytes};
}

}  // namespace

// Both calls of madvise() are only hints, so a kernel that refuses them changes nothing.
void prefer_huge_pages(const void* start, std::size_t bytes) {
  const std::span<char> pages = whole_huge_pages(start, bytes);
  if (!pages.empty()) ::madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
}

void populate_pages(const void* start, std::size_t bytes) {
  constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, which the headers of glibc 2.28 lack
  const std::span<char> pages = whole_huge_pages(start, bytes);
  // Clearing one takes about as long as starting a thread.
  constexpr std::size_t fewest_pages = 8;
  if (pages.size() < fewest_pages * huge_page_bytes) return;
  parallel_for(pages.size() / huge_page_bytes, usable_cores(), {},
               [&](std::size_t page) { ::madvise(&pages[page * huge_page_bytes], huge_page_bytes, populate_write); });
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
