#include "sim/report/page/recommendation_section.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "sim/choice/price_list.hpp"
#include "sim/predict/gpu_findings.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/text.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::report {
namespace {

using choice::Meets;
using choice::Option;
using choice::Recommendation;
using choice::Rival;

// With these, the section fits on a sheet of A4 or Letter.
constexpr std::size_t most_options_shown = 7;
constexpr std::size_t most_questions = 3;
constexpr std::size_t most_names_listed = 4;

bool is_unnamed_recording_machine(const Option& option) {
  return option.is_recording_machine && !option.prediction.what_if.to;
}

// A machine's own GPU goes without saying.
std::string name_of(const Option& option) {
  const predict::Prediction& prediction = option.prediction;
  if (is_unnamed_recording_machine(option)) {
    return prediction.source_stated ? shortened(prediction.source.name) : "the recording machine";
  }
  std::string name = shortened(option.with_recorded_gpu ? option.with_recorded_gpu->change : prediction.change);
  if (!prediction.what_if.to || !prediction.what_if.name.empty()) return name;
  // "dgx-h100 (8 ranks)": with a comma, it would read as two machines in a list.
  if (const std::size_t comma = name.find(", "); comma != std::string::npos) name.replace(comma, 2, " (").append(")");
  return option.machines > 1 ? fmt::format("{} \u00d7 {}", option.machines, name) : name;
}

// Whether some machines have GPUs of their own that could not be timed, since the recording's is unknown.
bool compares_links_alone(const Recommendation& all) {
  return std::ranges::any_of(all.options, [](const Option& one) {
    return one.prediction.gpu == nullptr && predict::lacks_own_gpu(one.prediction);
  });
}

std::string some_of(std::vector<std::string> names) {
  if (names.size() > most_names_listed) {
    names[most_names_listed - 1] = fmt::format("{} more", names.size() - most_names_listed + 1);
    names.resize(most_names_listed);
  }
  return listed(names);
}

std::string speedup_of(const predict::Prediction& prediction) {
  return fmt::format("{:.2f}\u00d7", prediction.speedup());
}

std::string target_in_words(const choice::Target& target) {
  return fmt::format("the target of {}{}", format_duration(target.time), target.is_per_step ? " a step" : "");
}

std::string price_in_words(const predict::Prediction& prediction) {
  return prediction.step ? format_price_of_1000_steps(prediction) + " for 1000 steps"
                         : format_run_price(prediction) + " a run";
}

bool has_close_rival(const Recommendation& all) {
  return std::ranges::any_of(all.rivals, [](const Rival& rival) { return rival.reason == Rival::Reason::overlap; });
}

// Why the first option is recommended, if it meets the target or there is none.
std::string reason_for_choice(const Recommendation& all) {
  const Option& best = all.options.front();
  const auto peers = std::ranges::count_if(all.options, [&](const Option& one) {
    return one.fits() && one.meets == best.meets && one.price.has_value() == best.price.has_value();
  });
  const char* probably = has_close_rival(all) ? "probably " : "";
  const bool is_shared = std::ranges::count(all.rivals, Rival::Reason::same, &Rival::reason) > 0;
  const std::string meets =
      all.target ? fmt::format("{}meets {}", best.meets == Meets::yes ? "" : "probably ", target_in_words(*all.target))
                 : "";
  if (best.is_recording_machine && (best.price || !all.target)) {
    return fmt::format("{}none of these is clearly {}", all.target ? "it " + meets + ", and " : "",
                       best.price ? "cheaper" : "faster");
  }
  if (best.price) {
    const std::string rank = peers == 1  ? "the only priced machine"
                             : is_shared ? fmt::format("{}as cheap as any machine", probably)
                                         : fmt::format("{}the cheapest machine", probably);
    return fmt::format("at {}, it is {}{}", price_in_words(best.prediction), rank,
                       all.target ? (best.meets == Meets::yes ? " that safely " : " that ") + meets : "");
  }
  if (all.target) {
    return best.is_recording_machine || peers == 1 ? "it " + meets
                                                   : fmt::format("it {}, and no faster machine is needed", meets);
  }
  const std::string rank =
      is_shared ? fmt::format("{}as fast as any", probably) : fmt::format("{}the fastest", probably);
  const bool has_baseline = std::ranges::any_of(all.options, &Option::is_recording_machine);
  return fmt::format("it is {}, at {}", rank,
                     has_baseline && !all.differ_in_work
                         ? speedup_of(best.prediction) + " the speed of the recording machine"
                         : format_duration(best.prediction.predicted) + " a run");
}

std::string headline(const Recommendation& all) {
  const Option& best = all.options.front();
  if (!best.fits()) return "The job would not fit in the GPU memory of any of these machines.";
  if (!best.is_in_time()) {
    return fmt::format("No machine here {} {}: the closest is {}, at {}.",
                       best.meets == Meets::no ? "meets" : "is likely to meet", target_in_words(*all.target),
                       name_of(best), format_duration(best.time));
  }
  if (all.options.size() == 1 && !all.target && !best.price) {
    return fmt::format("Only one machine was simulated: {}. Name others with --to.", name_of(best));
  }
  const char* verb = best.is_recording_machine ? "Keep" : "Choose";
  return fmt::format(
      "{} {}{}: {}.", compares_links_alone(all) ? "By the links alone, " + to_lower(verb) : verb, name_of(best),
      best.may_not_fit() ? ", if the job fits in " + format_bytes(best.prediction.gpu->memory_bytes) : "",
      reason_for_choice(all));
}

// The recommended machine's figures, and what paying more would buy.
Html summary_of_choice(const Recommendation& all) {
  const Option& best = all.options.front();
  const predict::Prediction& prediction = best.prediction;
  const std::string gpu = prediction.gpu == prediction.recorded_gpu ? "" : " with " + whose_gpu(prediction);
  std::string text = fmt::format("On {}{}, the run takes {} (90% range {})", name_of(best), gpu,
                                 format_duration(prediction.predicted), format_range(prediction));
  if (prediction.price) text += " and costs " + format_run_price(prediction);
  text += ".";
  const Option& fastest =
      *std::ranges::min_element(all.options, {}, [](const Option& one) { return std::pair(!one.fits(), one.time); });
  if (const std::string gain = fmt::format("{:.2f}", best.time / fastest.time);
      fastest.time < best.time && fastest.time > Duration(0) && gain != "1.00") {
    text += fmt::format(" The fastest, {}, is {}\u00d7 as fast", name_of(fastest), gain);
    if (best.price.value_or(0) > 0 && fastest.price) {
      text += fmt::format(" for {:.2f}\u00d7 the price", *fastest.price / *best.price);
    }
    text += ".";
  }
  return html("<p class=\"lead\">{}{}</p>\n", {text, simulated_tag()});
}

// What the buyer must know about the recommended machine's GPU.
Html questions_about_gpu(const Recommendation& all) {
  const Option& best = all.options.front();
  const predict::Prediction& chosen = best.prediction;
  Html items;
  if (compares_links_alone(all)) {
    items += html(
        "<li><b>The machines' GPUs were not compared:</b> linkcast does not know the recording's, so kernels keep "
        "their time on all. Time the job on each GPU.</li>\n");
  } else if (predict::lacks_own_gpu(chosen)) {
    items += html("<li><b>{} is sold with the {}, but timed with the {}.</b> Leave out --gpu for its own.</li>\n",
                  {shortened(chosen.what_if.to->name), chosen.target_gpu->called.front(), chosen.gpu->called.front()});
  }
  if (!best.may_not_fit()) return items;
  const auto safe = std::ranges::find_if(
      all.options, [](const Option& one) { return one.fits() && !one.may_not_fit() && one.is_in_time(); });
  return items +
         html(
             "<li><b>The job may not fit on {}:</b> {} has {} of memory, and yours has {}. Check the job's peak.{}"
             "</li>\n",
             {name_of(best), whose_gpu(chosen), format_bytes(chosen.gpu->memory_bytes),
              format_bytes(chosen.recorded_gpu->memory_bytes),
              safe == all.options.end() ? "" : fmt::format(" The best that surely fits is {}.", name_of(*safe))});
}

// Rivals with the same reason and the same remedy share a sentence.
Html open_questions(const Recommendation& all) {
  const Option& best = all.options.front();
  std::vector<std::pair<const Rival*, std::vector<std::string>>> groups;
  for (const Rival& rival : all.rivals) {
    const auto remedy_of = [](const Rival& one) { return one.doubt ? one.doubt->cause + one.doubt->remedy : ""; };
    auto group = std::ranges::find_if(groups, [&](const auto& known) {
      return known.first->reason == rival.reason && remedy_of(*known.first) == remedy_of(rival);
    });
    if (group == groups.end()) group = groups.insert(group, {&rival, {}});
    group->second.push_back(name_of(all.options[rival.option]));
  }
  const auto how_to_settle = [](const predict::Uncertainty& doubt, const std::string& where) {
    return fmt::format("The largest doubt{} is {}. To settle it, {}.", where, doubt.cause, doubt.remedy);
  };

  std::vector<Html> questions;
  if (all.target && (best.meets == Meets::probably || best.meets == Meets::perhaps)) {
    const std::vector<predict::Uncertainty>& doubts = best.prediction.uncertainties;
    questions.push_back(html("<b>The target lies within the range of {}.</b> {}",
                             {name_of(best), doubts.empty() ? "" : how_to_settle(doubts.front(), "")}));
  }
  for (const auto& [rival, names] : groups) {
    const bool by_price = best.price && best.is_in_time();
    if (rival->reason == Rival::Reason::same) {
      questions.push_back(
          html("<b>{} cannot be told apart from {}.</b> For this job {}.",
               {some_of(names), name_of(best),
                by_price ? "the price is the same to within 1%, so choose by speed or by what is available"
                         : "the time is the same to within 1%, so choose by price"}));
      continue;
    }
    const std::string where = names.size() == 1 ? ", on " + name_of(all.options[rival->doubt_is_of]) + "," : "";
    if (rival->reason == Rival::Reason::may_be_late) {
      questions.push_back(html("<b>{} {}, but may miss the target.</b> {}",
                               {some_of(names), all.options[rival->option].price ? "would be cheaper" : "may be enough",
                                rival->doubt ? how_to_settle(*rival->doubt, "") : ""}));
    } else {
      questions.push_back(html("<b>{} cannot be told apart from {}:</b> the ranges of {} overlap. {}",
                               {some_of(names), name_of(best), by_price ? "the price" : "the speed-up",
                                rival->doubt ? how_to_settle(*rival->doubt, where) : "Time the job on each."}));
    }
  }
  Html items;
  for (const Html& question : std::span(questions).first(std::min(questions.size(), most_questions))) {
    items += html("<li>{}</li>\n", {question});
  }
  if (questions.size() > most_questions) items += html("<li>More machines are close; see the table below.</li>\n");
  items += questions_about_gpu(all);
  return items.empty() ? items : html("<ul class=\"open\">{}</ul>\n", {items});
}

// The best options, and the recording machine wherever it ranks.
std::vector<const Option*> options_shown(const Recommendation& all) {
  std::vector<const Option*> shown;
  for (const Option& option : all.options) {
    if (shown.size() < most_options_shown) {
      shown.push_back(&option);
    } else if (option.is_recording_machine) {
      shown.back() = &option;
    }
  }
  return shown;
}

// The speed-up's range, as times. It leaves out the noise that all machines share, so these can be compared.
Plot::Span speedup_span(const Option& option, double at) {
  const predict::Prediction& prediction = option.prediction;
  const double at_unit_speedup = option.time.count() * prediction.speedup();
  return {at, at_unit_speedup / prediction.speedup_high, at_unit_speedup / prediction.speedup_low};
}

Html choice_chart(const Recommendation& all, const std::vector<const Option*>& shown) {
  constexpr int chosen_colour = 2;
  const Option& best = all.options.front();
  const bool per_step = all.target && all.target->is_per_step;
  const Plot::Axis times{per_step ? "Time of a step" : "Time of the run", Plot::Scale::linear,
                         [](double time) { return format_duration(Duration(time)); }};
  const bool by_price = std::ranges::count_if(shown, [](const Option* one) { return one->price.has_value(); }) > 1;
  Plot plot{.x = times};
  if (by_price) {
    const std::string currency = (*std::ranges::find_if(shown, [](const Option* one) {
                                   return one->price.has_value();
                                 }))->prediction.price->currency;
    // Machines are compared by ratios. Only a linear axis can show one that costs nothing.
    const bool has_free = std::ranges::any_of(shown, [](const Option* one) { return one->price == 0.0; });
    plot.y = times;
    plot.y.scale = Plot::Scale::log;
    plot.x = {per_step ? "Price of 1000 steps" : "Price of the run", has_free ? Plot::Scale::linear : Plot::Scale::log,
              [currency](double price) { return choice::format_price(price, currency); }};
  }
  for (const Option* option : shown) {
    const int colour = option == &best ? chosen_colour : option->is_recording_machine ? Plot::colours - 1 : 0;
    const bool is_out = !option->fits() || option->meets == Meets::no;
    if (by_price) {
      if (!option->price) {
        if (option->is_recording_machine) plot.rules.push_back({false, option->time.count(), name_of(*option)});
        continue;
      }
      // A longer run costs more, so a range is a slanted line.
      const double per_time = option->prediction.price->of(Duration(per_step ? 1000 : 1));
      const Plot::Span span = speedup_span(*option, 0);
      plot.lines.push_back(
          {.points = {{per_time * span.low, span.low}, {per_time * span.high, span.high}}, .colour = colour});
      plot.marks.push_back({{per_time * option->time.count(), option->time.count()}, name_of(*option), colour, is_out});
      continue;
    }
    const auto row = static_cast<double>(plot.y.names.size());
    const Plot::Span span = speedup_span(*option, row);
    plot.y.names.push_back(name_of(*option));
    plot.lines.push_back({.points = {{span.low, row}, {span.high, row}}, .colour = colour});
    plot.marks.push_back({{option->time.count(), row}, speedup_of(option->prediction), colour, is_out});
  }
  // The first mark gets its label first, and is drawn again so that none covers it.
  if (by_price && best.price)
    plot.marks.push_back({plot.marks.front().at, "", chosen_colour, plot.marks.front().hollow});
  if (all.target) plot.rules.push_back({!by_price, Duration(all.target->time).count(), "target"});
  constexpr int scatter_pixels = 270;
  constexpr int axis_pixels = 56;
  constexpr int row_pixels = 30;
  return full_figure(std::move(plot),
                     by_price ? scatter_pixels : axis_pixels + row_pixels * static_cast<int>(shown.size()));
}

Html option_name_cell(const Option& option, bool is_best) {
  const predict::Prediction& prediction = option.prediction;
  std::vector<std::string> remarks;
  if (option.is_recording_machine && prediction.source_stated) remarks.emplace_back("the recording machine");
  if (prediction.gpu != nullptr) remarks.push_back("with " + whose_gpu(prediction));
  if (!option.fits()) remarks.emplace_back("too little memory");
  if (option.may_not_fit()) remarks.emplace_back("may not fit");
  if (prediction.price) remarks.push_back(prediction.price->basis);
  return with_note(is_best ? html("<b>{}</b>", {name_of(option)}) : Html(name_of(option)),
                   fmt::format("{}", fmt::join(remarks, "; ")));
}

Html choice_table(const Recommendation& all, const std::vector<const Option*>& shown) {
  std::vector<std::vector<Html>> rows(shown.size() + 1);
  std::string styles;
  const auto add_column = [&](const Html& title, const std::function<Html(const Option&)>& cell) {
    styles += styles.empty() ? 't' : 'n';
    rows.front().push_back(title);
    for (std::size_t index = 0; index < shown.size(); ++index) rows[index + 1].push_back(cell(*shown[index]));
  };
  const auto any = [&](const std::function<bool(const Option&)>& holds) {
    return std::ranges::any_of(shown, [&](const Option* one) { return holds(*one); });
  };
  const auto speedup_cell = [](const predict::Prediction& one) {
    return with_note(speedup_of(one), format_speedup_range(one));
  };
  const bool has_steps = any([](const Option& one) { return one.prediction.step.has_value(); });
  const bool has_prices = any([](const Option& one) { return one.price.has_value(); });

  add_column("Machine", [&](const Option& one) { return option_name_cell(one, &one == &all.options.front()); });
  add_column("Time", [](const Option& one) { return Html(format_duration(one.prediction.predicted)); });
  add_column("Speed-up", [&](const Option& one) {
    return one.is_recording_machine ? Html(speedup_of(one.prediction)) : speedup_cell(one.prediction);
  });
  if (any([](const Option& one) { return one.with_recorded_gpu.has_value(); })) {
    add_column("With your GPU", [&](const Option& one) {
      return one.with_recorded_gpu ? speedup_cell(*one.with_recorded_gpu) : Html();
    });
  }
  if (has_steps) add_column("Steps/s", [](const Option& one) { return Html(format_step_rate(one.prediction)); });
  if (has_prices) add_column("Price/run", [](const Option& one) { return Html(format_run_price(one.prediction)); });
  if (has_prices && has_steps) {
    add_column("Price/1000 steps", [](const Option& one) { return Html(format_price_of_1000_steps(one.prediction)); });
  }
  if (all.target) {
    add_column("On target", [](const Option& one) {
      return Html(std::array{"yes", "probably", "unlikely", "no"}.at(static_cast<std::size_t>(one.meets)));
    });
  }
  return table(rows, styles);
}

Html choice_notes(const Recommendation& all, std::size_t shown) {
  std::string text =
      "All times are simulated. Lines and small figures are the 90% ranges of the speed-ups. The host's CPU is taken "
      "to be as fast as yours.";
  std::vector<std::string> unpriced;
  for (const Option& option : all.options) {
    if (!option.price) unpriced.push_back(name_of(option));
  }
  if (unpriced.size() == all.options.size()) {
    text += " No prices were compared: give them with --prices.";
  } else if (!unpriced.empty()) {
    text += fmt::format(" No price is listed for {}.", some_of(unpriced));
  }
  using Reason = choice::LeftOut::Reason;
  for (const auto& [reason, advice] :
       {std::pair(Reason::unknown, "linkcast ships no such system; check the name, or give a system file as --to"),
        std::pair(Reason::bare_link, "A link without a GPU is no machine; to price it with yours, give it as --to"),
        std::pair(Reason::other, "The options rule that out, or it cannot run this job; predict --to tells which")}) {
    std::vector<std::string> names;
    for (const choice::LeftOut& one : all.left_out) {
      if (one.reason == reason) names.push_back(shortened(one.system));
    }
    if (!names.empty()) text += fmt::format(" In the price list, but not compared: {}. {}.", some_of(names), advice);
  }
  if (all.differ_in_work)
    text += " Machines with more ranks or data do more in a run, so the choice is for equal work.";
  if (shown < all.options.size())
    text += fmt::format(" Machines not shown here: {}; the evidence has all.", all.options.size() - shown);
  return html("<p class=\"note\">{}</p>\n", {text});
}

}  // namespace

Html recommendation_section(const Recommendation& recommendation, const Html& about_the_job) {
  const std::vector<const Option*> shown = options_shown(recommendation);
  return html("<div class=\"choice\">\n<h1>{}</h1>\n{}{}{}{}{}{}</div>\n",
              {headline(recommendation), summary_of_choice(recommendation), open_questions(recommendation),
               choice_chart(recommendation, shown), choice_table(recommendation, shown), about_the_job,
               choice_notes(recommendation, shown.size())});
}

}  // namespace linkcast::report
