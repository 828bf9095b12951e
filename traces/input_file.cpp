#include "traces/input_file.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "models/base/command_files.hpp"
#include "models/base/progress.hpp"
#include "traces/records.hpp"

namespace linkcast::traces {
namespace {

// Profilers' files shrink 10 to 40 times.
constexpr std::uint64_t most_expansion = 300;
// Below this size a file is harmless however well it packs.
constexpr std::uint64_t harmless_bytes = std::uint64_t{128} << 20;
// Files are read in equal blocks, so that where damage comes to light does not depend on the windows asked for.
constexpr std::size_t block_bytes = std::size_t{256} << 10;

// Parallel compressors start with a skippable frame.
bool is_zstd(std::string_view head) {
  return head.starts_with("\x28\xb5\x2f\xfd") ||
         (head.size() >= 4 && head[0] >> 4 == 5 && head.substr(1, 3) == "*M\x18");
}

gzFile open_with_zlib(const std::string& path) {
  note_input(path);
  return path == standard_input ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe");
}

}  // namespace

// zlib passes on what is not gzip, so zstd data is unpacked from what it reads.
class InputFile::Source {
 public:
  explicit Source(const InputFile& owner) : owner_(owner), file_(open_with_zlib(owner.path_), gzclose) {
    if (!file_) owner_.fail(fmt::format("cannot open: {}; check the path", std::strerror(errno)));
    gzbuffer(file_.get(), block_bytes / 4);  // zlib copies once more for a read that is not well above this size
    read_ahead();
    if (is_zstd({ahead_.data(), input_.size})) zstd_.reset(ZSTD_createDCtx());
  }

  bool is_packed() const { return zstd_ || gzdirect(file_.get()) == 0; }

  bool has_ended() const { return ended_; }

  // Fills `out` unless the file ends.
  std::size_t read(char* out, std::size_t size) {
    const std::size_t done = zstd_ ? read_zstd(out, size) : read_plain(out, size);
    ended_ = done < size;
    delivered_ += done;
    // A pipe has no offset, but gzip alone expands only so far.
    const z_off_t on_disk = gzoffset(file_.get());
    owner_.limit_expansion(on_disk < 0 ? gztell(file_.get()) : on_disk, delivered_, most_expansion);
    advance_stage(on_disk < 0 ? 0 : on_disk - std::exchange(counted_, on_disk));
    return done;
  }

 private:
  std::size_t read_gzip(char* out, std::size_t size) {
    const std::size_t done = gzfread(out, 1, size, file_.get());
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_MEM_ERROR) throw std::bad_alloc();
    if (error == Z_ERRNO) owner_.fail(fmt::format("cannot read: {}; check the path", std::strerror(errno)));
    // Z_BUF_ERROR is a stream that ends early.
    if (error != Z_OK && error != Z_BUF_ERROR) damaged("gzip");
    return done;
  }

  void read_ahead() { input_ = {ahead_.data(), read_gzip(ahead_.data(), ahead_.size()), 0}; }

  std::size_t read_plain(char* out, std::size_t size) {
    const std::size_t held = std::string_view(ahead_.data(), input_.size).copy(out, size, input_.pos);
    input_.pos += held;
    return held + read_gzip(out + held, size - held);
  }

  std::size_t read_zstd(char* out, std::size_t size) {
    ZSTD_outBuffer output{out, size, 0};
    while (output.pos < size) {
      if (input_.pos == input_.size) read_ahead();
      const std::size_t before = output.pos;
      const std::size_t status = ZSTD_decompressStream(zstd_.get(), &output, &input_);
      if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
        owner_.fail("the zstd data needs a window of over 128 MiB; unpack it first, with zstd -d --long=31");
      }
      if (ZSTD_isError(status) != 0) damaged("zstd");
      if (input_.size == 0 && output.pos == before) break;
    }
    return output.pos;
  }

  [[noreturn]] void damaged(std::string_view packing) const {
    owner_.fail(fmt::format("the {} data is damaged after byte {}; copy the file again", packing, delivered_));
  }

  const InputFile& owner_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{nullptr, ZSTD_freeDCtx};
  std::string ahead_ = std::string(ZSTD_DStreamInSize(), '\0');
  ZSTD_inBuffer input_{};  // what is left of ahead_
  std::uint64_t delivered_ = 0;
  z_off_t counted_ = 0;  // bytes on disk that the progress includes
  bool ended_ = false;
};

InputFile::InputFile(std::string path) : path_(std::move(path)), source_(std::make_unique<Source>(*this)) {}

InputFile::~InputFile() = default;

std::string_view InputFile::peek(std::size_t bytes) {
  while (end_ - start_ < bytes && (failure_ || !source_->has_ended())) {
    if (failure_) std::rethrow_exception(failure_);
    if (start_ > 0) std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    if (buffer_.size() < end_ + block_bytes) buffer_.resize(end_ + block_bytes);
    try {
      end_ += source_->read(buffer_.data() + end_, block_bytes);
    } catch (const TraceError&) {
      failure_ = std::current_exception();
    }
  }
  return {buffer_.data() + start_, std::min(bytes, end_ - start_)};
}

void InputFile::skip(std::size_t bytes) {
  start_ += bytes;
  offset_ += bytes;
}

void InputFile::put_back(std::string_view bytes) {
  buffer_.replace(0, start_, bytes);
  end_ = end_ - std::exchange(start_, 0) + bytes.size();
  offset_ -= bytes.size();
}

bool InputFile::is_plain_file() const {
  return !source_->is_packed() && path_ != standard_input && std::filesystem::is_regular_file(path_);
}

void InputFile::fail(std::string_view problem) const { throw TraceError(fmt::format("{}: {}", path_, problem)); }

void InputFile::limit_expansion(std::uint64_t packed_bytes, std::uint64_t unpacked_bytes,
                                std::uint64_t most_times) const {
  if (unpacked_bytes <= harmless_bytes || unpacked_bytes / most_times <= packed_bytes) return;
  fail(fmt::format("it unpacks to over {} times its size, which no trace does; check where the file came from",
                   most_times));
}

}  // namespace linkcast::traces
