#pragma once

#include <array>
#include <string>
#include <string_view>

#include "models/system.hpp"

namespace linkcast::models {

// A system file has "h2d" and "d2h" figures on every link. In output, they get the words that suit the kind of link.
inline constexpr PerDirection<std::string_view> copy_words{"upload", "download"};
inline constexpr PerDirection<std::string_view> storage_words{"read", "write"};
inline constexpr PerDirection<std::string_view> peer_words{"receive", "send"};
inline constexpr std::array direction_words{copy_words, storage_words, peer_words};

// A link's key as a word to put before a figure: "PCIe-uplink" for "uplink". A key of the user's own stays as it is.
std::string_view link_in_words(std::string_view key);

// One direction of a link, to put before "bandwidth" or "latency": "NVLink send", or "pageable upload" with the
// `qualifier` "pageable". The host link goes without saying.
std::string traffic_in_words(std::string_view key, Direction direction, std::string_view qualifier = {});

}  // namespace linkcast::models
