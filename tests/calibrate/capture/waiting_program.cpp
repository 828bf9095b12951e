// An ordinary program that waits in the way that its argument names, for the preloaded library to record.
//
// The main thread makes one stand-in CUDA call, which opens the window. Whoever ends its wait first sleeps for `job`.

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "calibrate/capture/preload/exports.hpp"
#include "calibrate/capture/recorder.hpp"

namespace {

using namespace linkcast;
using namespace linkcast::capture;
using namespace std::chrono_literals;

constexpr Nanoseconds job = 20ms;

void expect(bool holds) {
  if (!holds) std::abort();
}

// Returns the call's correlation id.
std::uint64_t call_cuda(const std::function<void()>& inside = [] {}) {
  static std::uint64_t correlation = 0;
  Recorder& recorder = *Recorder::get();
  const Nanoseconds start = now();
  recorder.admits_call(start);
  inside();
  const Interval time{start, now()};
  recorder.emit("cuMemcpyAsync", traces::CallRecord{Recorder::thread_id(), time, ++correlation});
  recorder.emit(
      "Memcpy",
      traces::OpRecord{
          .kind = traces::OpKind::copy, .copy = traces::CopyKind::d2d, .time = time, .correlation = correlation});
  return correlation;
}

std::jthread thread_that(const std::function<void()>& provides) {
  return std::jthread([=] {
    std::this_thread::sleep_for(job);
    provides();
  });
}

void process_that(const std::function<void()>& provides) {
  if (fork() != 0) return;
  std::this_thread::sleep_for(job);
  provides();
  _exit(0);
}

struct Pipe {
  Pipe() { expect(pipe(ends.data()) == 0); }
  void put() const { expect(write(ends[1], "x", 1) == 1); }
  void take() const {
    char byte = 0;
    expect(read(ends[0], &byte, 1) == 1);
  }

  std::array<int, 2> ends{};
};

void on_condition() {
  std::mutex mutex;
  std::condition_variable changed;
  bool done = false;
  std::unique_lock lock(mutex);
  const std::jthread other = thread_that([&] {
    const std::lock_guard held(mutex);
    done = true;
    changed.notify_one();
  });
  changed.wait(lock, [&] { return done; });
}

void on_futex() {
  int word = 0;
  const std::jthread other = thread_that([&] {
    while (syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1) == 0) std::this_thread::sleep_for(1ms);
  });
  expect(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, nullptr) == 0);
}

void on_semaphore() {
  sem_t count;
  sem_init(&count, 0, 0);
  const std::jthread other = thread_that([&] { sem_post(&count); });
  sem_wait(&count);
}

