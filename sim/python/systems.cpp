#include "sim/library/systems.hpp"

#include <filesystem>

#include "models/base/text.hpp"
#include "models/yaml/system_file.hpp"
#include "sim/library/cost.hpp"
#include "sim/library/outputs.hpp"
#include "sim/python/binding.hpp"

namespace linkcast::python {
namespace {

Forms forms_of(const models::System& system) {
  return {{"json", report::to_json_text(std::span(&system, 1))},
          {"text", report::to_text(system)},
          {"yaml", yaml::to_yaml(system)}};
}

Forms all_systems() {
  const std::vector<models::System> systems = library::list_systems();
  Forms forms{{"json", report::to_json_text(systems)}, {"text", report::to_text(library::summarize_systems(systems))}};
  for (std::size_t index = 0; index < systems.size(); ++index) {
    forms[form_of_item("text", index)] = report::to_text(systems[index]);
    forms[form_of_item("yaml", index)] = yaml::to_yaml(systems[index]);
  }
  return forms;
}

Forms imported_system(const Texts& paths, const std::string& output, const Settings& options) {
  if (!library::names_yaml_file(output)) throw InputError(printable(output) + ": a system is YAML; name a .yaml file");
  const std::optional<std::string> base = value_of(options, "base");
  const Texts files = library::tool_output_files(paths);
  library::check_is_no_input(output, files);
  const library::ImportResult result = library::import_system({files, std::filesystem::path(output).stem(), base});
  library::write_output(output, result.yaml);
  Forms forms = forms_of(result.import.system);
  forms["text"] = report::to_text(result.import, result.fit, base.has_value());
  forms["yaml"] = result.yaml;
  forms["cautions"] = printable(result.import.warning);
  return forms;
}

Forms cost_on(const std::string& system, const Settings& options, const Texts& against) {
  const library::CostResult result = library::cost({.system = system,
                                                    .operation = value_of(options, "op"),
                                                    .bytes = value_of(options, "bytes"),
                                                    .gpus = value_of(options, "gpus"),
                                                    .gpu = value_of(options, "gpu"),
                                                    .peer = value_of(options, "peer"),
                                                    .method = value_of(options, "method"),
                                                    .data_on = value_of(options, "data_on"),
                                                    .access_size = value_of(options, "access_size"),
                                                    .nvlink = value_of(options, "nvlink"),
                                                    .gpudirect_rdma = value_of(options, "gpudirect_rdma"),
                                                    .against = against,
                                                    .both_ways = value_of(options, "both_ways") == "on"});
  const auto shown = [](const auto& answer) {
    return Forms{{"json", report::to_json_text(answer)}, {"text", report::to_text(answer)}};
  };
  if (const auto* copies = std::get_if<fabric::Cost>(&result)) return shown(*copies);
  if (const auto* collective = std::get_if<fabric::CollectiveCost>(&result)) return shown(*collective);
  const auto& check = std::get<library::CollectiveCheck>(result);
  Forms forms = shown(check.sweeps);
  for (const std::string& table : check.ignored) forms["cautions"] += "ignored " + printable(table) + "\n";
  return forms;
}

}  // namespace

void bind_systems(nb::module_& module) {
  def_unlocked(module, "systems", all_systems);
  def_unlocked(
      module, "system", +[](const std::string& name) { return forms_of(library::open_system(name)); });
  def_unlocked(module, "import_system", imported_system);
  def_unlocked(module, "cost", cost_on);
}

}  // namespace linkcast::python
