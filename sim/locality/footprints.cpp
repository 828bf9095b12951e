#include "sim/locality/footprints.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <sstream>
#include <unordered_map>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "traces/input_file.hpp"

namespace linkcast::locality {
namespace {

// Some 25 million touches, whose graph takes about 4 GiB.
constexpr std::size_t largest_footprints_bytes = 512 * mebibyte;
constexpr std::uint64_t most_partitions = 8;
constexpr std::uint64_t most_sampling = 1 << 20;
constexpr std::string_view record_again = "save it again with FootprintRecorder of linkcast/blocks.cuh";

std::string whole_text(const std::string& path) {
  traces::InputFile file(path);
  std::string bytes;
  for (std::string_view part; !(part = file.peek(mebibyte)).empty(); file.skip(part.size())) {
    if (bytes.append(part).size() > largest_footprints_bytes) {
      file.fail(
          fmt::format("it has over {}; record it with a higher sampling", format_bytes(largest_footprints_bytes)));
    }
  }
  std::string text = to_utf8(bytes);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

Index count_in(simdjson::ondemand::object& object, std::string_view key, std::uint64_t most) {
  std::uint64_t value = 0;
  if (object[key].get(value) != simdjson::SUCCESS || value == 0 || value > most) {
    throw ValueError(fmt::format("\"{}\" is not a whole number from 1 to {}", key, most));
  }
  return static_cast<Index>(value);
}

void add_blocks(simdjson::ondemand::array blocks, Footprints& footprints) {
  std::unordered_map<std::uint64_t, Index> numbers;
  std::vector<Index> latest;  // by line: where it last stands in `touches`
  for (simdjson::ondemand::array block : blocks) {
    for (simdjson::ondemand::array pair : block) {
      std::array<std::uint64_t, 2> values{};
      std::size_t count = 0;
      for (const std::uint64_t value : pair) values[std::min<std::size_t>(count++, 1)] = value;
      if (count != 2 || values[1] == 0 || values[1] >> (2 * sectors_in_line) != 0) {
        throw ValueError(fmt::format("block {} has an entry that is no [line, sectors]", footprints.blocks()));
      }
      const Index line = numbers.try_emplace(values[0], numbers.size()).first->second;
      latest.resize(numbers.size(), none);
      if (latest[line] == none || latest[line] < footprints.starts.back()) {
        latest[line] = static_cast<Index>(footprints.touches.size());
        footprints.touches.push_back({line});
      }
      Touch& touch = footprints.touches[latest[line]];
      touch.read |= static_cast<std::uint8_t>(values[1] % (1 << sectors_in_line));
      touch.written |= static_cast<std::uint8_t>(values[1] >> sectors_in_line);
    }
    if (footprints.blocks() == most_blocks) throw ValueError(fmt::format("it has over {} blocks", most_blocks));
    footprints.starts.push_back(static_cast<Index>(footprints.touches.size()));
  }
  footprints.lines = static_cast<Index>(numbers.size());
}

Footprints parse_footprints(const simdjson::padded_string& text) {
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document = parser.iterate(text);
  simdjson::ondemand::object root = document.get_object();
  count_in(root, "format", footprints_format);
  Footprints footprints{.l2_bytes = count_in(root, "l2_bytes", gibibyte),
                        .l2_partitions = count_in(root, "l2_partitions", most_partitions),
                        .resident_blocks = count_in(root, "resident_blocks", most_blocks),
                        .sampling = count_in(root, "sampling", most_sampling)};
  add_blocks(root["blocks"], footprints);
  return footprints;
}

}  // namespace

Index Footprints::lines_in_partition() const {
  return static_cast<Index>(std::clamp<std::uint64_t>(l2_bytes / l2_partitions / line_bytes / sampling, 1, none));
}

Footprints read_footprints(const std::string& path) {
  Footprints footprints;
  try {
    footprints = parse_footprints(whole_text(path));
  } catch (const ValueError& error) {
    throw InputError(fmt::format("{}: {}; {}", printable(path), error.what(), record_again));
  } catch (const simdjson::simdjson_error&) {
    throw InputError(fmt::format("{}: it is cut off, or holds no footprints; {}", printable(path), record_again));
  }
  if (std::ranges::none_of(footprints.touches, &Touch::read)) {
    throw InputError(printable(path) +
                     ": no block read anything; load through read(), or record with a lower sampling");
  }
  return footprints;
}

BlockOrder read_order(const std::string& path, Index blocks) {
  const auto fail = [&](const std::string& problem) {
    throw InputError(fmt::format("{}: {}; list each block from 0 to {} once", printable(path), problem, blocks - 1));
  };
  std::istringstream words(whole_text(path));
  std::vector<bool> seen(blocks);
  BlockOrder order;
  for (std::string word; words >> word;) {
    Index block = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), block);
    if (error != std::errc() || *end != '\0' || block >= blocks) fail(quote(word) + " is no block's number");
    if (seen[block]) fail(fmt::format("block {} is there twice", block));
    seen[block] = true;
    order.push_back(block);
  }
  if (order.size() < blocks) fail(fmt::format("it has only {} blocks", order.size()));
  return order;
}

std::string order_text(const BlockOrder& order) { return fmt::format("{}\n", fmt::join(order, "\n")); }

}  // namespace linkcast::locality
