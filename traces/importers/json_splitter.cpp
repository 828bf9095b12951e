#include "traces/importers/json_splitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

namespace linkcast {
namespace {

constexpr std::size_t window_bytes = std::size_t{1} << 20;
constexpr std::size_t max_element_bytes = std::size_t{64} << 20;
constexpr std::size_t unfinished = std::string_view::npos;

// One past the quote that closes the string opening at `text[at]`.
std::size_t string_end(std::string_view text, std::size_t at) {
  for (++at; at < text.size(); ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return unfinished;
}

// One past the string, object or array that opens at `text[at]`.
std::size_t value_end(std::string_view text, std::size_t at) {
  std::size_t depth = 0;
  while (at < text.size()) {
    const char c = text[at];
    at = c == '"' ? string_end(text, at) : at + 1;
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (depth == 0) return at;
  }
  return unfinished;
}

constexpr std::string_view separators = " \t\r\n,";

class Splitter {
 public:
  Splitter(InputFile& file, const JsonNumberHandler& handle_number, const JsonBatchHandler& handle)
      : file_(file), handle_number_(handle_number), handle_(handle) {}

  bool document() {
    const bool whole = next_token() == '[' ? array("") : object();
    if (const std::optional<char> more = next_token(); whole && more) {
      if (*more != '{' && *more != '[') malformed();
      file_.fail(
          fmt::format("more JSON follows the first document at byte {}; give one trace per file", file_.offset()));
    }
    return whole;
  }

 private:
  [[noreturn]] void malformed() const {
    file_.fail(fmt::format("the JSON is malformed at byte {}; export the trace again", file_.offset()));
  }

  bool object() {
    file_.skip(1);
    while (const std::optional<char> next = next_token()) {
      if (next == '}') {
        file_.skip(1);
        return true;
      }
      if (next != '"') malformed();
      const std::string quoted_key(whole_value());
      file_.skip(quoted_key.size());
      const std::optional<char> colon = next_token();
      if (quoted_key.empty() || !colon) return false;
      if (colon != ':') malformed();
      file_.skip(1);
      const std::string_view key = std::string_view(quoted_key).substr(1, quoted_key.size() - 2);
      if (!(next_token() == '[' ? array(key) : skip_value(key))) return false;
    }
    return false;
  }

  bool array(std::string_view key) {
    file_.skip(1);
    bool holds_objects = false;
    while (const std::optional<char> next = next_token()) {
      if (next == ']') {
        file_.skip(1);
        return true;
      }
      if (next != '{') {
        if (holds_objects) malformed();
        if (!skip_value({})) return false;
        continue;
      }
      holds_objects = true;
      std::string_view elements = whole_value();
      if (elements.empty()) return false;
      if (const std::size_t size = elements.size(); size < window_bytes) {
        elements = whole_objects(file_.peek(window_bytes), size);
      }
      batch_.assign("[").append(elements).append("]");
      handle_(key, batch_, file_.offset());
      file_.skip(elements.size());
    }
    return false;
  }

  bool skip_value(std::string_view key) {
    const std::optional<char> first = next_token();
    if (!first) return false;
    if (*first == '"' || *first == '{' || *first == '[') {
      const std::size_t size = whole_value().size();
      file_.skip(size);
      return size > 0;
    }
    const std::string_view window = file_.peek(256);
    const std::string_view scalar = window.substr(0, window.find_first_not_of("+-.0123456789Eaeflnrstu"));
    if (scalar.empty()) malformed();
    if (std::int64_t number = 0;
        std::from_chars(scalar.data(), scalar.data() + scalar.size(), number).ec == std::errc())
      handle_number_(key, number);
    file_.skip(scalar.size());
    return true;
  }

  // Extends the element that ends at `end` over the whole objects that follow it in the window.
  static std::string_view whole_objects(std::string_view window, std::size_t end) {
    while (true) {
      const std::size_t next = window.find_first_not_of(separators, end);
      const std::size_t next_end = next < window.size() && window[next] == '{' ? value_end(window, next) : unfinished;
      if (next_end == unfinished) return window.substr(0, end);
      end = next_end;
    }
  }

  // The value at the read position; empty if the file ends inside it.
  std::string_view whole_value() {
    for (std::size_t size = 4096; size <= max_element_bytes; size *= 4) {
      const std::string_view window = file_.peek(size);
      if (const std::size_t end = value_end(window, 0); end != unfinished) return window.substr(0, end);
      if (window.size() < size) return {};
    }
    file_.fail(fmt::format("the JSON value at byte {} is over {} MiB, so the file is damaged or no trace",
                           file_.offset(), max_element_bytes >> 20));
  }

  // Moves past separators, and returns what follows them unless the file ends.
  std::optional<char> next_token() {
    for (std::string_view window; !(window = file_.peek(4096)).empty();) {
      const std::size_t at = window.find_first_not_of(separators);
      file_.skip(std::min(at, window.size()));
      if (at != std::string_view::npos) return window[at];
    }
    return std::nullopt;
  }

  InputFile& file_;
  const JsonNumberHandler& handle_number_;
  const JsonBatchHandler& handle_;
  std::string batch_;
};

}  // namespace

bool split_json_arrays(InputFile& file, const JsonNumberHandler& handle_number, const JsonBatchHandler& handle) {
  return Splitter(file, handle_number, handle).document();
}

}  // namespace linkcast