void on_shared_semaphore() {
  auto* count =
      static_cast<sem_t*>(mmap(nullptr, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  sem_init(count, 1, 0);
  process_that([&] { sem_post(count); });
  sem_wait(count);
}

void on_pipe() {
  const Pipe channel;
  process_that([&] { channel.put(); });
  channel.take();
}

void on_socket_pair() {
  std::array<int, 2> ends{};
  expect(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  char byte = 0;
  process_that([&] { send(ends[1], &byte, 1, 0); });
  expect(recv(ends[0], &byte, 1, 0) == 1);
}

void on_connection() {
  const sockaddr_un name{AF_UNIX, "socket"};
  const auto* address = reinterpret_cast<const sockaddr*>(&name);
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  expect(bind(listener, address, sizeof name) == 0 && listen(listener, 1) == 0);
  char byte = 0;
  process_that([&] {
    const int client = socket(AF_UNIX, SOCK_STREAM, 0);
    expect(connect(client, address, sizeof name) == 0 && write(client, &byte, 1) == 1 && read(client, &byte, 1) == 1);
  });
  const int connection = accept(listener, nullptr, nullptr);
  expect(read(connection, &byte, 1) == 1 && write(connection, &byte, 1) == 1);
  unlink(name.sun_path);
}

void on_eventfd() {
  const int event = eventfd(0, 0);
  const int set = epoll_create1(0);
  epoll_event wanted{.events = EPOLLIN};
  epoll_ctl(set, EPOLL_CTL_ADD, event, &wanted);
  const std::jthread other = thread_that([&] { eventfd_write(event, 1); });
  eventfd_t value = 0;
  expect(epoll_wait(set, &wanted, 1, -1) == 1 && eventfd_read(event, &value) == 0);
}

void on_child() {
  process_that([] {});
  expect(waitpid(-1, nullptr, 0) > 0);
}

void time_out() {
  const Pipe channel;
  pollfd wanted{channel.ends[0], POLLIN};
  expect(poll(&wanted, 1, job / 1ms) == 0);
}

// One thread waits from before the window until the process ends. The main thread's second wait outlasts any window.
void straddle_window() {
  const Pipe silent;
  std::thread([=] { silent.take(); }).detach();
  const Channel& channel = *Channel::attach();
  const auto is_ours = [](std::uint32_t owner) { return owner == static_cast<std::uint32_t>(getpid()); };
  while (std::ranges::none_of(channel.wait_lanes.processes, is_ours)) std::this_thread::yield();
  std::this_thread::sleep_for(job);
  call_cuda();
  while (now() < channel.progress.closes.load()) std::this_thread::sleep_for(300ms);
}

// None of this is a dependency between threads.
void keep_busy_alone() {
  sem_t lock;
  sem_init(&lock, 0, 1);
  std::condition_variable unheard;
  for (int done = 0; done < 100'000; ++done) {
    expect(sem_trywait(&lock) == 0 && sem_post(&lock) == 0);
    unheard.notify_one();
  }
}

// The libraries are loaded privately, as those of a Python extension are.
void read_through_cufile() {
  for (const char* library : {LINKCAST_MOCK_CUFILE, LINKCAST_MOCK_CUDA}) dlopen(library, RTLD_NOW);
  const auto read_file =
      reinterpret_cast<ssize_t (*)(void*, void*, std::size_t, off_t, off_t)>(dlsym(RTLD_DEFAULT, "cuFileRead"));
  char on_gpu = 0;
  for (char* to : {&on_gpu, static_cast<char*>(nullptr)}) {
    if (read_file(nullptr, to, std::size_t{4} << 20, 0, 0) != 1 << 20) std::abort();
  }
}

void stage_through_pinned_memory() {
  constexpr std::size_t bytes = 1 << 20;
  constexpr std::uint64_t device = 0x1000;
  Recorder& recorder = *Recorder::get();
  std::vector<char> pageable(bytes, 'x'), other(bytes), pinned(bytes);
  const auto address = reinterpret_cast<std::uintptr_t>(pinned.data());
  const auto transfer = [&](std::uint64_t to, std::uint64_t from) {
    const std::uint64_t correlation = call_cuda();
    recorder.emit({},
                  traces::MemoryCopyRecord{Recorder::thread_id(), {now(), now() + 1us}, to, from, bytes, correlation});
  };
  // Looked up, because the compiler and AddressSanitizer have copies of their own.
  using Copy = void* (*)(void*, const void*, std::size_t);
  const auto copy = reinterpret_cast<Copy>(dlsym(RTLD_NEXT, "memcpy"));
  const auto move = reinterpret_cast<Copy>(dlsym(RTLD_NEXT, "memmove"));
  recorder.emit({}, traces::PinRecord{now(), address, bytes});
  copy(other.data(), pageable.data(), bytes);
  copy(pinned.data(), pageable.data(), traces::smallest_host_copy - 1);
  copy(pinned.data(), pageable.data(), bytes);
  transfer(device, address);
  transfer(address, device);
  move(other.data(), pinned.data(), bytes / 2);
  expect(pinned == pageable && other == pageable);
}

void leave_errno_alone() {
  const Pipe channel;
  errno = EDOM;
  channel.put();
  channel.take();
  expect(errno == EDOM);
  char byte = 0;
  expect(read(-1, &byte, 1) == -1 && errno == EBADF);
  expect(syscall(SYS_futex, &errno, FUTEX_WAIT_PRIVATE, -1, nullptr) == -1 && errno == EAGAIN);
  expect(syscall(SYS_getpid) == getpid());
}

void cancel_a_waiter() {
  static bool unwound = false;
  pthread_t thread{};
  const auto wait_for_ever = [](void*) -> void* {
    const std::shared_ptr<void> guard(nullptr, [](void*) { unwound = true; });
    Pipe().take();
    return nullptr;
  };
  expect(pthread_create(&thread, nullptr, wait_for_ever, nullptr) == 0);
  std::this_thread::sleep_for(job);
  void* result = nullptr;
  expect(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && unwound);
}

// The handler's own write is interposed too, at any point of the main thread's.
void write_from_signal_handler() {
  static const Pipe from_handler;
  static volatile sig_atomic_t handled = 0;
  std::signal(SIGUSR1, [](int) {
    from_handler.put();
    from_handler.take();
    handled = handled + 1;
  });
  const std::jthread sender([main = pthread_self()](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(50us)) pthread_kill(main, SIGUSR1);
  });
  for (const Pipe channel; handled < 200; channel.take()) channel.put();
}

void start_tracer_thread() {
  auto* ignore =
      reinterpret_cast<decltype(&linkcast_ignore_new_threads)>(dlsym(RTLD_DEFAULT, "linkcast_ignore_new_threads"));
  ignore(true);
  const std::jthread tracer = thread_that([] {});
  ignore(false);
  thread_that([] {});
}

void crowd() {
  constexpr int threads = Channel::max_threads + 100;
  pthread_barrier_t all_there;
  pthread_barrier_init(&all_there, nullptr, threads + 1);
  std::atomic<int> started = 0;
  std::vector<std::jthread> team(threads);
  for (std::jthread& thread : team) {
    thread = std::jthread([&] {
      ++started;
      pthread_barrier_wait(&all_there);
    });
  }
  // This thread arrives well after the others. Threads that arrive together may be timed in another order.
  do {
    std::this_thread::sleep_for(job);
  } while (started < threads);
  std::this_thread::sleep_for(job);
  pthread_barrier_wait(&all_there);
}

// After a thread, a CUDA call and a wait: three lanes, and the channel once for each library.
void check_mapped_memory() {
  on_condition();
  std::size_t mapped = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("SYSV") == std::string::npos) continue;
    mapped += std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - std::stoull(line, nullptr, 16);
  }
  expect(mapped > 0 && mapped <= 2 * Channel::bytes + Channel::Lanes::lane_bytes + 2 * Channel::WaitLanes::lane_bytes);
}

