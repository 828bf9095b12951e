// NVTX ranges, taken from NVTX itself and not through CUPTI, so that they also work before CUDA starts and in forked
// loader workers, where CUPTI must not be called.

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdlib>
#include <cstring>

#include "calibrate/capture/injected/nccl_calls.hpp"
#include "calibrate/capture/injected/nvtx_payload.hpp"
#include "calibrate/capture/recorder.hpp"

namespace linkcast::capture {
namespace {

// Push and pop nest per thread and domain.
struct Stack {
  nvtxDomainHandle_t domain = nullptr;
  std::uint64_t thread = 0;  // a forked child inherits the stack but none of its ranges
  int depth = 0;
  std::bitset<256> chosen;  // by depth
};
thread_local std::array<Stack, 16> stacks;

Stack& stack_of(nvtxDomainHandle_t domain) {
  auto* stack = std::ranges::find_if(stacks, [&](const Stack& s) { return s.depth > 0 && s.domain == domain; });
  if (stack == stacks.end()) {
    stack = std::find_if(stacks.begin(), stacks.end() - 1, [](auto& s) { return s.depth == 0; });
  }
  if (stack->thread != Recorder::thread_id()) *stack = {.thread = Recorder::thread_id()};
  stack->domain = domain;
  return *stack;
}

std::uint64_t scope_of(const Stack& stack) { return Recorder::thread_id() * stacks.size() + (&stack - stacks.data()); }

// Started ranges may end on any thread, so their id is their scope and carries what close_range needs.
constexpr std::uint64_t started_bit = std::uint64_t{1} << 63;
constexpr std::uint64_t chosen_bit = std::uint64_t{1} << 62;
std::atomic<std::uint64_t> ranges_started;

// A range's name as narrow text.
class Name {
 public:
  explicit Name(const char* text) : text_(text == nullptr ? "" : text) {}
  explicit Name(const wchar_t* text) { narrow(text); }
  explicit Name(const nvtxEventAttributes_t* event) {
    if (event == nullptr || event->message.ascii == nullptr) return;
    if (event->messageType == NVTX_MESSAGE_TYPE_ASCII) text_ = event->message.ascii;
    if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE) narrow(event->message.unicode);
    if (event->messageType == NVTX_MESSAGE_TYPE_REGISTERED) text_ = reinterpret_cast<char*>(event->message.registered);
  }
  Name(const Name&) = delete;
  Name& operator=(const Name&) = delete;

  const char* text() const { return text_; }

 private:
  void narrow(const wchar_t* text) {
    const std::size_t size = text == nullptr ? 0 : std::wcstombs(buffer_.data(), text, buffer_.size() - 1);
    buffer_[size < buffer_.size() ? size : 0] = '\0';
    text_ = buffer_.data();
  }

  std::array<char, 256> buffer_;
  const char* text_ = "";
};

template <class Message>
int push_in(nvtxDomainHandle_t domain, Message message) {
  Stack& stack = stack_of(domain);
  stack.chosen[stack.depth % stack.chosen.size()] = Recorder::get()->open_range(Name(message).text(), scope_of(stack));
  return stack.depth++;
}

int pop_in(nvtxDomainHandle_t domain) {
  Stack& stack = stack_of(domain);
  if (stack.depth == 0) return NVTX_FAIL;
  --stack.depth;
  Recorder::get()->close_range(scope_of(stack), stack.chosen[stack.depth % stack.chosen.size()]);
  return stack.depth;
}

template <class Message>
nvtxRangeId_t start_in(nvtxDomainHandle_t /*domain*/, Message message) {
  const std::uint64_t scope = started_bit | ++ranges_started;
  return Recorder::get()->open_range(Name(message).text(), scope) ? scope | chosen_bit : scope;
}

void end_in(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) {
  Recorder::get()->close_range(id & ~chosen_bit, (id & chosen_bit) != 0);
}

template <class Message>
int push(Message message) {
  return push_in(nullptr, message);
}

template <class Message>
nvtxRangeId_t start(Message message) {
  return start_in(nullptr, message);
}

// A handle is a copy of the text, kept for the life of the process as NVTX expects.
template <class Text>
nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, Text text) {
  return reinterpret_cast<nvtxStringHandle_t>(strdup(Name(text).text()));
}

