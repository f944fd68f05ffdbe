#include "cli/verbs.hpp"

namespace ramulus {

void add_report_verb(CLI::App&, Action&) {}

}  // namespace ramulus
