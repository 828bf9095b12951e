#include "traces/importers/json_text.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <utility>

namespace linkcast::traces::json_text {
namespace {

constexpr std::string_view spaces = " \t\r\n";

// Where the text goes on after `at`, past any of `skipped`.
std::size_t skip(std::string_view text, std::size_t at, std::string_view skipped = spaces) {
  return std::min(text.find_first_not_of(skipped, at + 1), text.size());
}

// The text's end counts as a comma.
char char_at(std::string_view text, std::size_t at) { return at < text.size() ? text[at] : ','; }

bool is_one_of(char c, std::string_view choices) { return choices.find(c) != std::string_view::npos; }

// A key's colon follows, or brackets close and then the value, the line or the document is over.
bool can_end_string(std::string_view text, std::size_t quote) {
  using namespace std::string_view_literals;
  const std::size_t next = skip(text, quote);
  if (!is_one_of(char_at(text, next), "}]")) return is_one_of(char_at(text, next), ",:\0"sv);
  return is_one_of(char_at(text, skip(text, next, " \t}]")), ",\r\n{\0"sv);
}

// A quote, a comma and the start of a key. After a backslash that is no valid JSON, but a name that ends in one.
bool is_before_key(std::string_view text, std::size_t quote) {
  const std::size_t comma = skip(text, quote);
  const std::size_t key = skip(text, comma);
  return char_at(text, quote) == '"' && char_at(text, comma) == ',' && char_at(text, key) == '"' &&
         std::isalpha(static_cast<unsigned char>(char_at(text, key + 1))) != 0;
}

// One past the quote that closes the string opening at `text[at]`.
std::size_t string_end(std::string_view text, std::size_t at) {
  for (++at; at < text.size(); ++at) {
    if (text[at] == '"' && can_end_string(text, at)) return at + 1;
    if (text[at] == '\\' && !is_before_key(text, at + 1)) ++at;
  }
  return unfinished;
}

// The length of the valid escape that `text` starts with, or 0.
std::size_t escape_length(std::string_view text) {
  if (text.size() >= 2 && is_one_of(text[1], "\"\\/bfnrt")) return 2;
  const auto code_unit = [text](std::size_t at) {
    unsigned unit = 0;
    const bool valid = text.size() >= at + 6 && text.substr(at, 2) == "\\u" &&
                       std::from_chars(&text[at + 2], &text[at + 2] + 4, unit, 16).ptr == &text[at + 2] + 4;
    return valid ? static_cast<int>(unit) : -1;
  };
  const int first = code_unit(0);
  if (first < 0) return 0;
  if (first >> 11 != 0xd800 >> 11) return 6;
  return first >> 10 == 0xd800 >> 10 && code_unit(6) >> 10 == 0xdc00 >> 10 ? 12 : 0;
}

void append_escaped(std::string& out, std::string_view content) {
  while (!content.empty()) {
    const char c = content.front();
    const std::size_t escape = c == '\\' ? escape_length(content) : 0;
    if (escape > 0) {
      out += content.substr(0, escape);
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
    content.remove_prefix(std::max<std::size_t>(escape, 1));
  }
}

// Finds braces and backslashes, and counts the quotes that it passes. Every byte of a trace comes through here, so it
// looks at 64 at a time, with the compiler's vector type.
class BraceFinder {
 public:
  explicit BraceFinder(std::string_view text) : text_(text) {
    text.copy(last_.data(), block_bytes, text.size() / block_bytes * block_bytes);
  }

  // The position of the next one, or `unfinished`.
  std::size_t next() {
    if (found_ == 0 && !skip_plain_blocks()) return unfinished;
    const std::uint64_t lowest = found_ & -found_;
    found_ ^= lowest;
    passed_quotes_ ^= quotes_ & (lowest - 1);
    quotes_ &= ~(lowest - 1);
    return next_block_ - block_bytes + std::countr_zero(lowest);
  }

  bool has_passed_odd_quotes() const { return __builtin_parityll(passed_quotes_) != 0; }

 private:
  static constexpr std::size_t block_bytes = 64;
  using Bytes = signed char __attribute__((vector_size(16)));
  using Halves = std::uint64_t __attribute__((vector_size(16)));

  // A bit for each byte that a comparison has set.
  static std::uint64_t bits_of(Bytes matches) {
#ifdef __SSE2__
    return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(matches)));
#else
    const auto gather = [](std::uint64_t half) {
      return (boost::endian::little_to_native(half) & 0x8040201008040201) * 0x0101010101010101 >> 56;
    };
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2> >(matches);
    return gather(halves[0]) | gather(halves[1]) << 8;
#endif
  }