void fork_without_room_for_a_lane() {
  const Pipe channel;
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  const rlimit no_room{0, before.rlim_max};
  expect(setrlimit(RLIMIT_AS, &no_room) == 0);
  process_that([&] { channel.put(); });
  expect(setrlimit(RLIMIT_AS, &before) == 0);
  channel.take();
}

std::atomic<int> statx_calls = 0;

void read_a_file() {
  const int file = open("/dev/zero", O_RDONLY);
  const Nanoseconds start = now();
  char byte = 0;
  statx_calls = 0;
  for (int done = 0; done < 10'000; ++done) expect(read(file, &byte, 1) == 1);
  expect(statx_calls > 0 && statx_calls <= 1 + (now() - start) / 1ms);
}

// Each time a file has just been read, its number passes to a pipe that holds a byte from another process.
void reuse_descriptors() {
  const std::vector<std::function<int(FILE*, int)>> replacements{
      [](FILE* file, int pipe) { return dup2(pipe, fileno(file)); },
      [](FILE* file, int pipe) { return dup3(pipe, fileno(file), 0); },
      [](FILE* file, int pipe) { return close(fileno(file)) + dup(pipe); },
      [](FILE* file, int pipe) { return std::fclose(file) + dup(pipe); }};
  for (const auto& replace : replacements) {
    const Pipe channel;
    process_that([&] { channel.put(); });
    expect(wait(nullptr) > 0);
    FILE* file = std::fopen("/dev/zero", "r");
    const int number = fileno(file);
    char byte = 0;
    expect(read(number, &byte, 1) == 1 && replace(file, channel.ends[0]) == number && read(number, &byte, 1) == 1);
  }
}

}  // namespace

// Stands in front of the C library's, to see what the preloaded library asks.
extern "C" int statx(int folder, const char* path, int flags, unsigned mask, struct statx* found) noexcept {
  expect((flags & AT_STATX_DONT_SYNC) != 0 && mask == (STATX_TYPE | STATX_INO));
  ++statx_calls;
  return static_cast<int>(syscall(SYS_statx, folder, path, flags, mask, found));
}

int main(int argc, char** argv) {
  constexpr unsigned longest_life_s = 120;  // so that a failed test leaves nothing running
  alarm(longest_life_s);
  const std::map<std::string, std::function<void()>> mechanisms{
      {"condition", on_condition},
      {"futex", on_futex},
      {"semaphore", on_semaphore},
      {"shared-semaphore", on_shared_semaphore},
      {"pipe", on_pipe},
      {"socket-pair", on_socket_pair},
      {"connection", on_connection},
      {"eventfd", on_eventfd},
      {"join", [] { thread_that([] {}); }},
      {"child", on_child},
      {"timeout", time_out},
      {"inside-call", [] { call_cuda(on_condition); }},
      {"straddle", straddle_window},
      {"alone", keep_busy_alone},
      {"staging", stage_through_pinned_memory},
      {"cufile", read_through_cufile},
      {"errno", leave_errno_alone},
      {"cancel", cancel_a_waiter},
      {"handler", write_from_signal_handler},
      {"tracer", start_tracer_thread},
      {"crowd", crowd},
      {"mapped", check_mapped_memory},
      {"no-room", fork_without_room_for_a_lane},
      {"overflow", [] { ++Recorder::get()->progress().dropped_waits; }},
      {"file", read_a_file},
      {"reuse", reuse_descriptors},
  };
  if (argc != 2 || Recorder::get() == nullptr) return EXIT_FAILURE;
  if (argv[1] != std::string("straddle")) call_cuda();
  mechanisms.at(argv[1])();
  call_cuda();
}
