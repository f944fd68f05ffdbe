#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// The files of scenarios/examples, which are compiled into the program.

namespace ramulus {

/// By each example's name, the first sentence of its opening comment.
std::map<std::string, std::string> list_examples();

/// Writes an example and the files that it names into a folder, and gives their paths, its own first.
/// Unless `overwrite` is set, a file that is there with other content is an InputError, and nothing is
/// written.
std::vector<std::filesystem::path> copy_example(const std::string& name, const std::filesystem::path& folder,
                                                bool overwrite);

}  // namespace ramulus
