#pragma once

#include <string>
#include <vector>

namespace ramulus {

/// Runs `python -m ramulus.MODULE ARGUMENTS` in place of this process, so that signals and the exit status
/// are its own, and no destructor runs. Without the Python package, says how to get it and gives 1.
int run_in_python(const std::string& module, const std::vector<std::string>& arguments);

}  // namespace ramulus
