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

void Step::archive(const Archive& state, Bounds electrodes) {
  Fields& row = state.row("step");
  row.integer("began", began_, {0, state.now()}, "ns");
  if (began_) archive_progress(state, row, electrodes);
}

}  // namespace ramulus
