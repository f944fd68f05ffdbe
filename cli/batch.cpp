#include "scenarios/batch/batch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <nlohmann/json.hpp>

#include "cli/heaps.hpp"
#include "cli/progress_bar.hpp"
#include "cli/verbs.hpp"
#include "sim/cpus.hpp"
#include "sim/interrupt.hpp"

namespace ramulus {
namespace {

struct BatchArguments {
  std::string sweep;
  std::optional<std::string> folder;
  std::vector<std::string> overrides;
  std::optional<unsigned> jobs;
  bool keep_runs = false;
  bool set_aside = false;
  bool dry_run = false;
  bool json = false;
  std::optional<std::string> slurm_tasks;
  std::vector<std::string> sbatch;
  std::optional<std::pair<std::size_t, std::size_t>> share;
  std::optional<std::string> point_list;
  std::optional<std::string> requeue;
  bool merge = false;
};

constexpr const char* worker_verb = "batch-worker";
constexpr const char* this_program = "/proc/self/exe";  // Even if its file has been replaced since.

// --slurm is TASKS or TASKS%AT_ONCE.
SlurmOptions slurm_options(const BatchArguments& arguments, std::string_view tasks) {
  const auto count_in = [&](std::string_view text) {
    std::size_t count = 0;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
    if (end == text.data() + text.size() && count >= 1 && count <= 1'000'000) return count;
    throw InputError({fmt::format("--slurm {}", tasks)},
                     "takes 1 to 1000000 tasks, as in 50, or 50%4 to run 4 of them at once");
  };
  const std::size_t percent = tasks.find('%');
  SlurmOptions slurm{count_in(tasks.substr(0, percent)), std::nullopt, arguments.jobs,
                     std::filesystem::read_symlink(this_program), arguments.sbatch};
  if (percent != std::string_view::npos) slurm.tasks_at_once = count_in(tasks.substr(percent + 1));
  return slurm;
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
  if (arguments.share)
    return run_share(options, {arguments.share->first, arguments.share->second, arguments.point_list});
  if (arguments.merge) return merge_batch(options);
  if (!arguments.slurm_tasks) return run_batch(options);
  return submit_batch(options, slurm_options(arguments, *arguments.slurm_tasks));
}

void print_result(const BatchArguments& arguments, const BatchResult& result) {
  if (result.merge_job) {
    fmt::print("Submitted {} of {} points as Slurm array {}. Job {} will write the table in {}.\n",
               result.missing, result.points, fmt::join(result.array_jobs, ", "), *result.merge_job,
               *arguments.folder);
    return;
  }
  fmt::print("{} point{}: {} run now, {} done before, {} failed, {} missing.\n", result.points,
             result.points == 1 ? "" : "s", result.completed, result.skipped, result.failed, result.missing);
  if (!arguments.share && !result.stopped)
    fmt::print("The table is {}; `ramulus show` on its folder sums it up.\n",
               (std::filesystem::path(*arguments.folder) / "results.csv").string());
}

// A task that gets nowhere in its time would come back for ever.
void go_on_later(const std::string& job, const BatchResult& result) {
  if (!result.got_further) {
    throw RunError(
        "no point got further within the time limit, so this task is not requeued; submit the batch "
        "again with a longer --time");
  }
  spdlog::warn("the time limit is near, so this task goes back into the queue");
  requeue_task(job);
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
  options.jobs = arguments.jobs.value_or(usable_cpus());
  options.keep_runs = arguments.keep_runs;
  options.set_aside = arguments.set_aside;
  options.worker = {this_program, worker_verb};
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
  if (result.merge_job) return 0;
  if (result.failed > 0) spdlog::error("{} failed; the first is {}", result.failed, result.first_failure);
  if (result.missing > 0 && arguments.requeue && interrupt && interrupt->signal() == SIGUSR1) {
    go_on_later(*arguments.requeue, result);
    return 1;
  }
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
  options.jobs = usable_cpus();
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
  CLI::Option* aside =
      verb->add_flag("--set-aside", arguments->set_aside,
                     "If the folder holds points of another build, move them to earlier/ and run all anew");
  CLI::Option* dry = verb->add_flag("--dry-run", arguments->dry_run, "Check and list the points; run none");
  verb->add_flag("--json", arguments->json, "Print one JSON object, and nothing else");

  CLI::Option* slurm =
      verb->add_option("--slurm", arguments->slurm_tasks,
                       "Submit the missing points as this many Slurm tasks; 50%4 runs 4 at once")
          ->type_name("TASKS");
  verb->add_option("--sbatch", arguments->sbatch,
                   "Pass an option on, as in --sbatch=--time=30; may be repeated")
      ->type_name("OPTION")
      ->allow_extra_args(false)
      ->needs(slurm);
  CLI::Option* share =
      verb->add_option("--share", arguments->share, "As a task does: run share I of N, from 0")
          ->type_name("I N")
          ->check(CLI::Range(0, 1'000'000))
          ->excludes(slurm, dry, keep, aside);
  verb->add_option("--points", arguments->point_list,
                   "As a task does: share only the points that this file lists")
      ->type_name("FILE")
      ->needs(share);
  verb->add_option("--requeue", arguments->requeue,
                   "As a task does: on SIGUSR1, stop and requeue this Slurm job")
      ->type_name("JOB")
      ->needs(share);
  verb->add_flag("--merge", arguments->merge, "Write the table of the results so far; run nothing")
      ->excludes(slurm, dry, keep, aside, share);
  verb->callback([arguments, &chosen] { chosen = [arguments] { return batch_command(*arguments); }; });

  // Only a batch starts this, so it is in no group of the help.
  app.add_subcommand(worker_verb)->group("")->callback([&chosen] {
    chosen = [] {
      spdlog::set_level(spdlog::level::warn);
      work_for_batch();
      return 0;
    };
  });
}

}  // namespace ramulus
