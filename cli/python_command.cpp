#include "cli/python_command.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <filesystem>

namespace ramulus {

int run_in_python(const std::string& module, const std::vector<std::string>& arguments) {
  // The package's script, which knows its interpreter. pip and the build both put it beside the command.
  const char* script = "ramulus-python";
  std::vector<char*> words = {const_cast<char*>(script), const_cast<char*>(module.c_str())};
  for (const std::string& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);

  execv(std::filesystem::read_symlink("/proc/self/exe").replace_filename(script).c_str(), words.data());
  execvp(script, words.data());
  spdlog::error(
      "figures and NWB need the Python package: in a virtual environment, run `pip install .` in the "
      "folder of ramulus's source");
  return 1;
}

}  // namespace ramulus
