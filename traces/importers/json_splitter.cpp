#include "traces/importers/json_splitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <optional>
#include <vector>

#include "models/base/parallel.hpp"
#include "models/base/pipeline.hpp"
#include "traces/importers/json_text.hpp"
#include "traces/records.hpp"

namespace linkcast::traces {
namespace {

using json_text::separators;

constexpr std::size_t window_bytes = std::size_t{128} << 10;  // with its index, it stays in a core's own cache
constexpr std::size_t max_element_bytes = std::size_t{64} << 20;
// Reading and delivering take over a tenth of the time and cannot be shared, so further threads would only wait.
constexpr std::size_t most_parsers = 12;

// By its own brackets if another element or the array's end follows there, and else by the start of the next event.
std::size_t element_end(std::string_view text) {
  const std::size_t by_next = json_text::event_end(text);
  const std::size_t by_brackets = json_text::value_end(text.substr(0, by_next));
  const std::size_t after = text.find_first_not_of(separators, by_brackets);
  const bool fits = after == json_text::unfinished || text[after] == '{' || text[after] == ']';
  return by_next == json_text::unfinished || (by_brackets != json_text::unfinished && fits) ? by_brackets : by_next;
}

class Splitter {
 public:
  Splitter(InputFile& file, JsonHandler& handler) : file_(file), handler_(handler) { add_parsers(1); }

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
  struct Parser {
    std::unique_ptr<JsonBatchReader> reader;
    std::string batch;  // "[", text of the file, and once it is parsed "]"
  };

  void add_parsers(std::size_t count) {
    while (parsers_.size() < count) parsers_.push_back({handler_.new_reader()});
  }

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

  // The elements of a batch that fails are then taken one by one.
  bool take_batch(std::string_view key) {
    Parser& parser = parsers_.front();
    parser.batch.assign("[").append(file_.peek(window_bytes));
    const auto [count, end] = json_text::leading_objects(parser.batch);
    parser.batch.resize(end);
    if (count == 0 || !parser.reader->parse(key, parser.batch += ']', count)) {
      suspect_until_ = file_.offset() + (count > 0 ? end - 1 : window_bytes);
      return false;
    }
    parser.reader->deliver();
    file_.skip(end - 1);
    const bool goes_on = end > window_bytes / 2 && next_token() == '{';
    if (goes_on) take_batches_in_parallel(key);
    return true;
  }

  // Where an element ends is known only once all before it are scanned. So batches are cut where one seems to end, and
  // each batch that parses to its end proves the next one's start. From the first that does not, the text goes back.
  void take_batches_in_parallel(std::string_view key) {
    const std::size_t threads = std::min(usable_cores(), most_parsers);
    add_parsers(threads);
    std::atomic<bool> has_stopped = false;
    std::string untaken;
    const auto cut = [&](std::size_t worker) {
      try {
        const std::string_view text = has_stopped ? "" : json_text::likely_objects(file_.peek(window_bytes));
        parsers_[worker].batch.assign("[").append(text);
        file_.skip(text.size());
        return !text.empty();
      } catch (const TraceError&) {
        return false;  // an earlier batch may hold an earlier fault. If not, the next read throws this again
      }
    };
    run_pipeline(threads, cut, [&](std::size_t worker, const Turn& turn) {
      std::string& batch = parsers_[worker].batch;
      const auto [count, end] = json_text::leading_objects(batch);
      const std::string rest = batch.substr(count == 0 ? 1 : end);
      batch.resize(batch.size() - rest.size());
      batch += ']';
      const bool is_whole = count > 0 && rest.find_first_not_of(separators) == rest.npos;
      const bool is_parsed = is_whole && parsers_[worker].reader->parse(key, batch, count);
      turn.wait();
      if (is_parsed && !has_stopped) return parsers_[worker].reader->deliver();
      has_stopped = true;
      untaken.append(batch, 1, batch.size() - 2).append(rest);
    });
    file_.put_back(untaken);
  }

  // False if the file ends inside it.
  bool take_element(std::string_view key) {
    const std::string_view element = whole_value(element_end);
    if (element.empty()) return false;
    const auto take = [&](std::string_view text) {
      Parser& parser = parsers_.front();
      const bool is_parsed = parser.reader->parse(key, parser.batch.assign("[").append(text).append("]"), 1);
      if (is_parsed) parser.reader->deliver();
      return is_parsed;
    };
    // An element that had to be cut where the next one starts may hide part of another.
    if (json_text::value_end(element) != element.size()) {
      ++damage_.unreadable;
    } else if (!take(element)) {
      const bool mended = take(json_text::mended(element));
      damage_.mended += mended ? 1 : 0;
      damage_.unreadable += mended ? 0 : 1;
    }
    file_.skip(element.size());
    return true;
  }

  bool skip_value(std::string_view key) {
    const std::optional<char> first = next_token();
    if (!first) return false;
    if (*first == '"' || *first == '{' || *first == '[') {
      const std::string_view value = whole_value();
      if (value.starts_with('{')) handler_.take_object(key, value);
      file_.skip(value.size());
      return !value.empty();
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
  std::string_view whole_value(std::size_t (*find_end)(std::string_view) = json_text::value_end) {
    for (std::size_t size = 4096; size <= max_element_bytes; size *= 4) {
      const std::string_view window = file_.peek(size);
      const std::size_t end = find_end(window);
      const bool file_ends = window.size() < size;
      // Whether a quote ends its string depends on what follows it.
      if (end < window.size() || (end == window.size() && file_ends)) return window.substr(0, end);
      if (file_ends) return {};
    }
    file_.fail(fmt::format("the JSON value at byte {} is over {} MiB, so the file is damaged or no trace",
                           file_.offset(), max_element_bytes >> 20));
  }

  // Moves past any of `skipped`, and returns what follows unless the file ends.
  std::optional<char> skip_all(std::string_view skipped) {
    for (std::string_view window; !(window = file_.peek(4096)).empty();) {
      const std::size_t at = window.find_first_not_of(skipped);
      file_.skip(std::min(at, window.size()));
      if (at != std::string_view::npos) return window[at];
    }
    return std::nullopt;
  }

  // A host that crashes can leave zeros in place of a file's end.
  std::optional<char> next_token() {
    const std::optional<char> next = skip_all(separators);
    if (next != '\0') return next;
    if (skip_all({"\0", 1})) malformed();
    return std::nullopt;
  }

  InputFile& file_;
  JsonHandler& handler_;
  std::vector<Parser> parsers_;      // by worker
  std::uint64_t suspect_until_ = 0;  // an offset
  JsonDamage damage_;
};

}  // namespace

JsonDamage split_json_arrays(InputFile& file, JsonHandler& handler) { return Splitter(file, handler).document(); }

}  // namespace linkcast::traces
