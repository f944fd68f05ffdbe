// A program outside ramulus. It gives a scenario's cell one pulse, and then runs the scenario itself.
//
//     consumer SCENARIO.toml RUN.h5

#include <iostream>

#include "scenarios/run/run.hpp"
#include "sim/errors.hpp"

namespace {

void give_one_pulse(const ramulus::Scenario& scenario) {
  using ramulus::millisecond;
  ramulus::Culture culture(scenario.network);
  ramulus::Rig rig(culture, scenario.rig);
  rig.stimulate({.electrode = 0, .onset = 0, .duration = 2 * millisecond, .amplitude = -900});
  while (rig.now() < 50 * millisecond) {
    for (const ramulus::Response& response : rig.advance(50 * millisecond).responses) {
      std::cout << rig.label_of(0) << ' ' << ramulus::to_ms(response.time) << '\n';
    }
  }
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) {
    std::cerr << "usage: consumer SCENARIO.toml RUN.h5\n";
    return 2;
  }
  try {
    ramulus::Scenario scenario = ramulus::read_scenario(words[1]);
    give_one_pulse(scenario);
    ramulus::RunOptions options;
    options.output = words[2];
    std::cout << ramulus::run_scenario(std::move(scenario), options).summary_json << '\n';
  } catch (const ramulus::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
