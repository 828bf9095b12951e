#include "traces/importers/json_splitter.hpp"

#include <fmt/core.h>

#include <algorithm>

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

class Splitter {
 public:
  Splitter(InputFile& file, const JsonBatchHandler& handle) : file_(file), handle_(handle) {}

  bool document() {
    const bool whole = skip_to("{[") == '[' ? array("") : object();
    if (whole && skip_to("{[") != '\0') {
      file_.fail(
          fmt::format("more JSON follows the first document at byte {}; give one trace per file", file_.offset()));
    }
    return whole;
  }

 private:
  bool object() {
    file_.skip(1);
    std::string key;
    while (const char next = skip_to("\"{[}")) {
      if (next == '}') {
        file_.skip(1);
        return true;
      }
      if (next == '[') {
        if (!array(key)) return false;
        continue;
      }
      const std::string_view value = whole_value();
      if (value.empty()) return false;
      key = value.substr(1, value.size() - 2);  // whatever comes last before an array is its key
      file_.skip(value.size());
    }
    return false;
  }

  bool array(std::string_view key) {
    file_.skip(1);
    while (const char next = skip_to("\"{[]")) {
      if (next == ']') {
        file_.skip(1);
        return true;
      }
      std::string_view elements = whole_value();
      if (elements.empty()) return false;
      if (elements.size() < window_bytes) elements = whole_objects(file_.peek(window_bytes), elements.size());
      batch_.assign("[").append(elements).append("]");
      if (next == '{') handle_(key, batch_, file_.offset());
      file_.skip(elements.size());
    }
    return false;
  }

  // Extends the element that ends at `end` over the whole objects that follow it in the window.
  static std::string_view whole_objects(std::string_view window, std::size_t end) {
    while (true) {
      const std::size_t next = window.find_first_not_of(" \t\r\n,", end);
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

  // Moves to the next of `wanted` and returns it, or '\0' at the end of the file.
  char skip_to(std::string_view wanted) {
    for (std::string_view window; !(window = file_.peek(4096)).empty();) {
      const std::size_t at = window.find_first_of(wanted);
      file_.skip(std::min(at, window.size()));
      if (at != std::string_view::npos) return window[at];
    }
    return '\0';
  }

  InputFile& file_;
  const JsonBatchHandler& handle_;
  std::string batch_;
};

}  // namespace

bool split_json_arrays(InputFile& file, const JsonBatchHandler& handle) { return Splitter(file, handle).document(); }

}  // namespace linkcast
