#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/fuzz/readers.hpp"

namespace linkcast::fuzz {
namespace {

namespace fs = std::filesystem;

std::string content_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST_CASE("inputs that once broke a reader are opened or refused") {
  for (const fs::path& folder : fs::directory_iterator(LINKCAST_SOURCE_DIR "/tests/fuzz/findings")) {
    if (!fs::is_directory(folder)) continue;
    for (const fs::path& input : fs::directory_iterator(folder)) {
      CAPTURE(input);
      CHECK_NOTHROW(find_reader(folder.filename().string()).feed(content_of(input)));
    }
  }
}

// A fuzzer whose every input is refused at the door finds nothing, and does not say so.
TEST_CASE("every seed reaches the simulator") {
  for (const fs::path& folder : fs::directory_iterator(LINKCAST_FUZZ_SEEDS)) {
    for (const fs::path& input : fs::directory_iterator(folder)) {
      CAPTURE(input);
      CHECK(find_reader(folder.filename().string()).feed(content_of(input)));
    }
  }
}

}  // namespace
}  // namespace linkcast::fuzz
