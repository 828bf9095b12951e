#include "traces/importers/json_splitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "traces/importers/json_text.hpp"

namespace linkcast {
namespace {

using json_text::separators;

constexpr std::size_t window_bytes = std::size_t{128} << 10;  // with its index, it stays in a core's own cache
constexpr std::size_t max_element_bytes = std::size_t{64} << 20;

class Splitter {
 public:
  Splitter(InputFile& file, JsonHandler& handler) : file_(file), handler_(handler) {}

  JsonDamage document() {
    damage_.cut_short = !(next_token() == '[' ? array("") : object());
    if (const std::optional<char> more = next_token(); !damage_.cut_short && more) {
      if (*more != '{' && *more != '[') malformed();
      file_.fail(
          fmt::format("more JSON follows the first document at byte {}; give one trace per file", file_.offset()));
    }
    return damage_;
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
      if (file_.offset() >= suspect_until_ && take_batch(key)) continue;
      if (!take_element(key)) return false;
    }
    return false;
  }

  // False if it could not move on. What is left of a batch with a malformed element is then taken one by one.
  bool take_batch(std::string_view key) {
    batch_.assign("[").append(file_.peek(window_bytes));
    const std::size_t end = json_text::objects_end(batch_);
    if (end == 0) return false;
    batch_.resize(end);
    const std::optional<std::size_t> taken = handler_.take_elements(key, batch_ += ']');
    if (!taken) {
      file_.skip(end - 1);
      return true;
    }
    suspect_until_ = file_.offset() + end - 1;
    for (std::size_t element = 0; element < *taken && next_token() == '{'; ++element) file_.skip(whole_value().size());
    return true;
  }

  // False if the file ends inside it.
  bool take_element(std::string_view key) {
    const std::string_view element = whole_value();
    if (element.empty()) return false;
    const auto take = [&](std::string_view text) {
      return handler_.take_elements(key, batch_.assign("[").append(text).append("]")).value_or(1) > 0;
    };
    if (!take(element)) ++(take(json_text::mended(element)) ? damage_.mended : damage_.unreadable);
    file_.skip(element.size());
    return true;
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
        std::from_chars(scalar.data(), scalar.data() + scalar.size(), number).ec == std::errc()) {
      handler_.take_number(key, number);
    }
    file_.skip(scalar.size());
    return true;
  }

  // The value at the read position; empty if the file ends inside it.
  std::string_view whole_value() {
    for (std::size_t size = 4096; size <= max_element_bytes; size *= 4) {
      const std::string_view window = file_.peek(size);
      const std::size_t end = json_text::value_end(window);
      const bool file_ends = window.size() < size;
      // Whether a quote ends its string depends on what follows it.
      if (end < window.size() || (end == window.size() && file_ends)) return window.substr(0, end);
      if (file_ends) return {};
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
  JsonHandler& handler_;
  std::string batch_;
  std::uint64_t suspect_until_ = 0;  // an offset
  JsonDamage damage_;
};

}  // namespace

JsonDamage split_json_arrays(InputFile& file, JsonHandler& handler) { return Splitter(file, handler).document(); }

}  // namespace linkcast
