#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <string>

#include "sim/library/run.hpp"
#include "sim/library/settings.hpp"

// The extension linkcast._core. Options come in as text, and results go out in the forms that the command line prints.
// The Python package gives both their types. linkcast/_core.pyi declares what is defined here.

// In place of nanobind's, which refuses what is not UTF-8. A file's name or a name in a trace can be any bytes.
template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle text, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded = steal(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  }
};

namespace linkcast::python {

namespace nb = nanobind;

using library::Settings;
using Texts = std::vector<std::string>;

// A result by form: json, text, csv, svg, html, dot or yaml. `cautions` has the warnings to show, one on each line.
using Forms = std::map<std::string, std::string>;
// The key for that form of one item, in a result that is a list.
inline std::string form_of_item(const std::string& form, std::size_t index) {
  return form + " " + std::to_string(index);
}

// A Python function of a stage's name and the share of it that is done.
using Watcher = nb::callable;

// Calls `work` without the GIL, and turns its errors into those of the installed header. Python's signal handlers run
// in `watcher`, and what it raises stops the work.
void work_unlocked(const Watcher& watcher, const std::function<void()>& work);

// Defines a Python function that takes the arguments of `function` and a Watcher, and calls it in that way.
template <class Result, class... Arguments>
void def_unlocked(nb::module_& module, const char* name, Result (*function)(Arguments...)) {
  module.def(name, [function](Arguments... arguments, const Watcher& watcher) {
    Result result{};
    work_unlocked(watcher, [&] { result = function(arguments...); });
    return result;
  });
}

// Settings, which may hold a `name` as a scenario does, and the systems that are each tried as `to`.
using Question = std::pair<Settings, Texts>;
std::vector<what_if::WhatIf> what_ifs_of(const std::vector<Question>& questions);
// Nothing without questions. Refuses several what-ifs.
std::optional<what_if::WhatIf> one_what_if_of(const std::vector<Question>& questions);

std::optional<std::string> value_of(const Settings& settings, const std::string& key);
// The values of an option that can be repeated. Each ends in a NUL.
Texts list_of(const Settings& options, const std::string& key);
choice::PriceRequest price_request(const Settings& options);
library::RunRequest run_request(const Texts& paths, const Settings& options);

std::string cautions_of(const traces::Warnings& warnings, const traces::WarningDetails& details = {},
                        const std::string& prefix = {});

void bind_runs(nb::module_& module);
void bind_comparisons(nb::module_& module);
void bind_block_orders(nb::module_& module);
void bind_spark_jobs(nb::module_& module);
void bind_systems(nb::module_& module);
void bind_task_graphs(nb::module_& module);

}  // namespace linkcast::python
