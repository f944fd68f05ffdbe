#include "scenarios/trees/course.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "scenarios/run/checkpoint.hpp"

namespace ramulus::trees {
namespace {

constexpr auto time_between_saves = std::chrono::minutes(1);

// Validation waits for this many training examples for each of its own, so it takes little of the time.
constexpr std::size_t validation_spacing = 4;

double work_of(const Plan& plan, const Lesson& lesson) {
  const std::size_t examples =
      lesson.per_class > 0 ? lesson.per_class * plan.data.classes.size() : plan.data.training.size();
  return static_cast<double>(examples) * lesson.training.epochs;
}

}  // namespace

Course::Course(const Plan& plan, const Scenario& scenario, const RunOptions& options, RunFiles& files,
               RunFiles::Completion complete)
    : plan_(plan),
      scenario_(scenario),
      options_(options),
      files_(files),
      complete_(std::move(complete)),
      team_(options.threads),
      classifier_{plan.data.classes, plan.data.columns, {}, {}} {
  const Checkpoint* checkpoint = files.starting_state();
  if (checkpoint == nullptr) return;
  files.note_state(*checkpoint);
  Archive(checkpoint->parts.at("course"))(marks_, curve_, classifier_.members);
  resumed_trainer_ = checkpoint->parts.at("trainer");
}

void Course::run() {
  if (plan_.loaded) return mark();
  try {
    run_lessons();
  } catch (const Stopped&) {
    if (scenario_.checkpoint.save)
      spdlog::info("checkpoint.resume goes on from {}", scenario_.checkpoint.save->string());
    throw;
  }
}

void Course::run_lessons() {
  for (std::size_t index = marks_.size(); index < plan_.lessons.size(); ++index) {
    const Lesson& lesson = plan_.lessons[index];
    const Subset subset = plan_.training_set(lesson);
    classifier_.scaling = Scaling::fit(subset, plan_.scales_by_example);
    while (classifier_.members.size() < plan_.members) train_member(lesson, subset);
    save();
    mark();
    if (index + 1 < plan_.lessons.size()) classifier_.members.clear();
  }
}

void Course::train_member(const Lesson& lesson, const Subset& subset) {
  const std::size_t member = classifier_.members.size();
  Model model = plan_.untrained(classifier_.scaling, member);
  trainer_ = std::make_unique<Trainer>(model, classifier_.scaling, subset, lesson.training,
                                       Random(plan_.seed, "training").split(member), team_);
  if (!resumed_trainer_.empty()) Archive(std::exchange(resumed_trainer_, {}))(*trainer_);

  double all_work = 0;
  double earlier_work = static_cast<double>(member) * work_of(plan_, lesson);
  for (const Lesson& other : plan_.lessons) {
    all_work += plan_.members * work_of(plan_, other);
    if (&other < &lesson) earlier_work += plan_.members * work_of(plan_, other);
  }
  try {
    for (note_epoch(model, lesson, subset); !trainer_->finished(); note_epoch(model, lesson, subset)) {
      fraction_ = (earlier_work + trainer_->fraction() * work_of(plan_, lesson)) / all_work;
      step_ = fmt::format("epoch {}, loss {:.4g}", trainer_->epochs_done() + 1, trainer_->mean_score().loss);
      pause(options_, {fraction_, 0, step_});
      trainer_->step();
      if (std::chrono::steady_clock::now() > saved_at_ + time_between_saves) save();
      if (files_.save_is_due()) files_.save([this] { return state(); }, 0, complete_);
    }
  } catch (const Stopped&) {
    save();
    throw;
  }
  trainer_.reset();
  classifier_.members.push_back(std::move(model));
}

// Adds the epoch that has just ended to the curve, unless it is there.
void Course::note_epoch(const Model& model, const Lesson& lesson, const Subset& subset) {
  Epoch epoch{subset.size(), static_cast<std::uint32_t>(classifier_.members.size()), trainer_->epochs_done(),
              trainer_->mean_score(), std::nan("")};
  const auto place = [](const Epoch& of) { return std::tie(of.examples, of.member, of.epoch); };
  if (epoch.epoch == 0 || (!curve_.empty() && place(curve_.back()) == place(epoch))) return;
  const std::size_t spacing = validation_spacing * plan_.data.validation.size() / subset.size() + 1;
  if (epoch.epoch % spacing == 0 || epoch.epoch == lesson.training.epochs)
    epoch.validation_error = score_of({&model, 1}, plan_.data.validation).error(plan_.data.validation);
  spdlog::debug("epoch {}: loss {:.4g}, training error {:.4f}, validation error {:.4f}", epoch.epoch,
                epoch.training.loss, epoch.training.wrong, epoch.validation_error);
  curve_.push_back(epoch);
}

Scores Course::score_of(std::span<const Model> members, const Subset& subset) {
  return score(members, classifier().scaling, subset, team_,
               [this] { pause(options_, {fraction_, 0, step_}); });
}

void Course::mark() {
  step_ = "testing";
  const std::vector<Model>& members = classifier().members;
  const Data& data = plan_.data;
  Marks marks;
  marks.validation_error = members.size() == 1 && !curve_.empty()
                               ? curve_.back().validation_error
                               : score_of(members, data.validation).error(data.validation);
  test_scores_ = {data.classes.size(), std::vector<double>(data.test.size() * data.classes.size())};
  for (const Model& member : members) {
    const Scores own = score_of({&member, 1}, data.test);
    marks.member_test_error += own.error(data.test) / static_cast<double>(members.size());
    std::ranges::transform(own.values, test_scores_.values, test_scores_.values.begin(), std::plus());
  }
  marks.test_error = test_scores_.error(data.test);
  marks_.push_back(marks);
}

Checkpoint Course::state() {
  Checkpoint checkpoint = checkpoint_of(scenario_);
  checkpoint.parts["course"] = saved(marks_, curve_, classifier_.members);
  checkpoint.parts["trainer"] = trainer_ ? saved(*trainer_) : std::vector<std::byte>();
  return checkpoint;
}

void Course::save() {
  saved_at_ = std::chrono::steady_clock::now();
  if (scenario_.checkpoint.save) {
    // Else a kill would leave a checkpoint that stands in the way of the same command.
    if (!files_.outputs().may_replace(*scenario_.checkpoint.save))
      files_.save([this] { return state(); }, 0, complete_);
    files_.write_checkpoint(state());
  }
  if (files_.keeps_state()) files_.note_state(state());
}

}  // namespace ramulus::trees
