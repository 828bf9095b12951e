#include "calibrate/capture/cupti_choice.hpp"

#include <doctest/doctest.h>

#include <map>
#include <ostream>

#include "tests/support/scratch_folder.hpp"

namespace linkcast::capture {
namespace {

using Versions = std::map<std::string, std::uint32_t>;  // of the API, by file

const Versions both_cuptis{{"libcupti.so.12", 26}, {"libcupti.so.13", 130001}};

// Sets a variable until the end of the test.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

std::string add_file(const testing::ScratchFolder& scratch, const std::string& name) {
  std::filesystem::create_directories(std::filesystem::path(scratch.path(name)).parent_path());
  return scratch.write(name, "");
}

// The path of the choice, or else the problem.
std::string chosen(int driver, const Versions& loaded, const Versions& on_disk, const std::string& setting = "") {
  static int handle = 0;
  const CuptiFile file = choose_cupti(driver, setting, [&](const std::string& name, bool only_if_loaded) {
    const Versions& files = only_if_loaded || loaded.contains(name) ? loaded : on_disk;
    return files.contains(name) ? CuptiFile{&handle, files.at(name), name} : CuptiFile();
  });
  return file.handle != nullptr ? file.path : file.problem;
}

TEST_CASE("the program's own CUPTI comes first, and then the newest that the driver serves") {
  CHECK(chosen(13000, {}, both_cuptis) == "libcupti.so.13");
  CHECK(chosen(13000, {{"libcupti.so.12", 22}}, both_cuptis) == "libcupti.so.12");
  CHECK(chosen(13000, {}, {{"libcupti.so.12", 22}}) == "libcupti.so.12");
  CHECK(chosen(12040, {}, both_cuptis) == "libcupti.so.12");
  CHECK(chosen(12080, {{"libcupti.so.13", 130001}}, both_cuptis) == "libcupti.so.12");
}

TEST_CASE("a CUPTI that is too old or faulty gives way to another, or is named") {
  CHECK(chosen(13000, {{"libcupti.so.12", 18}}, both_cuptis) == "libcupti.so.13");
  CHECK(chosen(13000, {{"libcupti.so.13", 130000}}, both_cuptis) == "libcupti.so.12");
  CHECK(chosen(12040, {{"libcupti.so.12", 18}}, both_cuptis).starts_with("libcupti.so.12 is too old; "));
  CHECK(chosen(12040, {}, {{"libcupti.so.13", 130001}}).starts_with("cannot load libcupti.so.12; "));
}

TEST_CASE("NVIDIA's wheels serve where the loader finds no CUPTI, or only a faulty one") {
  const testing::ScratchFolder scratch;
  const std::string cupti12 = add_file(scratch, "a [b]*/nvidia/cuda_cupti/lib/libcupti.so.12");
  const std::string cupti13 = add_file(scratch, "env/lib/python3.12/site-packages/nvidia/cu13/lib/libcupti.so.13");
  const Variable site(site_packages_variable, ":/missing:" + scratch.path("a [b]*"));
  const Variable environment("VIRTUAL_ENV", scratch.path("env"));
  Versions files{{cupti12, 26}, {cupti13, 130001}};
  CHECK(chosen(13000, {}, files) == cupti13);
  CHECK(chosen(12040, {}, files) == cupti12);
  CHECK(chosen(13000, {}, files, "12") == cupti12);
  files["libcupti.so.13"] = 130000;
  CHECK(chosen(13000, {}, files) == cupti13);
  files["libcupti.so.13"] = 130001;
  CHECK(chosen(13000, {}, files) == "libcupti.so.13");
}

TEST_CASE("a toolkit that CUDA_HOME names is searched") {
  const testing::ScratchFolder scratch;
  const std::string cupti = add_file(scratch, "extras/CUPTI/lib64/libcupti.so.12");
  const Variable toolkit("CUDA_HOME", scratch.path());
  CHECK(std::filesystem::equivalent(places_of("libcupti.so.12").back(), cupti));
}

TEST_CASE("LINKCAST_CUPTI names a release or a file") {
  CHECK(chosen(13000, {{"libcupti.so.13", 130001}}, both_cuptis, "12") == "libcupti.so.12");
  CHECK(chosen(13000, both_cuptis, {{"/opt/cupti.so", 28}}, "/opt/cupti.so") == "/opt/cupti.so");
  CHECK(chosen(13000, {}, both_cuptis, "/missing.so").starts_with("cannot load /missing.so; "));
  CHECK(chosen(12080, {}, both_cuptis, "13").starts_with("libcupti.so.13 needs driver 580 or later; "));
}

}  // namespace
}  // namespace linkcast::capture
