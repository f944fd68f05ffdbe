#include "cli/verbs.hpp"

namespace ramulus {

void add_export_verb(CLI::App&, Action&) {}

}  // namespace ramulus
