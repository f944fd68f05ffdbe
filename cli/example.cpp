#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/verbs.hpp"
#include "scenarios/example_files.hpp"

namespace ramulus {
namespace {

struct ExampleArguments {
  std::optional<std::string> name;
  std::string folder = ".";
  bool force = false;
};

int example_command(const ExampleArguments& arguments) {
  if (arguments.name) {
    for (const auto& path : copy_example(*arguments.name, arguments.folder, arguments.force))
      fmt::print("{}\n", path.string());
    return 0;
  }
  for (const auto& [name, purpose] : list_examples()) fmt::print("{:<22} {}\n", name, purpose);
  fmt::print("\n`ramulus example NAME` copies one into this folder.\n");
  return 0;
}

}  // namespace

void add_example_verb(CLI::App& app, Action& chosen) {
  const auto arguments = std::make_shared<ExampleArguments>();
  CLI::App* verb = app.add_subcommand("example", "List the examples, or copy one out with its input files");
  CLI::Option* name = verb->add_option("name", arguments->name, "The example to copy");
  verb->add_option("-o,--output", arguments->folder, "Copy it here, and not into the working folder")
      ->type_name("DIR")
      ->needs(name);
  verb->add_flag("--force", arguments->force, "Replace files that differ")->needs(name);
  verb->callback([arguments, &chosen] { chosen = [arguments] { return example_command(*arguments); }; });
}

}  // namespace ramulus
