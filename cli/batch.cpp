#include "scenarios/batch/batch.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <spdlog/spdlog.h>

#include <CLI/App.hpp>
#include <nlohmann/json.hpp>

#include "cli/heaps.hpp"
#include "cli/progress_bar.hpp"
#include "cli/verbs.hpp"
#include "sim/interrupt.hpp"

namespace ramulus {
namespace {

struct BatchArguments {
  std::string sweep;
  std::optional<std::string> folder;
  std::vector<std::string> overrides;
  std::optional<unsigned> jobs;
  bool keep_runs = false;
  bool dry_run = false;
  bool json = false;
  std::optional<std::size_t> slurm_tasks;
  std::vector<std::string> sbatch;
  std::optional<std::pair<std::size_t, std::size_t>> share;
  bool merge = false;
};

// A scheduler may allow fewer than the machine has.
unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Each stage has a bar, and so a time left, of its own.
class StageBar {
 public:
  void show(const BatchProgress& progress) {
    if (std::exchange(stage_, progress.stage) != progress.stage) bar_.emplace();
    bar_->show(
        {progress.fraction, 0, fmt::format("{} {} of {}", progress.stage, progress.done, progress.total)});
  }
  void clear() {
    stage_.clear();
    bar_.reset();
  }

 private:
  std::string stage_;
  std::optional<ProgressBar> bar_;
};

void print_valid(const BatchOptions& options, std::size_t points) {
  fmt::print("{} is valid, and has {} point{}.\n", options.sweep.string(), points, points == 1 ? "" : "s");
}

int list_points(const BatchOptions& options, bool json, StageBar& bar) {
  std::size_t points = 0;
  list_batch(options, [&](const std::string& point) {
    bar.clear();
    if (json) return fmt::print("{}{}", points++ == 0 ? "{\"list\":[" : ",", point);
    fmt::print("{}", points++);
    const auto settings = nlohmann::ordered_json::parse(point);
    for (const auto& [key, value] : settings.items()) {
      if (key != "point")
        fmt::print("  {}={}", key, value.is_string() ? value.get<std::string>() : value.dump());
    }
    fmt::print("\n");
  });

  if (json) fmt::print("],\"points\":{}}}\n", points);
  if (!json) print_valid(options, points);
  return 0;
}

BatchResult carry_out(const BatchArguments& arguments, const BatchOptions& options) {
  if (arguments.share) return run_share(options, {arguments.share->first, arguments.share->second});
  if (arguments.merge) return merge_batch(options);
  if (!arguments.slurm_tasks) return run_batch(options);
  return submit_batch(options, {*arguments.slurm_tasks, arguments.jobs,
                                std::filesystem::read_symlink("/proc/self/exe"), arguments.sbatch});
}

void print_result(const BatchArguments& arguments, const BatchResult& result) {
  if (result.array_job) {
    fmt::print("Submitted {} of {} points as Slurm array {}. Job {} will write the table in {}.\n",
               result.missing, result.points, *result.array_job, *result.merge_job, *arguments.folder);
    return;
  }
  fmt::print("{} point{}: {} run now, {} done before, {} failed, {} missing.\n", result.points,
             result.points == 1 ? "" : "s", result.completed, result.skipped, result.failed, result.missing);
  if (!arguments.share && !result.stopped)
    fmt::print("The table is {}; `ramulus show` on its folder sums it up.\n",
               (std::filesystem::path(*arguments.folder) / "results.csv").string());
}

int batch_command(const BatchArguments& arguments) {
  if (!arguments.folder && !arguments.dry_run)
    throw InputError({arguments.sweep}, "name a folder for the results with -o DIR, or use --dry-run");
  spdlog::set_level(spdlog::level::warn);  // Not a line for each point.
  StageBar bar;
  BatchOptions options;
  options.sweep = arguments.sweep;
  options.folder = arguments.folder.value_or("");
  options.overrides = arguments.overrides;
  options.jobs = arguments.jobs.value_or(usable_cores());
  options.keep_runs = arguments.keep_runs;
  give_each_job_a_heap(options.jobs);
  std::optional<Interrupt> interrupt;
  if (!arguments.dry_run && !arguments.slurm_tasks) interrupt.emplace();  // Else there is no work to save.
  options.keep_going = [&](const BatchProgress& progress) {
    bar.show(progress);
    return !interrupt || !interrupt->requested();
  };
  options.warn = [&](const std::string& message) {
    bar.clear();
    spdlog::warn("{}", message);
  };
  if (arguments.dry_run) return list_points(options, arguments.json, bar);

  const BatchResult result = carry_out(arguments, options);
  bar.clear();
  if (arguments.json) fmt::print("{}\n", result.json());
  if (!arguments.json) print_result(arguments, result);
  std::fflush(stdout);
  if (result.array_job) return 0;
  if (result.failed > 0) spdlog::error("{} failed; the first is {}", result.failed, result.first_failure);
  if (result.missing > 0)
    spdlog::error("{}; run the batch again for the rest",
                  result.stopped ? "interrupted" : "points are missing");
  return result.failed + result.missing == 0 ? 0 : 1;
}

}  // namespace

int check_sweep(const Arguments& arguments) {
  if (arguments.seed || arguments.scenario || arguments.segments)
    throw InputError({arguments.file}, "is a sweep; --seed, --scenario and --segments are for its scenario");
  BatchOptions options;
  options.sweep = arguments.file;
  options.overrides = arguments.overrides;
  options.jobs = usable_cores();
  give_each_job_a_heap(options.jobs);
  options.warn = [](const std::string& message) { spdlog::warn("{}", message); };
  std::size_t points = 0;
  list_batch(options, [&](const std::string&) { ++points; });
  if (arguments.json) fmt::print("{{\"valid\":true,\"points\":{}}}\n", points);
  if (!arguments.json) print_valid(options, points);
  return 0;
}

void add_batch_verb(CLI::App& app, Action& chosen) {
  const auto arguments = std::make_shared<BatchArguments>();
  CLI::App* verb = app.add_subcommand("batch", "Run all points of a sweep, or those that are still missing");
  verb->add_option("file", arguments->sweep, "A sweep (.toml)")->required();
  verb->add_option("-o,--output", arguments->folder, "The folder for the results")->type_name("DIR");
  verb->add_option("--set", arguments->overrides,
                   "Override a key of the scenario in all points; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  verb->add_option("-j,--jobs", arguments->jobs, "Points to run at once; by default, one for each core")
      ->check(CLI::Range(1, 1024));
  CLI::Option* keep = verb->add_flag("--keep-runs", arguments->keep_runs, "Keep the run file of every point");
  CLI::Option* dry = verb->add_flag("--dry-run", arguments->dry_run, "Check and list the points; run none");
  verb->add_flag("--json", arguments->json, "Print one JSON object, and nothing else");

  CLI::Option* slurm = verb->add_option("--slurm", arguments->slurm_tasks,
                                        "Submit the sweep as a Slurm array of this many tasks")
                           ->type_name("TASKS")
                           ->check(CLI::Range(1, 1'000'000));
  verb->add_option("--sbatch", arguments->sbatch,
                   "Pass an option on, as in --sbatch=--time=30; may be repeated")
      ->type_name("OPTION")
      ->allow_extra_args(false)
      ->needs(slurm);
  CLI::Option* share =
      verb->add_option("--share", arguments->share, "As a task does: run share I of N, from 0")
          ->type_name("I N")
          ->check(CLI::Range(0, 1'000'000))
          ->excludes(slurm, dry, keep);
  verb->add_flag("--merge", arguments->merge, "Write the table of the results so far; run nothing")
      ->excludes(slurm, dry, keep, share);
  verb->callback([arguments, &chosen] { chosen = [arguments] { return batch_command(*arguments); }; });
}

}  // namespace ramulus
