#include "scenarios/batch/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>
#include <span>

// A message is its length and then CBOR, which unlike JSON's text takes names that are not UTF-8.

namespace ramulus::batch {
namespace {

bool receive_all(int socket, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = recv(socket, bytes.data(), bytes.size(), 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
  return true;
}

}  // namespace

Channel::~Channel() { close(socket_); }

void Channel::send(const nlohmann::json& message) const {
  std::vector<std::uint8_t> bytes(sizeof(std::size_t));
  nlohmann::json::to_cbor(message, bytes);
  const std::size_t length = bytes.size() - sizeof length;
  std::memcpy(bytes.data(), &length, sizeof length);
  for (std::span rest(bytes); !rest.empty();) {
    const ssize_t count = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    rest = rest.subspan(std::max<ssize_t>(count, 0));
  }
}

void Channel::hang_up() const { shutdown(socket_, SHUT_WR); }

bool Channel::has_news(std::chrono::milliseconds within) const {
  pollfd watched{socket_, POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(within.count())) > 0;
}

std::optional<nlohmann::json> Channel::receive() const {
  std::size_t length = 0;
  if (!receive_all(socket_, std::as_writable_bytes(std::span(&length, 1)))) return std::nullopt;
  std::vector<std::uint8_t> bytes(length);
  if (!receive_all(socket_, std::as_writable_bytes(std::span(bytes)))) return std::nullopt;
  return nlohmann::json::from_cbor(bytes);
}

}  // namespace ramulus::batch
