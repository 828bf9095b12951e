#pragma once

#include <string>
#include <string_view>

#include "models/system.hpp"

namespace linkcast::yaml {

// The newest version of the system file format (docs/reference/files.md). All older versions still load.
inline constexpr int system_format = 1;

// Parses a system file. `file_name` appears in errors, names the system if the file does not, and is the base of a
// relative `extends`. Throws InputError.
models::System parse_system(std::string_view yaml, const std::string& file_name);

// Writes a complete system file, without `extends`. Values have four significant digits.
std::string to_yaml(const models::System& system);

// A regime as it stands in a row of `collectives`: "start: 5 us, step: 1 us, ...".
std::string regime_fields(const models::Regime& regime);

}  // namespace linkcast::yaml
