#include "cli/verbs.hpp"

namespace ramulus {

void add_batch_verb(CLI::App&, Action&) {}
int show_batch(const Arguments&) { return 1; }

}  // namespace ramulus
