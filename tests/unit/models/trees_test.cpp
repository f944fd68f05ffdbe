// Training on trees, against finite differences and slow forms of each rule in double precision.

#include <doctest/doctest.h>

#include <numeric>
#include <set>

#include "models/morphology/growth.hpp"
#include "models/morphology/segmentation.hpp"
#include "models/trees/architecture.hpp"
#include "models/trees/classifier.hpp"
#include "models/trees/trainer.hpp"

namespace ramulus::trees {
namespace {

using doctest::Approx;
using Numbers = std::vector<double>;

constexpr std::uint32_t classes = 3;
constexpr std::size_t width = 6;
constexpr std::size_t pixels = 30;
constexpr ByPart<bool> everything{true, true, true, true, true};

// Each class brightens its own third of the pixels. The first pixel never changes.
std::shared_ptr<Examples> images(std::size_t count) {
  RandomStream draws(Random(1, "images"));
  std::vector<std::uint8_t> values;
  std::vector<std::uint32_t> labels;
  for (std::size_t row = 0; row < count; ++row) {
    labels.push_back(row % classes);
    for (std::size_t i = 0; i < pixels; ++i)
      values.push_back(i == 0 ? 9 : draws.below(i % classes == labels.back() ? 256 : 128));
  }
  return std::make_shared<Examples>(values, labels, width);
}

Architecture trees(std::vector<std::uint32_t> fan_in, Assignment assignment = Assignment::rows) {
  Architecture shape;
  shape.fan_in = std::move(fan_in);
  shape.assignment = assignment;
  return shape;
}

Architecture dense(std::uint32_t units, std::uint32_t crosses = 0, std::uint32_t order = 3) {
  Architecture shape;
  shape.dense_units = units;
  shape.crosses = crosses;
  shape.cross_order = order;
  return shape;
}

Architecture grown() {
  Growth growth;
  growth.min_trees = growth.max_trees = growth.tips_per_tree = 2;
  Architecture shape;
  shape.morphology = std::make_shared<Morphology>(cut_into_segments(grow(growth, Random(1, "tree")), 150));
  shape.synapses = 45;
  shape.assignment = Assignment::random;
  return shape;
}

std::vector<Architecture> all_shapes() {
  Architecture between = dense(12);
  between.fan_in = {2, 3};
  return {trees({5, 6}),  trees({4, 2, 3}, Assignment::patches),
          trees({30}),    dense(7),
          dense(3, 9, 2), dense(2, 11, 3),
          dense(2, 5, 5), between,
          grown()};
}

struct Bench {
  explicit Bench(const Architecture& shape, std::size_t count = 21, unsigned threads = 1)
      : subset(Subset::all_of(images(count))),
        scaling(Scaling::fit(subset, true)),
        model(build(shape, *subset.examples, classes, scaling.live_inputs(), Random(1, "model"))),
        team(threads),
        pass(model, scaling, *subset.examples, team) {
    for (const std::uint32_t row : subset.rows) shown.push_back({row});
  }

  // So that no value is at a special point.
  void disturb() {
    RandomStream draws(Random(2, "disturbance"));
    for (auto& values : model.values) {
      for (float& value : values) value += static_cast<float>(0.05 * draws.normal());
    }
  }

  [[nodiscard]] Numbers inputs_of(std::size_t row) const {
    const auto own = std::span(std::get<0>(subset.examples->values)).subspan(row * pixels, pixels);
    Numbers x(own.begin(), own.end());
    const double mean = std::reduce(x.begin(), x.end()) / pixels;
    for (double& value : x) value -= mean;
    const double deviation = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / pixels);
    for (double& value : x) value /= deviation;
    x[0] = 0;
    return x;
  }

  [[nodiscard]] double cross(const Numbers& x, std::size_t index) const {
    double product = 1;
    for (std::size_t i = 0; i < model.crosses.order; ++i)
      product *= x[model.crosses.inputs[index * model.crosses.order + i]];
    return product;
  }

