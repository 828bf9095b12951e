#pragma once

#include <string>
#include <string_view>

// Puts fuzzed content inside the checksums and structures that would stop nearly every mutation of a whole file.

namespace linkcast::fuzz {

std::string pack_gzip(std::string_view content);
std::string pack_zstd(std::string_view content);

// A .lct file whose one chunk is this protobuf.
std::string frame_lct(std::string_view chunk);

// An SQLite file from lines of words. "#TABLE key* column..." starts a table, where a star marks the integer key, and
// the other lines are its rows. A word is a number if it reads as one, "-" is NULL, and anything else is text.
std::string build_database(std::string_view tables);

}  // namespace linkcast::fuzz
