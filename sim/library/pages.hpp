#pragma once

#include "sim/library/run.hpp"

// The web pages of `linkcast report`. That of a task graph is report::graph_page().

namespace linkcast::library {

struct Page {
  std::string html;  // a whole file, which needs no other
  traces::Warnings warnings;
  traces::WarningDetails warning_details;
};

// `name` is the page's title. If no what-if names a machine, the run is predicted on the shipped systems that have a
// price. Without prices or what-ifs, it is predicted on a few common ones. `target` is as --target takes it.
Page run_page(const Run& run, std::string_view name, std::vector<what_if::WhatIf> what_ifs,
              const std::optional<std::string>& target = {});
// A title such as "rank0.lct and 3 more, range step". It leaves out the folders, since pages get passed on.
std::string name_of_run(const RunRequest& request);

Page system_page(const models::System& system);
// Each file holds the output of `linkcast validate --json`.
Page validation_page(const std::vector<std::string>& paths);

// One of those three, as the request's paths are the traces of a run, one system, or validations.
Page page_of(const RunRequest& request, std::vector<what_if::WhatIf> what_ifs,
             const std::optional<std::string>& target = {});

}  // namespace linkcast::library