  [[nodiscard]] double level_of(std::uint32_t unit, const Numbers& x, const Numbers& outputs) const {
    double level = double{model.values[Part::biases][unit]} - model.offsets[unit];
    for (auto i = model.synapses.starts[unit]; i < model.synapses.starts[unit + 1]; ++i)
      level += model.values[Part::synapses][i] * x[model.synapses.sources[i]];
    for (auto i = model.children.starts[unit]; i < model.children.starts[unit + 1]; ++i)
      level += model.values[Part::gains][i] * outputs[model.children.sources[i]];
    for (auto i = model.first_value(Part::crosses, unit); i < model.first_value(Part::crosses, unit + 1); ++i)
      level += model.values[Part::crosses][i] * cross(x, i);
    return level;
  }

  [[nodiscard]] double slow_loss(const Objective& objective) const {
    double loss = 0;
    for (const std::uint32_t row : subset.rows) {
      const Numbers x = inputs_of(row);
      Numbers outputs;
      for (const Layer& layer : model.layers) {
        for (std::uint32_t unit = layer.first; unit < layer.end; ++unit) {
          outputs.push_back(
              with_amplifier<double>(layer.curve, &model.values[Part::amplifiers][unit * shape_size],
                                     [&](const auto& curve) { return curve(level_of(unit, x, outputs)); }));
        }
      }
      loss += loss_of(std::span(outputs).last(classes), subset.label(row), objective);
    }
    return loss;
  }

  static double loss_of(std::span<const double> levels, std::uint32_t label, const Objective& objective) {
    double loss = 0;
    for (std::uint32_t i = 0; i < classes; ++i) {
      if (objective.only_output.value_or(i) != i) continue;
      const double right = 1 / (1 + std::exp(i == label ? -levels[i] : levels[i]));
      if (objective.loss == Loss::softmax) loss += std::exp(levels[i] - levels[label]);
      if (objective.loss == Loss::quadratic) loss += (1 - right) * (1 - right);
      if (objective.loss == Loss::cross_entropy) loss -= std::log(right);
    }
    return objective.loss == Loss::softmax ? std::log(loss) : loss;
  }

  Values gradient(const Objective& objective) {
    Values all = model.zeros();
    pass.descend(shown, objective, everything, [&](Part part, std::size_t first, std::span<float> found) {
      std::ranges::copy(found, &all[part][first]);
    });
    return all;
  }

  Values trained(const Training& training) {
    for (Trainer trainer(model, scaling, subset, training, Random(1, "training"), team); !trainer.finished();)
      trainer.step();
    return model.values;
  }

