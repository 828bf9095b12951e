#pragma once

#include <cstdint>
#include <string>
#include <string_view>

struct gzFile_s;

namespace linkcast {

// A plain or gzipped file, read through a sliding window so that memory does not follow its size.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  // The next `bytes` bytes, or fewer at the end of the file. Valid until the next peek.
  std::string_view peek(std::size_t bytes);
  void skip(std::size_t bytes);
  std::uint64_t offset() const { return offset_; }

  // Throws a TraceError: "PATH: problem".
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  std::string path_;
  gzFile_s* file_;
  std::string buffer_;
  std::size_t skipped_ = 0;  // bytes at the front of buffer_ that are behind us
  std::uint64_t offset_ = 0;
};

}  // namespace linkcast
