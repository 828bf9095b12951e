#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "sim/cli/installed_files.hpp"
#include "sim/cli/print.hpp"
#include "sim/library/block_orders.hpp"
#include "sim/library/outputs.hpp"
#include "sim/report/locality.hpp"

namespace linkcast::cli {

// The caller adds the option that fills `json`.
inline CLI::App* add_locality(CLI::App& app, std::string& output, const bool& json) {
  CLI::App* command = app.add_subcommand("locality", "Order a kernel's blocks so that they share data in the L2");
  const auto request = std::make_shared<library::LocalityRequest>();
  command
      ->add_option("footprints", request->footprints,
                   "The cache lines of each block, as linkcast/blocks.cuh saves them")
      ->type_name("FILE")
      ->transform(sample_footprints)
      ->required();
  command->add_option("-o,--output", output, "Write the best order, with one block's number on each line")
      ->type_name("OUT");
  command->add_option("--order", request->orders, "Also simulate the order in this file, such as your own swizzle")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command->add_option("--l2-size", request->l2_size, "The size of another GPU's L2")->type_name("SIZE");
  command->add_option("--resident-blocks", request->resident_blocks, "How many blocks another GPU runs at once")
      ->type_name("N");
  command->footer("Examples:\n  linkcast locality sample:sparse_kernel -o order.txt");
  command->callback([request, &output, &json] {
    if (!output.empty()) {
      std::vector<std::string> inputs = request->orders;
      inputs.push_back(request->footprints);
      library::check_output(output, inputs);
    }
    const locality::Locality result = library::order_blocks(*request);
    if (!output.empty()) library::write_output(output, locality::order_text(result.orders[result.best].blocks));
    print_result(json ? report::to_json_text(result) : report::to_text(result));
  });
  return command;
}

}  // namespace linkcast::cli
