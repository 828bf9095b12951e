#pragma once

#include "sim/choice/recommendation.hpp"
#include "sim/report/page/html.hpp"

namespace linkcast::report {

// The top of the page of a run: which machine to choose, a chart and a table of the best, and what is still open.
// It prints on one sheet. `about_the_job` says what was recorded.
Html recommendation_section(const choice::Recommendation& recommendation, const Html& about_the_job);

}  // namespace linkcast::report
