#include "cli/verbs.hpp"

namespace ramulus {

void add_example_verb(CLI::App&, Action&) {}

}  // namespace ramulus
