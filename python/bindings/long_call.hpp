#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <string>
#include <utility>

#include "python/bindings/termination.hpp"
#include "sim/interrupt.hpp"
#include "sim/throttle.hpp"

namespace ramulus {

/// Gives a UserWarning, with or without the GIL. `stack_level` is as for Python's `warnings.warn`.
inline void warn(const std::string& message, int stack_level) {
  const nanobind::gil_scoped_acquire gil;
  if (PyErr_WarnFormat(PyExc_UserWarning, stack_level, "%s", message.c_str()) != 0)
    throw nanobind::python_error();
}

/// Runs C++ without the GIL, and lets Python's signal handlers stop it. Since the work stops by itself, its
/// files are completed as they are when the command gets Ctrl-C.
class LongCall {
 public:
  /// For the work to ask often, on the thread that called `run`. False once a handler has raised, or a signal
  /// waits to end the process.
  bool keep_going() {
    if (raised_ || Termination::signal() != 0) return false;
    if (!looks_.is_due()) return true;
    const nanobind::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) raised_ = std::make_exception_ptr(nanobind::python_error());
    return !raised_;
  }

  [[nodiscard]] std::string stop_reason() const {
    if (const int signal = Termination::signal(); signal != 0)
      return "it got the signal " + signal_name(signal);
    return raised_ ? "Python was interrupted" : "the rig was left by an exception, or never closed";
  }

  /// Throws what `work` throws, or else what a handler raised.
  void run(const auto& work) {
    const Termination termination;
    raised_ = nullptr;
    looks_.start_pause();
    {
      const nanobind::gil_scoped_release released;
      work();
    }
    if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
  }

 private:
  // Getting the GIL from a busy thread takes 5 ms, so looking more often would slow the work.
  Throttle looks_;
  std::exception_ptr raised_;
};

}  // namespace ramulus
