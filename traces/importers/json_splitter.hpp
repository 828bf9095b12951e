#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "traces/input_file.hpp"

namespace linkcast {

// Receives some elements of the top-level array `key` as a JSON array of their own, and their offset in the file.
using JsonBatchHandler = std::function<void(std::string_view key, std::string& batch, std::uint64_t offset)>;

// Receives a whole number at the top level.
using JsonNumberHandler = std::function<void(std::string_view key, std::int64_t number)>;

// Cuts the arrays of objects at the top of a JSON document into batches of about a megabyte, because simdjson needs a
// whole document in memory and takes at most 4 GB. A document that is itself an array has the empty key.
// Returns false if the file ends before the document does.
bool split_json_arrays(InputFile& file, const JsonNumberHandler& handle_number, const JsonBatchHandler& handle);

}  // namespace linkcast
