#pragma once

#include <functional>

#include "cli/commands.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

// Verbs with options of their own. The one that is parsed sets `chosen`, which gives the exit status.

namespace ramulus {

using Action = std::function<int()>;

void add_batch_verb(CLI::App& app, Action& chosen);
void add_export_verb(CLI::App& app, Action& chosen);
void add_report_verb(CLI::App& app, Action& chosen);
void add_example_verb(CLI::App& app, Action& chosen);

/// `ramulus show` for a batch's folder.
int show_batch(const Arguments& arguments);
/// `ramulus check` for a sweep file.
int check_sweep(const Arguments& arguments);

}  // namespace ramulus