  Subset subset;
  Scaling scaling;
  Model model;
  Team team;
  Pass pass;
  std::vector<Showing> shown;
};

void check_gradient(Bench& bench, const Objective& objective) {
  constexpr std::size_t most_tried = 12;
  const Values found = bench.gradient(objective);
  for (const Part part : all_parts) {
    CAPTURE(static_cast<int>(part));
    std::vector<float>& values = bench.model.values[part];
    for (std::size_t i = 0; i < values.size(); i += (values.size() / most_tried) | 1) {
      const float before = values[i];
      const float above = values[i] = before + 2e-6F;
      const double higher = bench.slow_loss(objective);
      const float below = values[i] = before - 2e-6F;
      const double slope = (higher - bench.slow_loss(objective)) / (double{above} - below);
      values[i] = before;
      CHECK(found[part][i] == Approx(slope).epsilon(2e-4));
    }
  }
}

double largest_difference(const Values& first, const Values& other) {
  double largest = 0;
  for (const Part part : all_parts) {
    for (std::size_t i = 0; i < first[part].size(); ++i)
      largest = std::max<double>(largest, std::abs(first[part][i] - other[part][i]));
  }
  return largest;
}

Training plain_descent(double step, std::uint32_t epochs) {
  Training training;
  training.descent = {Descent::Method::momentum, step, 0};
  training.epochs = epochs;
  training.step_falls = false;
  return training;
}

TEST_CASE("every network's loss and gradient agree with the slow form and its finite differences") {
  std::size_t turn = 0;
  for (Architecture shape : all_shapes()) {
    for (const Curve curve : {Curve::linear, Curve::quadratic, Curve::sigmoid, Curve::mixed}) {
      CAPTURE(turn);
      shape.curve = curve;
      Bench bench(shape);
      bench.disturb();
      const Objective objective{static_cast<Loss>(turn++ % loss_names.size()), 1, {}};
      CHECK(bench.pass.descend(bench.shown, objective, {}, {}).loss == Approx(bench.slow_loss(objective)));
      check_gradient(bench, objective);
    }
  }
}

TEST_CASE("a small model's gradient, found in groups of tiles, is that of the whole batch") {
  Bench bench(trees({5, 6}), 150, 2);
  bench.disturb();
  check_gradient(bench, {Loss::softmax, 1, {}});
}

TEST_CASE("the gradient of one output's error leaves the others out") {
  Bench bench(dense(4));
  check_gradient(bench, {Loss::cross_entropy, 1, 1});
}

TEST_CASE("in a tree each unit has one route to its output, and inputs are dealt evenly") {
  for (const Architecture& shape : {trees({5, 6}), trees({10, 2, 3}, Assignment::random), grown()}) {
    const Bench bench(shape);
    const Model& model = bench.model;
    std::vector<std::uint32_t> children = model.children.sources;
    std::ranges::sort(children);
    CHECK(std::ranges::adjacent_find(children) == children.end());
    CHECK(children.size() == model.units() - classes);
    CHECK(shape.size(pixels, classes).units == model.units());
    CHECK(shape.size(pixels, classes).weights == children.size() + model.synapses.sources.size());
    const double mean_uses = static_cast<double>(model.synapses.sources.size()) / (classes * pixels);
    for (std::uint32_t input = 0; input < pixels; ++input)
      CHECK(std::abs(std::ranges::count(model.synapses.sources, input) / double{classes} - mean_uses) < 1);
  }
}

TEST_CASE("a unit's crosses differ, and are of different inputs that vary") {
  constexpr std::uint32_t all_pairs = 29 * 28 / 2;
  CHECK(possible_crosses(29, 2) == all_pairs);
  const Bench bench(dense(1, all_pairs, 2));
  const auto& inputs = bench.model.crosses.inputs;
  std::set<std::pair<int, int>> pairs;
  for (std::size_t i = 0; i < inputs.size(); i += 2) {
    if (inputs[i] > 0 && inputs[i] < inputs[i + 1]) pairs.emplace(inputs[i], inputs[i + 1]);
  }
  CHECK(pairs.size() == all_pairs);
}

TEST_CASE("the paper's weights start with mean 0 and deviation 1, before its crosses are scaled down") {
  Architecture shape = dense(2, 120);
  shape.paper_start = true;
  Bench bench(shape);
  const auto synapses = bench.model.values_of(Part::synapses, 1);
  Numbers weights(synapses.begin(), synapses.end());
  for (const float weight : bench.model.values_of(Part::crosses, 1))
    weights.push_back(weight / std::sqrt(30.0 / 120));
  CHECK(std::reduce(weights.begin(), weights.end()) == Approx(0));
  CHECK(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0) == Approx(150));
  CHECK(bench.model.values[Part::biases] == std::vector<float>(5, 1));
}

TEST_CASE("an image is moved by whole pixels, and a table is scaled input by input") {
  std::vector<float> values(2 * pixels, 1);
  std::iota(values.begin(), values.begin() + pixels, 1);
  const Subset subset = Subset::all_of(std::make_shared<Examples>(values, std::vector{0U, 1U}, width));
  std::vector<Row> rows(pixels);
  const Scaling none{false, std::vector<float>(pixels, 1), std::vector<float>(pixels, 0)};
  load_tile(*subset.examples, none, std::array{Showing{0, 2, -1}, Showing{0, -1, 1}}, rows.data());
  for (std::size_t i = 0; i < pixels; ++i) {
    CHECK(rows[i][0] == (i % width < 2 || i / width == 4 ? 0 : values[i - 2 + width]));
    CHECK(rows[i][1] == (i % width == 5 || i / width == 0 ? 0 : values[i + 1 - width]));
  }
  load_tile(*subset.examples, Scaling::fit(subset, false), std::array{Showing{0}, Showing{1}}, rows.data());
  for (std::size_t i = 0; i < pixels; ++i) {
    CHECK(rows[i][0] == Approx(i == 0 ? 0 : 1));
    CHECK(rows[i][1] == Approx(i == 0 ? 0 : -1));
  }
}

