#include "models/networks/afferents.hpp"

#include <algorithm>

#include "models/networks/wiring.hpp"

namespace ramulus {

std::uint32_t drive_group_size(const Population& population) {
  constexpr std::uint32_t usual_size = 4096;
  constexpr std::uint32_t most_groups = 64;
  const std::uint32_t groups = std::min((population.size + usual_size - 1) / usual_size, most_groups);
  return (population.size + groups - 1) / groups;
}

Afferents::Afferents(const Network& network, const Cable& cable, CellRange cells) {
  for (const Connection& connection : network.connections) {
    if (connection.to != cells.population) continue;
    tables.push_back(wire(network, connection, cable, cells));
    usual_longest_delay_ = std::max(usual_longest_delay_, delay_range(connection).second);
  }
  connections_ = tables.size();
  for (const Input& input : network.inputs) {
    if (input.to != cells.population) continue;
    tables.push_back(wire(network, input, cable, cells));
    if (const auto* train = std::get_if<SpikeTrain>(&input.drive)) {
      trains_.push_back({train, tables.size() - 1, 0, train->time_of(0)});
    } else {
      poisson_tables.push_back(tables.size() - 1);
      add_poisson(network, input, cells);
    }
  }
}

void Afferents::add_poisson(const Network& network, const Input& input, CellRange cells) {
  const Population& population = network.populations[input.to];
  const auto& drive = std::get<PoissonDrive>(input.drive);
  const Random random = Random(network.seeds.trial, "poisson").split(input.name).split(population.name);
  const auto slots_before = [&](std::uint32_t cell) {
    const auto driven = std::ranges::lower_bound(input.cells, cell) - input.cells.begin();
    return static_cast<std::uint32_t>(driven) * site_groups(input.sites) * input.synapses;
  };
  const std::uint32_t size = drive_group_size(population);
  const std::uint32_t end = cells.first + cells.count;
  for (std::uint32_t group = cells.first / size; group * size < end; ++group) {
    const std::uint32_t group_begin = slots_before(group * size);
    const std::uint32_t group_end = slots_before((group + 1) * size);
    const std::uint32_t first = std::max(group_begin, slots_before(cells.first));
    const std::uint32_t count = std::min(group_end, slots_before(end)) - first;
    if (count == 0) continue;
    poisson.add({random, group, group_end - group_begin, drive.rate_hz, drive.start, drive.stop},
                first - group_begin, count);
  }
}

Time Afferents::earliest() const {
  Time time = poisson.earliest();
  for (const Train& train : trains_) time = std::min(time, train.next);
  return time;
}

void Afferents::skip_to(Time time) {
  poisson.skip_to(time);
  for (Train& train : trains_) {
    train.sent = train.times->count_before(time);
    train.next = train.times->time_of(train.sent);
  }
}

}  // namespace ramulus
