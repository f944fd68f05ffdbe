#include "scenarios/protocol/step.hpp"

namespace ramulus {

bool Step::proceed(Lab& lab) {
  if (!began_) {
    lab.enter_step(heading_.name, heading_.frozen);
    try {
      begin(lab);
    } catch (const NotMeasured& lack) {
      lab.notebook.skipped[heading_.name] = lack.what();
      return false;
    }
    began_ = lab.now();
  }
  if (resume(lab)) return true;
  lab.journal().step_ended(heading_.name, heading_.kind, *began_, lab.now());
  began_.reset();
  return false;
}

void Step::archive(Archive& state) {
  state(began_);
  archive_progress(state);
}

}  // namespace ramulus