  // False at the text's end.
  bool skip_plain_blocks() {
    std::uint64_t passed = passed_quotes_;
    std::uint64_t quotes = quotes_;
    std::uint64_t found = 0;
    std::size_t start = next_block_;
    for (; found == 0 && start < text_.size(); start += block_bytes) {
      const char* const block = start + block_bytes > text_.size() ? last_.data() : text_.data() + start;
      passed ^= std::exchange(quotes, 0);
      for (std::size_t at = 0; at < block_bytes; at += sizeof(Bytes)) {
        Bytes bytes;
        std::memcpy(&bytes, block + at, sizeof bytes);
        quotes |= bits_of(bytes == '"') << at;
        found |= bits_of(Bytes(Halves(bytes == '{') | Halves(bytes == '}') | Halves(bytes == '\\'))) << at;
      }
    }
    passed_quotes_ = passed;
    quotes_ = quotes;
    found_ = found;
    next_block_ = start;
    return found != 0;
  }

  std::string_view text_;
  std::array<char, block_bytes> last_{};  // what is left after the whole blocks
  std::size_t next_block_ = 0;
  std::uint64_t found_ = 0;          // in the block before that, and not yet returned
  std::uint64_t quotes_ = 0;         // in that block, and not yet passed
  std::uint64_t passed_quotes_ = 0;  // only the parity of its bits counts
};

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

}  // namespace

std::size_t value_end(std::string_view text) {
  std::ptrdiff_t depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (is_one_of(text[at], "{[")) ++depth;
    if (is_one_of(text[at], "}]")) --depth;
    at = text[at] == '"' ? string_end(text, at) : at + 1;
    if (depth == 0) return at;
  }
  return unfinished;
}

Objects leading_objects(const std::string& text) {
  Objects objects;
  std::size_t depth = 0;
  std::size_t escaped = unfinished;
  bool odd_escaped_quotes = false;
  BraceFinder braces(text);
  for (std::size_t at = 0; (at = braces.next()) != unfinished;) {
    const bool in_string = braces.has_passed_odd_quotes() != odd_escaped_quotes;
    if (at == escaped) continue;
    if (text[at] == '\\') {
      escaped = at + 1;
      odd_escaped_quotes = odd_escaped_quotes != (text[escaped] == '"');
    } else if (in_string) {
      // A stray quote turns strings and structure inside out.
      if (text[at] == '{' && char_at(text, skip(text, at)) == '"') break;
    } else if (text[at] == '{') {
      if (depth++ == 0) continue;
      while (is_space(text[--at])) continue;
      if (text[at] != ':' && text[at] != ',' && text[at] != '[') break;
    } else if (--depth == 0) {
      objects = {objects.count + 1, ++at};
      while (text[at] == ',' || is_space(text[at])) ++at;
      if (text[at] != '{') break;
    }
  }
  return objects;
}

std::string_view likely_objects(std::string_view text) {
  for (std::size_t at = text.size(); at > 0 && (at = text.rfind('}', at - 1)) != unfinished;) {
    const std::size_t next = skip(text, at, separators);
    if (char_at(text, next) == '{' && char_at(text, skip(text, next)) == '"') return text.substr(0, next);
  }
  return {};
}

std::size_t event_end(std::string_view text) {
  for (std::size_t at = text.find('}'); at != unfinished; at = text.find('}', at + 1)) {
    const std::size_t next = skip(text, at, separators);
    if (char_at(text, next) == '{' && text.substr(skip(text, next)).starts_with("\"ph\"")) return at + 1;
  }
  return unfinished;
}

std::string mended(std::string_view value) {
  std::string out;
  for (std::size_t at = 0; at < value.size();) {
    const std::size_t end = value[at] == '"' ? string_end(value, at) : unfinished;
    if (end == unfinished) {
      out += value[at];
      if (value[at] == ':' && is_one_of(char_at(value, skip(value, at)), ",}")) out += "null";
      ++at;
    } else {
      append_escaped(out += '"', value.substr(at + 1, end - at - 2));
      out += '"';
      at = end;
    }
  }
  return boost::locale::conv::utf_to_utf<char>(out);
}

}  // namespace linkcast::traces::json_text
