#pragma once

#include <string_view>

namespace linkcast::fuzz {

struct Reader {
  std::string_view name;
  bool takes_protobuf = false;
  // Takes the input along a user's path, as far as a prediction. False if it is refused properly; any other exception,
  // and any broken promise, escapes.
  bool (*feed)(std::string_view input) = nullptr;
};

// Throws if there is none of that name.
const Reader& find_reader(std::string_view name);

}  // namespace linkcast::fuzz
