#pragma once

#include <span>
#include <vector>

#include "models/networks/network.hpp"
#include "models/networks/synapse_table.hpp"
#include "sim/poisson.hpp"

namespace ramulus {

/// Poisson drive is drawn for this many consecutive cells at once. It depends on the population alone,
/// so the draws do not change with the size of blocks.
std::uint32_t drive_group_size(const Population& population);

/// All synapses on one block, and what drives them.
///
/// Callbacks are called as `send(time, table, begin, end)`: a spike at `time` reaches the synapses from
/// `begin` to before `end` in the table of that index, each after its delay.
class Afferents {
 public:
  /// The network must outlive this.
  Afferents(const Network& network, const Cable& cable, CellRange cells);

  void route(std::span<const Spike> spikes, const auto& send) const {
    for (const Spike& spike : spikes) {
      for (std::size_t index = 0; index < connections_; ++index) {
        const SynapseTable& table = tables[index];
        const std::size_t row = spike.source - table.first_source;
        if (row + 1 < table.row_starts.size()) {
          send(spike.time, index, table.row_starts[row], table.row_starts[row + 1]);
        }
      }
    }
  }

  /// Sends the listed and regular spikes before `until` that have not been sent.
  void play_trains(Time until, const auto& send) {
    for (Train& train : trains_) {
      for (; train.next < until; train.next = train.times->time_of(++train.sent)) {
        send(train.next, train.table, 0, tables[train.table].targets.size());
      }
    }
  }

  /// Sends the Poisson spikes before `until` that have not been sent.
  void play_poisson(Time until, const auto& send) {
    for (Time time = poisson.next(until); time < until; time = poisson.next(until)) {
      std::uint32_t slot = *poisson.slots();
      auto table = poisson_tables.begin();
      for (; slot >= tables[*table].targets.size(); ++table) slot -= tables[*table].targets.size();
      send(time, *table, slot, slot + 1);
      poisson.pop();
    }
  }

  /// A time that no input's next spike precedes.
  [[nodiscard]] Time earliest() const;
  [[nodiscard]] Time usual_longest_delay() const { return usual_longest_delay_; }

  /// Leaves out the inputs' spikes before `time`. None may have been sent yet.
  void skip_to(Time time);

  std::vector<SynapseTable> tables;
  PoissonStream poisson;  ///< Its slots are the synapses of `poisson_tables`, one table after another.
  std::vector<std::size_t> poisson_tables;

 private:
  struct Train {
    const SpikeTrain* times = nullptr;
    std::size_t table = 0;
    std::size_t sent = 0;
    Time next = never;
  };

  void add_poisson(const Network& network, const Input& input, CellRange cells);

  std::size_t connections_ = 0;  // Their tables come first.
  std::vector<Train> trains_;
  Time usual_longest_delay_ = 0;
};

}  // namespace ramulus
