#pragma once

// The keys, times, numbers and ids of a PyTorch trace, in every form that profilers write. They are inline because
// reading them is most of an import's time.

#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "traces/importers/fitted.hpp"
#include "traces/records.hpp"

namespace linkcast::traces::pytorch_values {

namespace json = simdjson::ondemand;

using Number = std::optional<std::uint64_t>;

// The first eight characters of a key as one number, to switch on. A key of eight or more needs comparing as well.
constexpr std::uint64_t key_start(const char* key) {
  std::uint64_t start = 0;
  for (int at = 0; at < 8 && key[at] != '"' && key[at] != '\0'; ++at) {
    start = start << 8 | static_cast<unsigned char>(key[at]);
  }
  return start;
}

// Copying a field out, or passing a value by copy, stalls the CPU on stores that it has just made: half of the parsing.
inline json::field& field_in(simdjson::simdjson_result<json::field>& result) {
  if (result.error() != simdjson::SUCCESS) throw simdjson::simdjson_error(result.error());
  return result.value_unsafe();
}

// A number's or a string's text as it stands in the file.
inline std::string_view bare_token(json::value& value) {
  std::string_view token = value.raw_json_token();
  token.remove_prefix(!token.empty() && token.front() == '"' ? 1 : 0);
  // Nothing below a space is valid JSON but white space.
  while (!token.empty() && (token.back() == '"' || static_cast<unsigned char>(token.back()) <= ' '))
    token.remove_suffix(1);
  return token;
}

// Moves the digits at the start of `text` to the end of `number`, and returns how many there were.
inline std::size_t append_digits(std::string_view& text, std::uint64_t& number) {
  std::size_t count = 0;
  for (; count < text.size() && text[count] >= '0' && text[count] <= '9'; ++count) {
    number = number * 10 + static_cast<unsigned>(text[count] - '0');
  }
  text.remove_prefix(count);
  return count;
}

// The form that Kineto writes: at most 16 digits, and at most three decimals.
inline std::optional<Nanoseconds> plain_microseconds(std::string_view text) {
  constexpr std::uint64_t scales[] = {1000, 100, 10, 1};
  std::uint64_t number = 0;
  const std::size_t digits = append_digits(text, number);
  if (!text.empty() && text.front() == '.') text.remove_prefix(1);
  const std::size_t decimals = append_digits(text, number);
  if (!text.empty() || digits == 0 || digits > 16 || decimals > 3) return std::nullopt;
  number *= scales[decimals];
  return number < latest_time.count() / 1000 * 1000 ? std::optional(Nanoseconds(number)) : std::nullopt;
}

// Microseconds with decimals. The parts are read apart: one double would lose an epoch timestamp's nanoseconds.
inline std::optional<Nanoseconds> microseconds(json::value& value) {
  const std::string_view token = bare_token(value);
  if (const std::optional<Nanoseconds> plain = plain_microseconds(token)) return plain;
  const char* const end = token.data() + token.size();
  std::int64_t whole = 0;
  const auto [rest, error] = std::from_chars(token.data(), end, whole);
  constexpr std::int64_t limit = latest_time.count() / 1000;
  if (error != std::errc() || token.front() == '-' || whole >= limit) return std::nullopt;

  if (std::any_of(rest, end, [](char c) { return c == 'e' || c == 'E'; })) {
    long double number = 0;
    const bool valid = std::from_chars(token.data(), end, number).ptr == end && number < limit;
    return valid ? std::optional(Nanoseconds(std::llround(number * 1000))) : std::nullopt;
  }
  double fraction = 0;
  if (rest != end && *rest != '.') return std::nullopt;
  std::from_chars(rest, end, fraction);
  return Nanoseconds(whole * 1000 + std::llround(fraction * 1e3));
}

inline Number natural(json::value& value) {
  std::uint64_t number = 0;
  if (value.get(number) == simdjson::SUCCESS) return number;
  if (const std::string_view token = bare_token(value); value.type() == json::json_type::string) {
    const auto [rest, error] = std::from_chars(token.data(), token.data() + token.size(), number);
    return error == std::errc() && rest == token.data() + token.size() ? Number(number) : std::nullopt;
  }
  // A trace that has been through a data frame writes 4 as 4.0.
  double real = -1;
  const bool whole = value.get(real) == simdjson::SUCCESS && real >= 0 && real < 0x1p53 && real == std::floor(real);
  return whole ? Number(static_cast<std::uint64_t>(real)) : std::nullopt;
}

inline std::uint32_t narrow(Number number) { return fitted<std::uint32_t>(number.value_or(0)); }

// Throws for a bad escape, which the splitter then mends.
inline std::string_view text(json::value& value) {
  return value.type() == json::json_type::string ? std::string_view(value.get_string()) : "";
}

inline std::uint64_t volume(json::value& dimensions) {
  if (dimensions.type() != json::json_type::array) return 0;
  std::uint64_t product = 1;
  for (json::value extent : dimensions.get_array()) product *= natural(extent).value_or(0);
  return product;
}

inline std::string_view without_fraction(std::string_view token) {
  return token.ends_with(".0") ? token.substr(0, token.size() - 2) : token;
}

// Ids come as numbers of any sign and size, and as strings. Equal digits mean the same thing.
inline std::uint64_t identifier(json::value& value) {
  const std::string_view token = without_fraction(bare_token(value));
  std::int64_t id = 0;
  const auto [rest, error] = std::from_chars(token.data(), token.data() + token.size(), id);
  return error == std::errc() && rest == token.data() + token.size() ? id : std::hash<std::string_view>()(token);
}

// -1 is Kineto's "unknown". Other negative ids are 32-bit ones that have wrapped.
inline std::uint64_t correlation(json::value& value) {
  if (value.type() == json::json_type::null) return 0;
  const std::uint64_t id = identifier(value);
  return id == static_cast<std::uint64_t>(-1) ? 0 : id;
}

template <class Read>
void read_each(json::value& list, Read read) {
  if (list.type() != json::json_type::array) return;
  for (json::value element : list.get_array()) read(element);
}

}  // namespace linkcast::traces::pytorch_values
