#pragma once

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace ramulus {

/// While it lives, this thread rounds numbers too small to be normal to zero. Decaying weights reach them,
/// and x86 processors take up to a hundred times as long over each.
class NoDenormals {
#ifdef __SSE__
 public:
  NoDenormals() { _mm_setcsr(before_ | flush_results | flush_operands); }
  ~NoDenormals() { _mm_setcsr(before_); }
  NoDenormals(const NoDenormals&) = delete;
  NoDenormals& operator=(const NoDenormals&) = delete;

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_operands = 0x40;
  unsigned before_ = _mm_getcsr();
#else
 public:
  ~NoDenormals() {}  // Not trivial, so that one does not count as unused.
#endif
};

}  // namespace ramulus
