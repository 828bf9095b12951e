#pragma once

#include <span>

#include "sim/advise/advice.hpp"
#include "sim/report/page/html.hpp"

// The main tables on the page of a run: the time on each machine, and after each change.

namespace linkcast::report {

// `unchanged` is the prediction for no what-if, and `ceiling` the one for an infinitely fast link.
Html prediction_table(const predict::Prediction& unchanged, const predict::Prediction& ceiling,
                      std::span<const predict::Prediction> predictions);

Html advice_section(const advise::Advice& advice);

Html ceiling_finding(const predict::Prediction& ceiling, std::string_view other_changes, bool has_several_links);
// The best of the suggestions that need no new link.
Html advice_finding(const advise::Advice& advice);

}  // namespace linkcast::report
