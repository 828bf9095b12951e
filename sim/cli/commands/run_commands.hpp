#pragma once

#include "sim/library/run.hpp"

// The commands on a recorded run. Each calls the library and prints its result.

namespace linkcast::cli {

// The request with its recording machine, which `from` names as --from does.
library::RunRequest recorded_on(library::RunRequest request, const std::optional<std::string>& from);

// With no `what_ifs`, of the recorded run.
void run_analyze(const library::RunRequest& request, const std::vector<what_if::WhatIf>& what_ifs, bool json);
void run_list_ranges(const library::RunRequest& request, bool json);
void run_predict(const library::RunRequest& request, const std::vector<what_if::WhatIf>& what_ifs, bool json,
                 bool quick);
void run_advise(const library::RunRequest& request, bool json);
// `output`'s ending chooses between a trace and a timeline.
void run_convert(library::RunRequest request, const std::vector<what_if::WhatIf>& what_ifs, const std::string& output);
// The request's paths may also be a system or validations.
void run_report(const library::RunRequest& request, const std::vector<what_if::WhatIf>& what_ifs,
                const std::optional<std::string>& target, const std::string& output);

// Writes the page, and says so.
void write_page(const std::string& output, std::string_view html);

}  // namespace linkcast::cli
