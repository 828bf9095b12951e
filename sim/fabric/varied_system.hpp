#pragma once

#include <functional>
#include <set>
#include <variant>

#include "sim/fabric/cost.hpp"

namespace linkcast::fabric {

// A result depends on a figure if making that worse by `trial_worsening` adds at least `least_effect` to the time.
inline constexpr double trial_worsening = 0.1;
inline constexpr double least_effect = 0.001;

// A copy of a system whose figures can be perturbed, for finding a cost's range and what it depends on. Only the
// figures that the query could use on the given `links` are changed.
class VariedSystem {
 public:
  VariedSystem(models::System system, const CostQuery& query, const std::set<std::string>& links);
  VariedSystem(const VariedSystem&) = delete;

  const models::System& system() const { return system_; }

  // Moves every figure to one end of its spread: the worse end if `sign` is 1, and the better if it is -1.
  void shift_all(double sign);
  // Worsens each figure in turn, and calls `growth` for the share by which the time on system() has grown. Returns the
  // figures that the time depends on, largest effect first, and always at least one.
  std::vector<UsedFigure> find_used(const std::function<double()>& growth);

 private:
  struct Parameter {
    std::string link;
    std::string name;
    std::string label;
    std::variant<models::Figure<Bandwidth>*, models::Figure<Duration>*, models::Figure<double>*> figure;
  };

  void add_link(const std::string& key, models::Link& link, models::Direction direction, const CostQuery& query);
  void add_curve(const std::string& key, std::string_view name, models::Direction direction, models::Curve& curve);

  std::string bandwidth_label(const std::string& key, const std::string& traffic) const;

  models::System system_;
  std::vector<Parameter> parameters_;
  std::vector<models::Curve*> curves_;
};

models::Origin weakest_origin(std::span<const UsedFigure> figures, std::span<const std::string> assumptions);

}  // namespace linkcast::fabric
