#include "analysis/checkpoint_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <span>

#include "analysis/file_kind.hpp"
#include "analysis/run_schema.hpp"
#include "sim/hdf5.hpp"
#include "sim/staged_file.hpp"

namespace ramulus {
namespace {

using Bytes = std::span<const std::byte>;

std::uint32_t checksum(const std::string& name, Bytes bytes) {
  uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size());
  // Given a null pointer, zlib would start the sum again.
  if (!bytes.empty()) sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return static_cast<std::uint32_t>(sum);
}

// Entries are numbered, since HDF5 gives a meaning to names such as "a/b" and ".".

void write_entries(hdf5::Writer& file, const std::string& group, const auto& entries) {
  file.attribute<std::uint64_t>(group, "count", entries.size());
  std::size_t index = 0;
  for (const auto& [name, content] : entries) {
    const std::string entry = fmt::format("{}/{}", group, index++);
    const Bytes bytes = std::as_bytes(std::span(content));
    file.write_text(entry + "/name", name);
    file.write(entry + "/bytes", bytes);
    file.attribute(entry, "crc32", checksum(name, bytes));
  }
}

std::map<std::string, std::vector<std::byte>> read_entries(const hdf5::Reader& file,
                                                           const std::string& group) {
  const auto count = file.attribute<std::uint64_t>(group, "count");
  if (!count) file.refuse("the checkpoint is damaged: " + group + " has no count");
  std::map<std::string, std::vector<std::byte>> entries;
  for (std::uint64_t index = 0; index < *count; ++index) {
    const std::string entry = fmt::format("{}/{}", group, index);
    const std::string name = file.text(entry + "/name");
    auto bytes = file.read<std::byte>(entry + "/bytes");
    if (file.attribute<std::uint32_t>(entry, "crc32") != checksum(name, bytes)) {
      file.refuse("the checkpoint is damaged: " + entry + " does not match its checksum");
    }
    entries.emplace(name, std::move(bytes));
  }
  return entries;
}

}  // namespace

void write_checkpoint(hdf5::Writer& file, const std::string& group, const Checkpoint& checkpoint) {
  write_entries(file, group + "/texts", checkpoint.texts);
  write_entries(file, group + "/parts", checkpoint.parts);
}

void write_checkpoint(const std::filesystem::path& path, bool overwrite, const Checkpoint& checkpoint) {
  StagedFile staged(path, overwrite);
  hdf5::Writer file(staged.temporary(), path.string(), hdf5::Format::checksummed);
  mark_kind(file, checkpoint_file);
  write_checkpoint(file, "", checkpoint);
  file.close();
  staged.commit();
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  const hdf5::Reader file(path);
  if (file.has(run_schema::state)) return read_checkpoint(file, run_schema::state);
  require_kind(file, checkpoint_file);
  return read_checkpoint(file, "");
}

Checkpoint read_checkpoint(const hdf5::Reader& file, const std::string& group) {
  Checkpoint checkpoint{.texts = {}, .parts = read_entries(file, group + "/parts")};
  for (const auto& [name, bytes] : read_entries(file, group + "/texts")) {
    checkpoint.texts[name].assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  return checkpoint;
}

std::uint64_t stored_bytes(const Checkpoint& checkpoint) {
  std::uint64_t bytes = 0;
  for (const auto& [name, part] : checkpoint.parts) bytes += part.size() + 8192;
  return bytes;
}

}  // namespace ramulus
