#include "traces/input_file.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "traces/records.hpp"

namespace linkcast {

InputFile::InputFile(std::string path) : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe")) {
  if (file_ == nullptr) fail(fmt::format("cannot open: {}; check the path", std::strerror(errno)));
}

InputFile::~InputFile() { gzclose(file_); }

std::string_view InputFile::peek(std::size_t bytes) {
  if (buffer_.size() - skipped_ < bytes) {
    buffer_.erase(0, skipped_);
    skipped_ = 0;
    const std::size_t held = buffer_.size();
    buffer_.resize(bytes);
    buffer_.resize(held + gzfread(buffer_.data() + held, 1, bytes - held, file_));

    int error = Z_OK;
    gzerror(file_, &error);
    if (error == Z_ERRNO) fail(fmt::format("cannot read: {}; check the path", std::strerror(errno)));
    // Z_BUF_ERROR is a gzip stream that ends early, which the readers report as a trace cut short.
    if (error != Z_OK && error != Z_BUF_ERROR) {
      fail(fmt::format("the gzip data is damaged after byte {}; copy the file again", offset_ + held));
    }
  }
  return std::string_view(buffer_).substr(skipped_, bytes);
}

void InputFile::skip(std::size_t bytes) {
  skipped_ += bytes;
  offset_ += bytes;
}

void InputFile::fail(std::string_view problem) const { throw TraceError(fmt::format("{}: {}", path_, problem)); }

}  // namespace linkcast