TEST_CASE("held-out and drawn examples keep the classes' shares") {
  Subset rest = Subset::all_of(images(60));
  const Subset held = rest.split_off(9, classes);
  CHECK(held.rows == std::vector<std::uint32_t>{51, 52, 53, 54, 55, 56, 57, 58, 59});
  CHECK(rest.size() == 51);
  const Subset few = rest.draw(2, classes, Random(1, "draw"));
  const Subset more = rest.draw(5, classes, Random(1, "draw"));
  CHECK(more.class_sizes(classes) == std::vector<std::size_t>(classes, 5));
  for (const std::uint32_t row : few.rows) CHECK(std::ranges::count(more.rows, row) == 1);
}

TEST_CASE("the momentum rule is the paper's, and Adam's first step is as long as its constant") {
  Bench bench(dense(2));
  Model& model = bench.model;
  const auto after = [&](const Descent& descent, Part part, const std::vector<float>& gradients) {
    model.values[part][0] = 2;
    Optimiser optimiser(model, descent, {});
    for (float gradient : gradients) {
      optimiser.begin(1);
      optimiser.change(part, 0, {&gradient, 1});
    }
    return model.values[part][0];
  };
  const Descent paper{Descent::Method::momentum, 0.1, 0.5, 0.25};
  CHECK(after(paper, Part::synapses, {3, -1}) == Approx(0.75 * (0.75 * 2 - 0.3) + (0.5 * -0.3 + 0.1)));
  CHECK(after(paper, Part::biases, {3, -1}) == Approx(2 - 0.3 + (0.5 * -0.3 + 0.1)));
  CHECK(after({Descent::Method::adam, 0.1}, Part::gains, {70, 70, 70}) == Approx(1.7).epsilon(1e-4));
}

TEST_CASE("noise on the updates has the stated deviation") {
  Bench bench(dense(200));
  std::vector<float>& weights = bench.model.values[Part::synapses];
  std::ranges::fill(weights, 0);
  Optimiser optimiser(bench.model, {Descent::Method::momentum, 1, 0, 0, 0.2, 0.3}, Random(1, "noise"));
  std::vector<float> gradient(weights.size(), -2);
  optimiser.begin(1);
  optimiser.change(Part::synapses, 0, gradient);
  double squares = 0;
  for (const float weight : weights) squares += std::pow(weight - 2, 2) / static_cast<double>(weights.size());
  CHECK(std::abs(std::sqrt(squares) - 0.5) < 0.02);
}

TEST_CASE("updates output by output approach the joint one as the step shrinks") {
  const auto gap = [](double step) {
    Training training = plain_descent(step, 1);
    const Values joint = Bench(dense(5)).trained(training);
    training.by_output = true;
    return largest_difference(joint, Bench(dense(5)).trained(training));
  };
  CHECK(gap(0.1) / gap(0.01) == Approx(100).epsilon(0.15));
}

TEST_CASE("only the parts that are named learn") {
  Bench bench(trees({5, 6}));
  const Values before = bench.model.values;
  Training training;
  training.learns = {true, false, true, false, true};
  const Values after = bench.trained(training);
  for (const Part part : {Part::synapses, Part::gains, Part::biases, Part::amplifiers})
    CHECK((after[part] != before[part]) == training.learns[part]);
}

