// Samples the counters of every visible GPU until its input ends, and writes them to its output as CountersRecords.
// It is a process of its own so that a crash or a hang in the profiling libraries costs a capture only its counters.
//
// usage: linkcast-counters [nvml]

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

#include "calibrate/capture/cupti_choice.hpp"
#include "calibrate/counters/sampler.hpp"

namespace {

using namespace linkcast;
using namespace linkcast::counters;

// How long sampling goes on after the input has ended: the GPU writes its samples out in batches.
constexpr int last_reads = 6;

std::vector<Device> find_devices(const SharedLibrary& driver) {
  int count = 0;
  if (!driver.call("cuInit", 0U) || !driver.call("cuDeviceGetCount", &count)) return {};
  std::vector<Device> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    std::array<char, 16> uuid{};
    std::array<char, 32> bus_id{};
    if (driver.call("cuDeviceGetUuid_v2", uuid.data(), ordinal) &&
        driver.call("cuDeviceGetPCIBusId", bus_id.data(), int{bus_id.size()}, ordinal)) {
      devices.push_back({ordinal, traces::gpu_identity(uuid.data()), bus_id.data()});
    }
  }
  return devices;
}

std::unique_ptr<SharedLibrary> open_cupti(const SharedLibrary& driver) {
  int version = 0;
  driver.call("cuDriverGetVersion", &version);
  const capture::CuptiFile file = capture::open_cupti(version);
  if (file.handle == nullptr) {
    std::fprintf(stderr, "%s\n", file.problem.c_str());
    return nullptr;
  }
  // CUPTI opens this by its name alone. In a wheel the loader would not find it, or would find another release's.
  const SharedLibrary metrics((file.path.substr(0, file.path.rfind('/') + 1) + "libnvperf_host.so").c_str());
  return std::make_unique<SharedLibrary>(file.path.c_str());
}

// Reads one GPU by the best way that works, and by the next if that one fails later.
class GpuReader {
 public:
  GpuReader(Device device, const SharedLibrary* cupti, const SharedLibrary& nvml)
      : device_(std::move(device)), nvml_(nvml) {
    if (cupti != nullptr) guarded([&] { sampler_ = sample_performance_monitor(*cupti, device_); });
    fall_back();
  }

  void read(std::vector<traces::CountersRecord>& samples) {
    if (sampler_) guarded([&] { sampler_->read(samples); });
    fall_back();
  }

 private:
  template <class Step>
  void guarded(Step step) {
    try {
      step();
    } catch (const SamplingError& error) {
      std::fprintf(stderr, "GPU %d: %s\n", device_.ordinal, error.what());
      sampler_.reset();
    }
  }

  void fall_back() {
    if (!sampler_ && !std::exchange(tried_nvml_, true)) guarded([this] { sampler_ = sample_nvml(nvml_, device_); });
  }

  Device device_;
  const SharedLibrary& nvml_;
  std::unique_ptr<Sampler> sampler_;
  bool tried_nvml_ = false;
};

// Libraries print to the standard output, as NVML's stub does, and would put every later record out of step.
std::FILE* take_output() {
  std::FILE* output = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return output;
}

// Each call holds the lock of the stream, so threads do not mix their records.
bool send(const std::vector<traces::CountersRecord>& samples, std::FILE* output) {
  return std::fwrite(samples.data(), sizeof(traces::CountersRecord), samples.size(), output) == samples.size() &&
         std::fflush(output) == 0;
}

void sample_until_input_ends(GpuReader& reader, std::FILE* output) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  for (int reads_left = last_reads; reads_left > 0;) {
    std::this_thread::sleep_for(read_period);
    if (poll(&input, 1, 0) > 0) --reads_left;
    std::vector<traces::CountersRecord> samples;
    reader.read(samples);
    if (!samples.empty() && !send(samples, output)) return;
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);  // sampling is switched off in good order even if the reader was killed
  std::FILE* const output = take_output();
  if (output == nullptr) return 1;
  const SharedLibrary driver("libcuda.so.1");
  const SharedLibrary nvml("libnvidia-ml.so.1");
  const bool nvml_only = argc > 1 && std::string_view(argv[1]) == "nvml";
  const std::unique_ptr<SharedLibrary> cupti = nvml_only ? nullptr : open_cupti(driver);
  std::vector<GpuReader> readers;
  for (const Device& device : find_devices(driver)) readers.emplace_back(device, cupti.get(), nvml);
  send({traces::CountersRecord{}}, output);  // a record of nothing says that sampling has begun

  std::vector<std::jthread> threads;
  threads.reserve(readers.size());
  for (GpuReader& reader : readers) threads.emplace_back(sample_until_input_ends, std::ref(reader), output);
}
