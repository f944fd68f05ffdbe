#include "scenarios/format/scenario_file.hpp"

#include <fmt/core.h>

#include <charconv>
#include <sstream>

#include "scenarios/files/text_file.hpp"
#include "scenarios/format/document.hpp"
#include "scenarios/format/suggest.hpp"

namespace ramulus {
namespace {

toml::table parse_value(const std::string& text) {
  try {
    toml::table parsed = toml::parse("value = " + text);
    if (parsed.size() == 1) return parsed;
  } catch (const toml::parse_error& error) {
    // Only what is plainly meant as a list, a table or quoted text has to be TOML.
    if (text.find_first_of("[{\"") == 0) throw std::invalid_argument(std::string(error.description()));
  }
  return toml::table{{"value", text}};
}

std::size_t index_in(const toml::array& list, const std::string& part) {
  std::size_t index = list.size();
  const char* end = part.data() + part.size();
  if (std::from_chars(part.data(), end, index).ptr == end && index < list.size()) return index;
  throw std::invalid_argument(fmt::format("'{}' is no index into a list of {}", part, list.size()));
}

void set(toml::node& parent, const std::string& dotted_key, toml::node&& value) {
  const std::size_t dot = dotted_key.find('.');
  const std::string part = dotted_key.substr(0, dot);
  toml::node* child = nullptr;
  if (toml::array* list = parent.as_array()) {
    const auto place = list->cbegin() + static_cast<std::ptrdiff_t>(index_in(*list, part));
    if (dot == std::string::npos) return void(list->replace(place, std::move(value)));
    child = list->get(place - list->cbegin());
  } else if (toml::table* table = parent.as_table()) {
    if (dot == std::string::npos) return void(table->insert_or_assign(part, std::move(value)));
    child = &table->emplace<toml::table>(part).first->second;
  } else {
    throw std::invalid_argument(fmt::format("the key before '{}' holds a value, not a table", part));
  }
  set(*child, dotted_key.substr(dot + 1), std::move(value));
}

void apply_override(Document& document, const std::string& assignment) {
  const std::string option = "--set " + assignment;
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || equals == 0) throw InputError({option}, "expected key=value");
  const std::string key = assignment.substr(0, equals);
  try {
    toml::table parsed = parse_value(assignment.substr(equals + 1));
    set(document.root, key, std::move(*parsed.get("value")));
  } catch (const std::invalid_argument& error) {
    throw InputError({option}, error.what());
  }
  document.overrides[key] = option;
}

// Refuses unknown keys and fills defaults in, from the leaves up.
void resolve(Document& document, toml::node& node) {
  if (toml::array* list = node.as_array()) {
    for (toml::node& element : *list) resolve(document, element);
  }
  const auto found = document.tables.find(node.as_table());
  if (found == document.tables.end()) return;
  TableState& state = found->second;
  for (auto entry = state.table->begin(); entry != state.table->end();) {
    const std::string key(entry->first.str());
    if (!state.asked.contains(key)) document.refuse_unknown(state, key);
    resolve(document, entry->second);
    const toml::table* inner = entry->second.as_table();
    entry = inner != nullptr && inner->empty() ? state.table->erase(entry) : std::next(entry);
  }
  for (auto&& [key, value] : state.filled_in) state.table->insert_or_assign(key, value);
}

void flatten(const toml::node& node, const std::string& key, std::map<std::string, std::string>& settings) {
  const std::string prefix = key.empty() ? "" : key + ".";
  if (const toml::table* table = node.as_table()) {
    for (const auto& [inner, value] : *table) flatten(value, prefix + std::string(inner.str()), settings);
  } else if (const toml::array* list = node.as_array()) {
    for (std::size_t i = 0; i < list->size(); ++i)
      flatten(*list->get(i), prefix + std::to_string(i), settings);
  } else if (node.is_boolean()) {
    settings[key] = node.as_boolean()->get() ? "true" : "false";
  } else if (node.is_integer()) {
    settings[key] = std::to_string(node.as_integer()->get());
  } else {
    settings[key] = node.is_string() ? node.as_string()->get() : fmt::format("{}", node.value_or(0.0));
  }
}

}  // namespace

TableState& Document::state_of(toml::table& table, std::string prefix) {
  TableState& state = tables[&table];
  state.table = &table;
  state.prefix = std::move(prefix);
  return state;
}

const std::string* Document::override_of(const std::string& dotted_key) const {
  for (const auto& [key, option] : overrides) {
    if (dotted_key == key || dotted_key.starts_with(key + ".")) return &option;
  }
  return nullptr;
}

Location Document::locate(const std::string& dotted_key, const toml::node& node) const {
  if (const std::string* option = override_of(dotted_key)) return {*option};
  const std::size_t line = node.source().begin.line;
  // A table without a line was made for an override inside it, or stands for an absent one.
  const auto inside = overrides.lower_bound(dotted_key + ".");
  if (line == 0 && inside != overrides.end() && inside->first.starts_with(dotted_key + ".")) {
    return {inside->second};
  }
  return {path.string(), line};
}

void Document::refuse_unknown(const TableState& state, const std::string& key) const {
  throw InputError(locate(state.prefix + key, *state.table->get(key)),
                   fmt::format("unknown key '{}{}'{}", state.prefix, key,
                               suggest(key, {state.asked.begin(), state.asked.end()})));
}

ScenarioFile::ScenarioFile(const std::filesystem::path& path, const std::vector<std::string>& overrides)
    : document_(std::make_unique<Document>()) {
  document_->path = path;
  try {
    document_->root = toml::parse(read_text_file(path));
  } catch (const toml::parse_error& error) {
    throw InputError({path.string(), error.source().begin.line}, std::string(error.description()));
  }
  for (const std::string& assignment : overrides) apply_override(*document_, assignment);
}

ScenarioFile::~ScenarioFile() = default;

const std::filesystem::path& ScenarioFile::path() const { return document_->path; }

Section ScenarioFile::root() const { return {*document_, document_->state_of(document_->root, "")}; }

void ScenarioFile::finish() { resolve(*document_, document_->root); }

std::string ScenarioFile::resolved_toml() const {
  std::ostringstream text;
  text << toml::toml_formatter(document_->root, toml::format_flags::allow_unicode_strings) << '\n';
  return text.str();
}

std::map<std::string, std::string> ScenarioFile::settings() const {
  std::map<std::string, std::string> settings;
  flatten(document_->root, "", settings);
  for (const auto& [key, file] : document_->file_keys)
    settings[key] = "a file of " + document_->checksums[file].get();
  return settings;
}

const std::vector<std::string>& ScenarioFile::warnings() const { return document_->warnings; }

std::vector<InputFile> ScenarioFile::input_files() const {
  std::vector<InputFile> files;
  for (const auto& [file, checksum] : document_->checksums) files.push_back({file.string(), checksum.get()});
  return files;
}

}  // namespace ramulus
