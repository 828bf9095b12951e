// libFuzzer's entry points. LINKCAST_FUZZ_READER names the reader.

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "tests/fuzz/readers.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace linkcast::fuzz {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

const Reader& chosen_reader() {
  static const char* const name = std::getenv("LINKCAST_FUZZ_READER");
  static const Reader& reader = find_reader(name == nullptr ? "" : name);
  return reader;
}

// Changes one record or one number and leaves the rest well formed, which changes to bytes seldom do.
class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }

  static std::string bytes(std::string input) {
    constexpr std::size_t most_growth = 64;
    const std::size_t size = input.size();
    input.resize(size + most_growth);
    input.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(input.data()), size, input.size()));
    return input;
  }

  std::string text(std::string input) {
    const std::size_t position = below(input.size() + 1);
    if (below(3) == 0) {
      const std::size_t start = input.rfind('\n', position) + 1;
      const std::size_t length = input.find('\n', start) + 1 - start;
      return below(2) == 0 ? input.erase(start, length) : input.insert(start, input.substr(start, length));
    }
    const std::size_t digit = input.find_first_of(digits, position);
    if (digit == std::string::npos) return bytes(input);
    const std::size_t start = input.find_last_not_of(digits, digit) + 1;
    std::uint64_t value = 0;
    const char* const end = std::from_chars(input.data() + start, input.data() + input.size(), value).ptr;
    return input.replace(start, end - input.data() - start, std::to_string(static_cast<std::int64_t>(number(value))));
  }

  std::string protobuf(std::string input) {
    const std::vector<Field> fields = fields_of(input);
    if (fields.empty()) return below(2) == 0 ? text(input) : bytes(input);
    // Half of the time by size, so that a long list is not passed over for its short neighbours.
    const Field field = below(2) == 0 ? fields[below(fields.size())]
                                      : *std::ranges::upper_bound(fields, below(input.size()), {}, &Field::end);
    const std::string whole = input.substr(field.start, field.end - field.start);
    std::string changed = varint(field.tag);
    if (below(8) == 0) {
      changed = below(2) == 0 ? "" : whole + whole;
    } else if (below(16) == 0) {
      changed = varint((below(16) + 1) << 3 | field.tag % 8) + whole.substr(varint(field.tag).size());
    } else if (field.tag % 8 == varint_type) {
      changed += varint(number(field.value));
    } else if (field.tag % 8 == fixed64_type) {
      std::array<std::uint8_t, 8> word{};
      CodedOutputStream::WriteLittleEndian64ToArray(number(field.value), word.data());
      changed.append(word.begin(), word.end());
    } else {
      const std::string content = protobuf(input.substr(field.end - field.value, field.value));
      changed += varint(content.size()) + content;
    }
    return input.replace(field.start, whole.size(), changed);
  }

 private:
  static constexpr const char* digits = "0123456789";
  enum : std::uint8_t { varint_type, fixed64_type, delimited_type };

  struct Field {
    std::size_t start = 0;
    std::size_t end = 0;
    std::uint32_t tag = 0;
    std::uint64_t value = 0;  // or the length of the content
  };

  // None unless all of the bytes are fields.
  static std::vector<Field> fields_of(std::string_view message) {
    const auto size = static_cast<int>(message.size());
    CodedInputStream input(reinterpret_cast<const std::uint8_t*>(message.data()), size);
    std::vector<Field> fields;
    while (input.CurrentPosition() < size) {
      Field field{.start = static_cast<std::size_t>(input.CurrentPosition()), .tag = input.ReadTag()};
      const std::uint32_t type = field.tag % 8;
      if (field.tag < 8 || type > delimited_type) return {};
      if (!(type == fixed64_type ? input.ReadLittleEndian64(&field.value) : input.ReadVarint64(&field.value)))
        return {};
      if (type == delimited_type && (field.value > message.size() || !input.Skip(static_cast<int>(field.value)))) {
        return {};
      }
      field.end = input.CurrentPosition();
      fields.push_back(field);
    }
    return fields;
  }

  static std::string varint(std::uint64_t value) {
    std::array<std::uint8_t, 10> encoded{};
    return {encoded.data(), CodedOutputStream::WriteVarint64ToArray(value, encoded.data())};
  }

  // Near the old value, small like an id, or near a power of two, where types and limits end.
  std::uint64_t number(std::uint64_t old) {
    const std::uint64_t power = std::uint64_t{1} << below(64);
    const std::uint64_t step = std::uint64_t{1} << below(24);
    const std::array<std::uint64_t, 8> choices{old + 1,   old - 1, old + step, old - step,
                                               below(16), power,   power - 1,  -power};
    return choices[below(choices.size())];
  }

  std::mt19937 random_;
};

}  // namespace
}  // namespace linkcast::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  linkcast::fuzz::chosen_reader().feed({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  linkcast::fuzz::Mutator mutator(seed);
  if (mutator.below(4) == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string input(data, data + size);
  const std::string output =
      linkcast::fuzz::chosen_reader().takes_protobuf ? mutator.protobuf(input) : mutator.text(input);
  return output.copy(reinterpret_cast<char*>(data), max_size);
}
