#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <optional>

namespace ramulus::batch {

/// One end of a socket that carries messages between two processes. Texts may hold any bytes.
class Channel {
 public:
  /// Takes the descriptor over.
  explicit Channel(int socket) : socket_(socket) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// Does nothing if the other end is gone, which `receive` then tells.
  void send(const nlohmann::json& message) const;
  /// The other end gets no more messages, but can still send.
  void hang_up() const;

  /// Waits until `receive` has something to tell. False if the time is up first.
  [[nodiscard]] bool has_news(std::chrono::milliseconds within = {}) const;
  /// None if the other end has hung up or is gone.
  [[nodiscard]] std::optional<nlohmann::json> receive() const;

 private:
  int socket_;
};

}  // namespace ramulus::batch
