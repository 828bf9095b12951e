#include "models/figure_names.hpp"

#include <algorithm>

namespace linkcast::models {
namespace {

struct LinkWords {
  std::string_view key;
  std::string_view name;
  PerDirection<std::string_view> directions;
};

constexpr std::array<LinkWords, 9> link_words{{
    {host_link_key, "host-link", copy_words},
    {"uplink", "PCIe-uplink", copy_words},
    {"socket", "CPU-to-CPU", copy_words},
    {"memory", "host-memory", storage_words},
    {"cxl", "CXL-memory", storage_words},
    {"drive", "drive", storage_words},
    {"file_server", "file-server", storage_words},
    {"nvlink", "NVLink", peer_words},
    {"network", "network", peer_words},
}};

LinkWords words_for(std::string_view key) {
  const auto* known = std::ranges::find(link_words, key, &LinkWords::key);
  return known == link_words.end() ? LinkWords{key, key, copy_words} : *known;
}

}  // namespace

std::string_view link_in_words(std::string_view key) { return words_for(key).name; }

std::string traffic_in_words(std::string_view key, Direction direction, std::string_view qualifier) {
  const LinkWords words = words_for(key);
  std::string text;
  if (key != host_link_key) text.append(words.name).append(" ");
  if (!qualifier.empty()) text.append(qualifier).append(" ");
  return text.append(words.directions[direction]);
}

}  // namespace linkcast::models
