#pragma once

#include <fpu_control.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace ramulus {

/// While it lives, this thread rounds numbers too small to be normal to zero. Decaying weights reach them,
/// and some processors take up to a hundred times as long over each.
class NoDenormals {
 public:
  NoDenormals() { set_mode(before_ | flush_to_zero); }
  ~NoDenormals() { set_mode(before_); }
  NoDenormals(const NoDenormals&) = delete;
  NoDenormals& operator=(const NoDenormals&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr unsigned flush_to_zero = 0x8040;  // One bit is for results, and one for operands.
  static unsigned mode() { return _mm_getcsr(); }
  static void set_mode(unsigned bits) { _mm_setcsr(bits); }
#elif defined(__aarch64__)
  static constexpr unsigned flush_to_zero = 1U << 24;
  static unsigned mode() {
    fpu_control_t bits = 0;
    _FPU_GETCW(bits);
    return bits;
  }
  static void set_mode(fpu_control_t bits) { _FPU_SETCW(bits); }
#else
#error "ramulus runs on x86-64 and on 64-bit Arm"
#endif

  unsigned before_ = mode();
};

}  // namespace ramulus
