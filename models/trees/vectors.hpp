// How a tile's examples lie in vectors. Highway reads this once for each instruction set, so its guard
// toggles. Include it after hwy/foreach_target.h.
#if defined(RAMULUS_TREES_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef RAMULUS_TREES_VECTORS
#undef RAMULUS_TREES_VECTORS
#else
#define RAMULUS_TREES_VECTORS
#endif

#include <hwy/highway.h>

#include "models/trees/examples.hpp"

HWY_BEFORE_NAMESPACE();
namespace ramulus::trees::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<float, tile> floats;
inline constexpr std::size_t lanes = hn::MaxLanes(floats);
inline constexpr std::size_t vectors = tile / lanes;
using Vector = hn::Vec<decltype(floats)>;

// A sum over examples runs in at most eight lanes, so that AVX-512 adds in the order that AVX2 does.
inline constexpr hn::CappedTag<float, 8> narrow;
inline constexpr std::size_t narrow_lanes = hn::MaxLanes(narrow);
inline constexpr std::size_t narrow_vectors = tile / narrow_lanes;
using Narrow = hn::Vec<decltype(narrow)>;

HWY_INLINE Vector load(const Row& row, std::size_t v) { return hn::Load(floats, row.data() + v * lanes); }
HWY_INLINE void store(Vector vector, Row& row, std::size_t v) {
  hn::Store(vector, floats, row.data() + v * lanes);
}
HWY_INLINE Narrow load_narrow(const Row& row, std::size_t v) {
  return hn::Load(narrow, row.data() + v * narrow_lanes);
}
HWY_INLINE float total(Narrow vector) { return hn::GetLane(hn::SumOfLanes(narrow, vector)); }

}  // namespace ramulus::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