TEST_CASE("Amp1 takes its share of the epoch's mean level off the first layer") {
  Bench bench(dense(3, 4));
  bench.disturb();
  Training training;
  training.learns = {};
  training.amp1 = 0.4;
  training.batch = 5;
  double mean = 0;
  for (const std::uint32_t row : bench.subset.rows) mean += bench.level_of(2, bench.inputs_of(row), {}) / 21;
  bench.trained(training);
  CHECK(bench.model.offsets[2] == Approx(0.4 * mean));
  CHECK(bench.model.offsets[3] == 0);
}

Architecture perceptrons() {
  Architecture shape;
  shape.perceptrons = 7;
  shape.crosses = 10;
  shape.paper_start = true;
  shape.readout = Readout::votes;
  return shape;
}

// One example, one class, as the paper words it. Whether a perceptron changed.
bool slow_least_action(Bench& slow, std::uint32_t row, std::uint32_t label) {
  const Numbers x = slow.inputs_of(row);
  const double target = slow.subset.label(row) == label ? 1 : -1;
  std::vector<std::pair<double, std::uint32_t>> wrong;
  for (std::uint32_t unit = 7 * label; unit < 7 * label + 7; ++unit) {
    const double field = slow.level_of(unit, x, {});
    if (field * target < 0) wrong.emplace_back(std::abs(field), unit);
  }
  if (7 - wrong.size() >= 5) return false;
  const std::uint32_t unit = std::ranges::min(wrong).second;
  const auto learn = [&](float& weight, double input) {
    weight = static_cast<float>(0.99 * weight + 0.05 * 2 * target * input);
  };
  for (std::size_t i = 0; i < pixels; ++i) learn(slow.model.values_of(Part::synapses, unit)[i], x[i]);
  for (std::size_t i = 0; i < 10; ++i)
    learn(slow.model.values_of(Part::crosses, unit)[i], slow.cross(x, std::size_t{unit} * 10 + i));
  return true;
}

TEST_CASE("least action in tiles equals the rule applied to one example after another") {
  Bench fast(perceptrons(), 70);
  Bench slow(perceptrons(), 70);
  Training training;
  training.descent.step = 0.05;
  training.descent.decay = 0.01;
  const Score score = least_action(fast.model, fast.pass, training, *fast.subset.examples, fast.team)
                          ->learn(fast.shown, 0, 1);
  int updates = 0;
  for (const std::uint32_t row : slow.subset.rows) {
    for (std::uint32_t label = 0; label < classes; ++label)
      updates += slow_least_action(slow, row, label) ? 1 : 0;
  }
  CHECK(updates > 50);
  CHECK(score.loss == updates);
  CHECK(largest_difference(fast.model.values, slow.model.values) < 1e-5);
}

TEST_CASE("a committee adds its members' scores, and more votes beat any sum of fields") {
  Bench bench(perceptrons());
  const std::vector members{bench.model, bench.model};
  const Scores scores = score(members, bench.scaling, bench.subset, bench.team, [] {});
  for (const std::uint32_t row : bench.subset.rows) {
    int votes = 0;
    for (std::uint32_t unit = 7; unit < 14; ++unit)
      votes += bench.level_of(unit, bench.inputs_of(row), {}) > 0 ? 1 : 0;
    CHECK(std::abs(scores.of(row)[1] / 2 - votes) < 0.5);
  }
}

TEST_SUITE("threads") {
  TEST_CASE("trees learn the same on any number of threads") {
    std::vector<Architecture> shapes = {trees({10, 30}), trees({5, 6}), dense(40, 30), perceptrons()};
    for (const Architecture& shape : shapes) {
      Training training;
      training.epochs = 2;
      training.batch = 70;
      training.learns = everything;
      training.amp1 = 0.1;
      training.shift_pixels = 1;
      training.descent.additive_noise = 1e-4;
      if (shape.perceptrons > 0) training.rule = Training::Rule::least_action;
      const Values alone = Bench(shape, 100, 1).trained(training);
      CHECK(largest_difference(alone, Bench(shape).model.values) > 0);
      for (const unsigned threads : {2, 5}) CHECK(Bench(shape, 100, threads).trained(training) == alone);
    }
  }
}

}  // namespace
}  // namespace ramulus::trees
