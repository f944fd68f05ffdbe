#include "models/trees/sums.hpp"

#include <algorithm>

#include "sim/vector_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/trees/sums.cpp"
#include <hwy/foreach_target.h>

#include "models/trees/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace ramulus::trees::HWY_NAMESPACE {

// Twelve sums, two sources and a weight fill AVX2's registers.
constexpr std::size_t widest_bundle = 6;

// Calls `use` with `size` as a constant, so that loops over it unroll into registers.
template <std::size_t largest>
HWY_INLINE void with_constant(std::size_t size, const auto& use) {
  if constexpr (largest > 1) {
    if (size < largest) return with_constant<largest - 1>(size, use);
  }
  use(std::integral_constant<std::size_t, largest>());
}

void begin_levels(const Model& model, Row* levels) {
  const float* biases = model.values[Part::biases].data();
  const float* offsets = model.offsets.data();
  for (std::uint32_t unit = 0, end = model.units(); unit < end; ++unit) {
    const Vector level = hn::Set(floats, biases[unit] - offsets[unit]);
    for (std::size_t v = 0; v < vectors; ++v) store(level, levels[unit], v);
  }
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

// Sums over examples are finished eight at a time, which shares the shuffles among them.
constexpr std::size_t sheaf = 8;
struct alignas(Row) Sheaf : std::array<float, sheaf * narrow_lanes> {};

// Each of the sheaf's vectors gives what `total` would.
HWY_INLINE void total_each(const Sheaf& sums, float* totals) {
  const auto at = [&](std::size_t index) { return hn::Load(narrow, &sums[index * narrow_lanes]); };
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const auto fours = [&](std::size_t i) {
    return hn::ConcatLowerLower(narrow, at(i + 4), at(i)) + hn::ConcatUpperUpper(narrow, at(i + 4), at(i));
  };
  const auto halve = [](auto tag, Narrow first, Narrow second) {
    const auto a = hn::BitCast(tag, first);
    const auto b = hn::BitCast(tag, second);
    return hn::BitCast(narrow, hn::InterleaveLower(tag, a, b)) +
           hn::BitCast(narrow, hn::InterleaveUpper(tag, a, b));
  };
  const hn::Repartition<double, decltype(narrow)> pairs;
  hn::StoreU(halve(pairs, halve(narrow, fours(0), fours(1)), halve(narrow, fours(2), fours(3))), narrow,
             totals);
#else
  for (std::size_t index = 0; index < sheaf; ++index) totals[index] = total(at(index));
#endif
}

// A part of the rows that `row_at` gives for 0 and, if the tag has room for it, for 1.
template <class Tag>
HWY_INLINE hn::Vec<Tag> side_by_side(Tag tag, std::size_t v, const auto& row_at) {
  if constexpr (hn::MaxLanes(Tag()) == narrow_lanes) {
    return load_narrow(row_at(0), v);
  } else {
    return Combine(tag, load_narrow(row_at(1), v), load_narrow(row_at(0), v));  // Not every target has it.
  }
}

// The gradients between some units and `width` vectors of sources, still to be totalled. They go to a sheaf
// for each unit, from its `first` place on.
template <std::size_t units, std::size_t width, class Tag>
HWY_INLINE void gradient_block(Tag tag, const std::uint32_t* heard, const Row* sources, const Row* deltas,
                               Tiling tiling, Sheaf* sheaves, std::size_t first) {
  constexpr std::size_t packed = hn::MaxLanes(Tag()) / narrow_lanes;
  hn::Vec<Tag> sums[units][width];
  for (std::size_t u = 0; u < units; ++u) {
    for (std::size_t s = 0; s < width; ++s) sums[u][s] = hn::Zero(tag);
  }
  for (std::size_t t = 0; t < tiling.tiles; ++t, sources += tiling.stride, deltas += tiling.stride) {
    for (std::size_t v = 0; v < narrow_vectors; ++v) {
      for (std::size_t u = 0; u < units; ++u) {
        const auto delta = side_by_side(tag, v, [&](std::size_t) -> const Row& { return deltas[u]; });
        for (std::size_t s = 0; s < width; ++s) {
          const auto source = [&](std::size_t i) -> const Row& { return sources[heard[s * packed + i]]; };
          sums[u][s] = hn::MulAdd(delta, side_by_side(tag, v, source), sums[u][s]);
        }
      }
    }
  }
  for (std::size_t u = 0; u < units; ++u) {
    for (std::size_t s = 0; s < width; ++s)
      hn::Store(sums[u][s], tag, &sheaves[u][(first + s * packed) * narrow_lanes]);
  }
}

template <std::size_t units>
void bundle_gradient(std::span<const std::uint32_t> heard, const Row* sources, const Row* deltas,
                     Tiling tiling, float* gradient) {
  constexpr std::size_t packed = lanes / narrow_lanes;
  constexpr std::size_t width = units > 3 && packed == 1 ? 2 : 4;  // AVX-512 has twice the registers.
  Sheaf sheaves[units];
  std::size_t s = 0;
  for (; s + sheaf <= heard.size(); s += sheaf) {
    for (std::size_t first = 0; first < sheaf; first += width * packed)
      gradient_block<units, width>(floats, &heard[s + first], sources, deltas, tiling, sheaves, first);
    for (std::size_t u = 0; u < units; ++u) total_each(sheaves[u], gradient + u * heard.size() + s);
  }
  for (; s < heard.size(); ++s) {
    gradient_block<units, 1>(narrow, &heard[s], sources, deltas, tiling, sheaves, 0);
    for (std::size_t u = 0; u < units; ++u)
      gradient[u * heard.size() + s] = total(hn::Load(narrow, sheaves[u].data()));
  }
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

HWY_INLINE auto cross_of(auto tag, const Row* inputs, const std::uint16_t* factors, auto order,
                         std::size_t v) {
  const auto factor = [&](std::size_t i) { return hn::Load(tag, &inputs[factors[i]][v * hn::Lanes(tag)]); };
  auto product = factor(0);
  for (std::size_t i = 1; i < order; ++i) product = hn::Mul(product, factor(i));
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
            hn::MulAdd(weight, cross_of(floats, inputs, &crosses.inputs[cross * order], order, v), sums[v]);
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
      Narrow sum = hn::Zero(narrow);
      for (std::size_t t = 0, row = 0; t < tiling.tiles; ++t, row += tiling.stride) {
        for (std::size_t v = 0; v < narrow_vectors; ++v)
          sum = hn::MulAdd(load_narrow(deltas[row + unit], v),
                           cross_of(narrow, inputs + row, factors, order, v), sum);
      }
      gradient[cross] = total(sum);
    }
  });
}

void totals(const Row* rows, std::size_t count, Tiling tiling, float* out) {
  for (std::size_t index = 0; index < count; ++index) {
    Narrow sum = hn::Zero(narrow);
    for (std::size_t t = 0; t < tiling.tiles; ++t) {
      for (std::size_t v = 0; v < narrow_vectors; ++v)
        sum = hn::Add(sum, load_narrow(rows[t * tiling.stride + index], v));
    }
    out[index] = total(sum);
  }
}

const Sums& sums() {
  static constexpr Sums all{begin_levels, add_links,      pull_back, link_gradient,
                            add_crosses,  cross_gradient, totals};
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