// Domains of the same name are the same domain. The handle is never dereferenced.
template <class Text>
nvtxDomainHandle_t create_domain(Text text) {
  return reinterpret_cast<nvtxDomainHandle_t>(std::hash<std::string_view>()(Name(text).text()) | 1);
}

bool is_nccl(nvtxDomainHandle_t domain) {
  static const nvtxDomainHandle_t nccl = create_domain("NCCL");
  return domain == nccl;
}

void take_payloads(const nvtxPayloadData_t* first, std::size_t count) {
  for (const nvtxPayloadData_t& data : std::span(first, first == nullptr ? 0 : count)) {
    if (data.payload != nullptr)
      take_nccl_payload(data.schemaId, {static_cast<const std::byte*>(data.payload), data.size});
  }
}

int push_event(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  if (is_nccl(domain) && event != nullptr && event->payloadType == NVTX_PAYLOAD_TYPE_EXT) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how NVTX carries the address
    take_payloads(reinterpret_cast<const nvtxPayloadData_t*>(event->payload.ullValue), event->reserved0);
  }
  return push_in(domain, event);
}

int pop_event(nvtxDomainHandle_t domain) {
  if (is_nccl(domain)) end_nccl_call();
  return pop_in(domain);
}

// NCCL pushes these ranges as any other. Another library may have pushed with a function that we leave alone.
int pop_with_payloads(nvtxDomainHandle_t domain, const nvtxPayloadData_t* payloads, std::size_t count) {
  if (!is_nccl(domain)) return NVTX_NO_PUSH_POP_TRACKING;
  take_payloads(payloads, count);
  return pop_event(domain);
}

class Module {
 public:
  Module(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned id, Function* function) {
    if (id < size_ && table_[id] != nullptr) *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

void install(const NvtxExportTableCallbacks& callbacks) {
  using Event = const nvtxEventAttributes_t*;
  using Narrow = const char*;
  using Wide = const wchar_t*;

  Module core(callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushEx, push<Event>);
  core.set(NVTX_CBID_CORE_RangePushA, push<Narrow>);
  core.set(NVTX_CBID_CORE_RangePushW, push<Wide>);
  core.set(
      NVTX_CBID_CORE_RangePop, +[] { return pop_in(nullptr); });
  core.set(NVTX_CBID_CORE_RangeStartEx, start<Event>);
  core.set(NVTX_CBID_CORE_RangeStartA, start<Narrow>);
  core.set(NVTX_CBID_CORE_RangeStartW, start<Wide>);
  core.set(
      NVTX_CBID_CORE_RangeEnd, +[](nvtxRangeId_t id) { end_in(nullptr, id); });

  Module domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_event);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, pop_event);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start_in<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end_in);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<Narrow>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<Wide>);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, create_domain<Narrow>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, create_domain<Wide>);
}

}  // namespace
}  // namespace linkcast::capture

// Each library that uses NVTX calls this once, on its first NVTX call.
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr || linkcast::capture::Recorder::get() == nullptr) return 0;
  linkcast::capture::install(*callbacks);
  return 1;
}

// Of NVTX's extensions we take one function, with which NCCL says what communicator it has made.
// NVTX hides the parameter's type, which would hide the function too.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t* module) {
  constexpr std::uint16_t version_in_nccl = 0x0103;
  constexpr std::size_t slot = NVTX3EXT_CBID_nvtxRangePopPayload;
  if (module == nullptr || module->moduleId != NVTX_EXT_PAYLOAD_MODULEID) return 0;
  const bool is_known = module->compatId == version_in_nccl || module->compatId == NVTX_EXT_PAYLOAD_COMPATID;
  if (!is_known || module->segmentsCount == 0 || module->segments->slotCount <= slot) return 0;
  if (linkcast::capture::Recorder::get() == nullptr) return 0;
  module->segments->functionSlots[slot] = reinterpret_cast<std::intptr_t>(linkcast::capture::pop_with_payloads);
  return 1;
}

// For Python's linkcast.window() and linkcast.step(), so that a program needs no NVTX library of its own.
extern "C" std::uint64_t linkcast_start_range(const char* name) {
  return linkcast::capture::Recorder::get() == nullptr ? 0 : linkcast::capture::start(name);
}

extern "C" void linkcast_end_range(std::uint64_t id) {
  if (id != 0) linkcast::capture::end_in(nullptr, id);
}
