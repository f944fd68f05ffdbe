#include "models/trees/sums.hpp"

#include <algorithm>

#include "sim/vector_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/trees/sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ramulus::trees::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, tile> floats;
constexpr std::size_t lanes = hn::MaxLanes(floats);
constexpr std::size_t vectors = tile / lanes;
using Vector = hn::Vec<decltype(floats)>;

// Twelve sums, two sources and a weight fill AVX2's registers.
constexpr std::size_t widest_bundle = 6;

HWY_INLINE Vector load(const Row& row, std::size_t v) { return hn::Load(floats, row.data() + v * lanes); }
HWY_INLINE void store(Vector vector, Row& row, std::size_t v) {
  hn::Store(vector, floats, row.data() + v * lanes);
}
HWY_INLINE float total(Vector vector) { return hn::GetLane(hn::SumOfLanes(floats, vector)); }

// Calls `use` with `size` as a constant, so that loops over it unroll into registers.
template <std::size_t largest>
HWY_INLINE void with_constant(std::size_t size, const auto& use) {
  if constexpr (largest > 1) {
    if (size < largest) return with_constant<largest - 1>(size, use);
  }
  use(std::integral_constant<std::size_t, largest>());
}

template <std::size_t units>
void add_bundle(std::span<const std::uint32_t> heard, const float* weights, const Row* sources, Row* levels) {
  Vector sums[units][vectors];
  for (std::size_t u = 0; u < units; ++u) {
    for (std::size_t v = 0; v < vectors; ++v) sums[u][v] = load(levels[u], v);
  }
  for (const std::uint32_t source : heard) {
    for (std::size_t u = 0; u < units; ++u) {
      const Vector weight = hn::Set(floats, weights[u * heard.size()]);
      for (std::size_t v = 0; v < vectors; ++v)
        sums[u][v] = hn::MulAdd(weight, load(sources[source], v), sums[u][v]);
    }
    ++weights;
  }
  for (std::size_t u = 0; u < units; ++u) {
    for (std::size_t v = 0; v < vectors; ++v) store(sums[u][v], levels[u], v);
  }
}

void add_links(const Links& links, const float* weights, std::span<const Bundle> bundles, const Row* sources,
               Row* levels) {
  for (const Bundle bundle : bundles) {
    with_constant<widest_bundle>(bundle.units, [&](auto units) {
      add_bundle<units>(links.of(bundle.first), weights + links.starts[bundle.first], sources,
                        levels + bundle.first);
    });
  }
}

void pull_back(const Links& links, const float* weights, std::span<const Bundle> bundles, const Row* deltas,
               Row* pulls) {
  for (const Bundle bundle : bundles) {
    for (std::uint32_t unit = bundle.first; unit < bundle.first + bundle.units; ++unit) {
      Vector delta[vectors];
      for (std::size_t v = 0; v < vectors; ++v) delta[v] = load(deltas[unit], v);
      const float* next = weights + links.starts[unit];
      for (const std::uint32_t child : links.of(unit)) {
        const Vector weight = hn::Set(floats, *next++);
        for (std::size_t v = 0; v < vectors; ++v)
          store(hn::MulAdd(weight, delta[v], load(pulls[child], v)), pulls[child], v);
      }
    }
  }
}

// The gradients between some units and `width` sources, whose rows in `gradient` are `fan_in` long.
template <std::size_t units, std::size_t width>
HWY_INLINE void gradient_block(const std::uint32_t* heard, std::size_t fan_in, const Row* sources,
                               const Row* deltas, Tiling tiling, float* gradient) {
  Vector sums[units][width];
  for (std::size_t u = 0; u < units; ++u) {
    for (std::size_t s = 0; s < width; ++s) sums[u][s] = hn::Zero(floats);
  }
  for (std::size_t t = 0; t < tiling.tiles; ++t, sources += tiling.stride, deltas += tiling.stride) {
    for (std::size_t v = 0; v < vectors; ++v) {
      for (std::size_t u = 0; u < units; ++u) {
        for (std::size_t s = 0; s < width; ++s)
          sums[u][s] = hn::MulAdd(load(deltas[u], v), load(sources[heard[s]], v), sums[u][s]);
      }
    }
  }
  for (std::size_t u = 0; u < units; ++u) {
    for (std::size_t s = 0; s < width; ++s) gradient[u * fan_in + s] = total(sums[u][s]);
  }
}

template <std::size_t units>
void bundle_gradient(std::span<const std::uint32_t> heard, const Row* sources, const Row* deltas,
                     Tiling tiling, float* gradient) {
  constexpr std::size_t width = units > 3 ? 2 : 4;
  std::size_t s = 0;
  for (; s + width <= heard.size(); s += width)
    gradient_block<units, width>(&heard[s], heard.size(), sources, deltas, tiling, gradient + s);
  for (; s < heard.size(); ++s)
    gradient_block<units, 1>(&heard[s], heard.size(), sources, deltas, tiling, gradient + s);
}

