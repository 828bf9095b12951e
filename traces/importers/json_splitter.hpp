#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "traces/input_file.hpp"

namespace linkcast::traces {

// Reads some elements of a top-level array at a time. Several readers may parse at once.
class JsonBatchReader {
 public:
  virtual ~JsonBatchReader() = default;

  // `count` elements of the array `key`, as a JSON array of their own. False if that is not what the batch parses as.
  virtual bool parse(std::string_view key, std::string& batch, std::size_t count) = 0;
  // Hands over what was parsed last, while its batch is unchanged. Calls come one at a time, in the file's order.
  virtual void deliver() = 0;
};

class JsonHandler {
 public:
  virtual ~JsonHandler() = default;

  virtual std::unique_ptr<JsonBatchReader> new_reader() = 0;
  // A whole number at the top level.
  virtual void take_number(std::string_view key, std::int64_t number) = 0;
  // An object at the top level, which may be malformed.
  virtual void take_object(std::string_view key, std::string_view object) = 0;
};

struct JsonDamage {
  bool cut_short = false;
  std::uint64_t mended = 0;  // elements
  std::uint64_t unreadable = 0;
};

// Cuts the arrays of objects at the top of a JSON document into batches, because simdjson needs a whole document in
// memory and takes at most 4 GB, and so that all cores can parse. A document that is itself an array has the empty key.
//
// A malformed element is mended or counted. Damage between elements could hide any amount, and is refused.
JsonDamage split_json_arrays(InputFile& file, JsonHandler& handler);

}  // namespace linkcast::traces
