#include "sim/python/binding.hpp"

#include <sstream>

#include "models/base/progress.hpp"
#include "sim/library/installed/boundary.hpp"
#include "sim/library/systems.hpp"
#include "sim/placement/graph_setup.hpp"
#include "traces/marks.hpp"

namespace linkcast::python {
namespace {

void raise_as(const char* type, const char* message) {
  const nb::object raised = nb::module_::import_("linkcast.errors").attr(type);
  PyErr_SetObject(raised.ptr(), nb::cast(std::string(message)).ptr());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const BadInput& error) {
    raise_as("BadInput", error.what());
  } catch (const Unanswerable& error) {
    raise_as("Unanswerable", error.what());
  } catch (const Error& error) {
    raise_as("Error", error.what());
  }
}

// Each what-if's and each placement's setting, with what its value is in the command line's help, such as PERCENT.
Settings placeholders() {
  Settings by_key;
  for (const what_if::Knob& knob : what_if::knobs()) by_key.emplace(knob.key, knob.placeholder);
  for (const placement::GraphSetting& setting : placement::graph_settings())
    by_key.emplace(setting.key, setting.placeholder);
  return by_key;
}

}  // namespace

void work_unlocked(const Watcher& watcher, const std::function<void()>& work) {
  const ProgressWatcher tell = [&](const ProgressReport& report) {
    const nb::gil_scoped_acquire locked;
    if (!locked) return;  // the interpreter is ending
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      watcher(std::string(report.stage), report.share);
    } catch (...) {
      throw installed::CallerException{std::current_exception()};
    }
  };
  const nb::gil_scoped_release released;
  installed::with_public_errors([&] { watch_progress(tell, work); });
}

std::vector<what_if::WhatIf> what_ifs_of(const std::vector<Question>& questions) {
  std::vector<what_if::WhatIf> what_ifs;
  for (auto [settings, targets] : questions) {
    const auto name = settings.extract("name");
    what_if::WhatIfRequest request = library::what_if_request(settings);
    request.to.insert(request.to.end(), targets.begin(), targets.end());
    for (what_if::WhatIf& what_if : what_if::what_ifs_for(request)) {
      if (name) what_if.name = name.mapped();
      what_ifs.push_back(std::move(what_if));
    }
  }
  return what_ifs;
}

std::optional<what_if::WhatIf> one_what_if_of(const std::vector<Question>& questions) {
  std::vector<what_if::WhatIf> what_ifs = what_ifs_of(questions);
  if (what_ifs.size() > 1) {
    throw InputError("this shows one run; give one `to`, or `pick` one scenario, or compare them with predict()");
  }
  return what_ifs.empty() ? std::nullopt : std::optional(std::move(what_ifs.front()));
}

std::optional<std::string> value_of(const Settings& settings, const std::string& key) {
  const auto found = settings.find(key);
  return found == settings.end() ? std::nullopt : std::optional(found->second);
}

Texts list_of(const Settings& options, const std::string& key) {
  Texts items;
  std::istringstream text(value_of(options, key).value_or(""));
  for (std::string item; std::getline(text, item, '\0');) items.push_back(item);
  return items;
}

choice::PriceRequest price_request(const Settings& options) {
  return {list_of(options, "prices"), list_of(options, "region"), value_of(options, "spot") == "on"};
}

library::RunRequest run_request(const Texts& paths, const Settings& options) {
  library::RunRequest request{.paths = paths,
                              .range = value_of(options, "range"),
                              .counters = value_of(options, "counters"),
                              .window = value_of(options, "window"),
                              .steps = value_of(options, "steps"),
                              .prices = price_request(options)};
  if (const auto from = value_of(options, "from")) request.from = library::open_system(*from);
  return request;
}

std::string cautions_of(const traces::Warnings& warnings, const traces::WarningDetails& details,
                        const std::string& prefix) {
  std::string lines;
  for (const auto& [name, count] : warnings) {
    if (traces::is_caution(name)) lines += printable(prefix + traces::describe_warning(name, count, details)) + "\n";
  }
  return lines;
}

}  // namespace linkcast::python

NB_MODULE(_core, module) {
  using namespace linkcast;
  using namespace linkcast::python;

  // A worker may end with a run still open, which is no leak to report.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  module.attr("version") = LINKCAST_VERSION;
  module.attr("marked_window") = std::string(traces::marked_window);
  module.attr("marked_step") = std::string(traces::marked_step);
  module.def("placeholders", placeholders);
  module.def("check_what_if_keys", [](const Settings& settings) {
    installed::with_public_errors([&] { library::what_if_request(settings); });
  });
  module.def("suggest", [](const std::string& word, const Texts& choices) {
    return suggest(word, {choices.begin(), choices.end()});
  });
  bind_runs(module);
  bind_comparisons(module);
  bind_block_orders(module);
  bind_spark_jobs(module);
  bind_systems(module);
  bind_task_graphs(module);
}