void link_gradient(const Links& links, std::span<const Bundle> bundles, const Row* sources, const Row* deltas,
                   Tiling tiling, float* gradient) {
  for (const Bundle bundle : bundles) {
    const auto heard = links.of(bundle.first);
    with_constant<widest_bundle>(bundle.units, [&](auto units) {
      bundle_gradient<units>(heard, sources, deltas + bundle.first, tiling, gradient);
    });
    gradient += bundle.units * heard.size();
  }
}

// Calls `use` with the order of crosses, which is a constant for the usual ones.
HWY_INLINE void with_order(std::size_t order, const auto& use) {
  constexpr std::size_t highest_usual = 3;
  if (order > highest_usual) return use(order);
  with_constant<highest_usual>(order, use);
}

HWY_INLINE Vector cross_of(const Row* inputs, const std::uint16_t* factors, auto order, std::size_t v) {
  Vector product = load(inputs[factors[0]], v);
  for (std::size_t i = 1; i < order; ++i) product = hn::Mul(product, load(inputs[factors[i]], v));
  return product;
}

void add_crosses(const Crosses& crosses, const float* weights, std::size_t unit, const Row* inputs,
                 Row* levels) {
  with_order(crosses.order, [&](auto order) {
    const std::size_t end = (unit + 1) * crosses.per_unit;
    // Two sums take turns, so that neither waits for its last addition.
    Vector sums[vectors];
    Vector others[vectors];
    for (std::size_t v = 0; v < vectors; ++v) sums[v] = others[v] = hn::Zero(floats);
    for (std::size_t cross = unit * crosses.per_unit; cross < end; ++cross) {
      const Vector weight = hn::Set(floats, weights[cross]);
      for (std::size_t v = 0; v < vectors; ++v) {
        const Vector sum =
            hn::MulAdd(weight, cross_of(inputs, &crosses.inputs[cross * order], order, v), sums[v]);
        sums[v] = others[v];
        others[v] = sum;
      }
    }
    for (std::size_t v = 0; v < vectors; ++v)
      store(hn::Add(load(levels[unit], v), hn::Add(sums[v], others[v])), levels[unit], v);
  });
}

void cross_gradient(const Crosses& crosses, std::size_t unit, const Row* inputs, const Row* deltas,
                    Tiling tiling, float* gradient) {
  with_order(crosses.order, [&](auto order) {
    const std::uint16_t* factors = crosses.inputs.data() + unit * crosses.per_unit * order;
    for (std::size_t cross = 0; cross < crosses.per_unit; ++cross, factors += order) {
      Vector sum = hn::Zero(floats);
      for (std::size_t t = 0, row = 0; t < tiling.tiles; ++t, row += tiling.stride) {
        for (std::size_t v = 0; v < vectors; ++v)
          sum = hn::MulAdd(load(deltas[row + unit], v), cross_of(inputs + row, factors, order, v), sum);
      }
      gradient[cross] = total(sum);
    }
  });
}

void totals(const Row* rows, std::size_t count, Tiling tiling, float* out) {
  for (std::size_t index = 0; index < count; ++index) {
    Vector sum = hn::Zero(floats);
    for (std::size_t t = 0; t < tiling.tiles; ++t) {
      for (std::size_t v = 0; v < vectors; ++v) sum = hn::Add(sum, load(rows[t * tiling.stride + index], v));
    }
    out[index] = total(sum);
  }
}

const Sums& sums() {
  static constexpr Sums all{add_links, pull_back, link_gradient, add_crosses, cross_gradient, totals};
  return all;
}

}  // namespace ramulus::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ramulus::trees {

const Sums& sums() { return RAMULUS_VECTORISED(sums)(); }

std::vector<Bundle> find_bundles(const Links& links, std::uint32_t first, std::uint32_t end) {
  constexpr auto widest = static_cast<std::uint32_t>(HWY_NAMESPACE::widest_bundle);
  std::vector<Bundle> bundles;
  for (std::uint32_t last = first; first < end; first = last) {
    while (last < end && std::ranges::equal(links.of(first), links.of(last))) ++last;
    if (links.of(first).empty()) continue;
    // Even shares, since a narrow bundle is slow.
    for (std::uint32_t pieces = (last - first + widest - 1) / widest; pieces > 0; --pieces) {
      bundles.push_back({first, (last - first) / pieces});
      first += bundles.back().units;
    }
  }
  return bundles;
}

}  // namespace ramulus::trees
#endif
