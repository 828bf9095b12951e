#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>

namespace linkcast::traces {

// A plain, gzip or zstd file, read through a sliding window so that memory does not follow its size.
// Packed data that ends early reads as a file that ends early.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  // The next `bytes` bytes, or fewer at the end of the file. Valid until the next peek. If it throws a TraceError,
  // so does every later peek that reaches as far.
  std::string_view peek(std::size_t bytes);
  void skip(std::size_t bytes);
  // Undoes the skipping of `bytes`, which are the latest that were skipped.
  void put_back(std::string_view bytes);
  std::uint64_t offset() const { return offset_; }

  const std::string& path() const { return path_; }
  // Whether opening path() gives these bytes, which it does not for a packed file or a pipe.
  bool is_plain_file() const;

  // Throws a TraceError: "PATH: problem".
  [[noreturn]] void fail(std::string_view problem) const;
  // Fails if the sizes are those of a decompression bomb.
  void limit_expansion(std::uint64_t packed_bytes, std::uint64_t unpacked_bytes, std::uint64_t most_times) const;

 private:
  class Source;

  std::string path_;
  std::unique_ptr<Source> source_;
  std::exception_ptr failure_;
  std::string buffer_;
  std::size_t start_ = 0;  // of the window in buffer_
  std::size_t end_ = 0;
  std::uint64_t offset_ = 0;
};

}  // namespace linkcast::traces
