#include "scenarios/batch/slurm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <ostream>

#include "scenarios/files/staged_text.hpp"
#include "sim/errors.hpp"

namespace ramulus::batch {
namespace fs = std::filesystem;
namespace {

// Nothing is special to the shell between single quotes, and a quote itself is put between two such runs.
std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

// Options go to sbatch as arguments and not as #SBATCH lines, which have quoting rules of their own.
std::string script_of(const BatchOptions& options, const SlurmOptions& slurm, const std::string& last_words) {
  std::string script =
      fmt::format("#!/bin/sh\ncd {} || exit\nexec {} batch {} \\\n  --output {} \\\n",
                  shell_word(fs::current_path()), shell_word(slurm.command),
                  shell_word(fs::absolute(options.sweep)), shell_word(fs::absolute(options.folder)));
  for (const std::string& assignment : options.overrides)
    script += fmt::format("  --set {} \\\n", shell_word(assignment));
  return fmt::format("{}  --jobs \"${{SLURM_CPUS_PER_TASK:-1}}\" {}\n", script, last_words);
}

void write_script(const fs::path& path, const std::string& script) {
  write_staged(path, true, [&](std::ostream& file) { file << script; });
}

// The user's options win over `defaults`, and `needed` over both. sbatch's own messages pass through.
std::string sbatch(const fs::path& script, std::vector<std::string> defaults, const SlurmOptions& slurm,
                   const std::string& needed) {
  std::vector<std::string> words = std::move(defaults);
  if (slurm.jobs) words.push_back(fmt::format("--cpus-per-task={}", *slurm.jobs));
  words.insert(words.end(), slurm.sbatch.begin(), slurm.sbatch.end());
  words.insert(words.end(), {"--parsable", needed, script.string()});
  std::ranges::transform(words, words.begin(), shell_word);
  FILE* pipe =
      popen(fmt::format("command -v sbatch >/dev/null || exit 127; sbatch {}", fmt::join(words, " ")).c_str(),
            "re");
  if (pipe == nullptr) throw RunError("cannot start sbatch");
  std::string printed;
  for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe))
    printed += static_cast<char>(letter);
  if (const int status = pclose(pipe); WIFEXITED(status) && WEXITSTATUS(status) == 127)
    throw RunError("there is no sbatch on the PATH; submit from a login node of the cluster");
  // Under --wait, the exit status is that of the job, so only the id tells that it was taken. A site's
  // notices may stand above it, and a cluster's name after it.
  while (printed.ends_with('\n')) printed.pop_back();
  const std::string last_line = printed.substr(printed.rfind('\n') + 1);
  std::string id = last_line.substr(0, last_line.find(';'));
  if (id.empty() || id.find_first_not_of("0123456789") != std::string::npos)
    throw RunError("sbatch did not submit " + script.string());
  return id;
}

// In a log's name, % starts a pattern.
std::string log_option(const fs::path& place, const char* pattern) {
  std::string option = "--output=";
  for (const char letter : place.string()) option.append(letter == '%' ? 2 : 1, letter);
  return option + "/" + pattern;
}

}  // namespace

void check_slurm_options(const SlurmOptions& slurm) {
  for (const std::string& option : slurm.sbatch) {
    if (option.starts_with("--array") || option.starts_with("-a"))
      throw InputError({"--sbatch=" + option}, "the size of the array is that of --slurm");
  }
  if (!slurm.sbatch.empty() && !slurm.sbatch.front().starts_with('-'))
    throw InputError({"--sbatch=" + slurm.sbatch.front()},
                     "is no option of sbatch; write --sbatch=--time=30");
}

void submit_jobs(const BatchOptions& options, const SlurmOptions& slurm, const fs::path& place,
                 BatchResult& result) {
  const fs::path here = fs::absolute(place);
  const std::size_t tasks = std::min(slurm.tasks, result.points);
  fs::create_directory(here);
  write_script(here / "task.sh",
               script_of(options, slurm, fmt::format("--share \"$SLURM_ARRAY_TASK_ID\" {}", tasks)));
  write_script(here / "merge.sh", script_of(options, slurm, "--merge"));
  result.array_job = sbatch(here / "task.sh", {"--job-name=ramulus", log_option(here, "task-%A_%a.log")},
                            slurm, fmt::format("--array=0-{}", tasks - 1));
  try {
    result.merge_job =
        sbatch(here / "merge.sh", {"--job-name=ramulus-merge", log_option(here, "merge-%j.log")}, slurm,
               "--dependency=afterany:" + *result.array_job);
  } catch (const RunError& error) {
    throw RunError(fmt::format("{}; once array {} has ended, run the batch with --merge", error.what(),
                               *result.array_job));
  }
}

}  // namespace ramulus::batch
