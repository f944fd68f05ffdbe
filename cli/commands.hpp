#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Each verb gives the exit status, or throws.

namespace ramulus {

struct Arguments {
  std::string file;
  std::optional<std::string> output;
  bool force = false;
  std::vector<std::string> overrides;
  std::optional<std::string> seed;
  unsigned threads = 1;
  bool json = false;

  std::string unit = "um";
  bool segments = false;
  bool scenario = false;
  std::vector<std::string> by;
  std::vector<std::string> measures;
};

int run_command(const Arguments& arguments);
int recover_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int show_command(const Arguments& arguments);
int morph_command(const Arguments& arguments);

}  // namespace ramulus
