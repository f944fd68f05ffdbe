#pragma once

// Highway compiles vector code once for each instruction set, and this chooses among them at run time.
// Its own dispatch would load libhwy, which in Debian 12 spends 4 ms calibrating a timer at every start.
// AVX-512 must round exactly as AVX2 does, so that the nodes of a mixed cluster give the same data.

// Include this before any of Highway's headers.
#ifdef __x86_64__
// Highway gives newer instruction sets lower bits, so this also leaves out all that it adds after AVX-512.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX3 - 1))
#else
// Every 64-bit Arm has NEON. SVE's vectors have no fixed size, so arrays and structs cannot hold them.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif
#include <hwy/detect_targets.h>

#include <cstdlib>

#if (HWY_TARGETS & HWY_AVX2) && (HWY_TARGETS & HWY_AVX3)
namespace ramulus {
inline bool uses_avx512() {
  static const bool uses =
      __builtin_cpu_supports("x86-64-v4") != 0 && std::getenv("RAMULUS_NO_AVX512") == nullptr;
  return uses;
}
}  // namespace ramulus

#define RAMULUS_HAS_AVX2 (__builtin_cpu_supports("x86-64-v3") != 0)
/// The fastest version of a function that lies in Highway's namespaces. Needs hwy/highway.h.
#define RAMULUS_VECTORISED(function) \
  (uses_avx512() ? &N_AVX3::function : RAMULUS_HAS_AVX2 ? &N_AVX2::function : &HWY_STATIC_DISPATCH(function))
#else
#define RAMULUS_HAS_AVX2 false
#define RAMULUS_VECTORISED(function) HWY_STATIC_DISPATCH(function)
#endif
