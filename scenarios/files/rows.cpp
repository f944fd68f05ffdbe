#include "scenarios/files/rows.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <utility>

#include "scenarios/files/cell_text.hpp"

namespace ramulus {
namespace {

/// Throws InputError past `max_table_lines`.
std::size_t count_table_lines(std::string_view text, const std::string& source) {
  if (text.empty()) return 0;
  std::size_t lines = 1;
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {  // Without branches, so that it runs in vectors.
    lines += static_cast<int>(text[at] == '\n') |
             (static_cast<int>(text[at] == '\r') & static_cast<int>(text[at + 1] != '\n'));
  }
  if (lines > max_table_lines)
    throw InputError({source}, fmt::format("more than the limit of {} lines", max_table_lines));
  return lines;
}

}  // namespace

/// Feeds libcsv a line at a time, since it knows neither comments nor line numbers.
class Rows::Parser {
 public:
  explicit Parser(Rows& rows) : rows_(rows) {
    csv_init(&csv_, options);
    csv_set_delim(&csv_, static_cast<unsigned char>(rows.separator_));
    csv_set_blk_size(&csv_, std::size_t{1} << 16);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&csv_); }

  void parse(std::string_view text) {
    for (std::uint32_t number = 1; !text.empty(); ++number) {
      const std::string_view line = take_line(text);
      if (row_open_) {
        // Be strict inside a cell of several lines, or a stray quote would swallow rows up to the next one.
        csv_set_opts(&csv_, options | CSV_STRICT);
        feed_line(line);
        csv_set_opts(&csv_, options);
      } else if (is_comment_line(line)) {
        refuse_if_like_a_row(trim_cell(line), number);
        if (rows_.rows_.empty()) keep_comment(trim_cell(line).substr(1));
      } else {
        row_ = {.first_cell = cell_count(), .cells = 0, .line = number};
        feed_line(line);
        if (rows_.rows_.empty()) rows_.top_comment_.clear();
      }
    }
    if (row_open_) refuse_open_quote();
  }

 private:
  static constexpr unsigned char options = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;

  [[nodiscard]] std::uint32_t cell_count() const {
    return static_cast<std::uint32_t>(rows_.starts_.size() - 1);
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError({rows_.source_, row_.line}, cause);
  }
  [[noreturn]] void refuse_open_quote() const { refuse("a quote opens in this row and is not closed"); }

  void keep_comment(std::string_view comment) {
    constexpr std::size_t most_kept = 200;
    rows_.top_comment_ = comment;
    if (rows_.comments_.size() < most_kept) rows_.comments_.emplace_back(comment);
  }

  /// "#1,0.5,2" may be a row that was commented out, or one whose label is "#1".
  void refuse_if_like_a_row(std::string_view comment, std::uint32_t line) const {
    if (rows_.rows_.empty() || rows_.separator_ == ' ' || comment.size() < 2 || comment[1] == ' ') return;
    const std::size_t cells = std::ranges::count(comment, rows_.separator_) + 1;
    if (cells == 1 || cells != rows_.rows_.back().cells) return;
    throw InputError(
        {rows_.source_, line},
        fmt::format(
            "this could be a comment or a row: put a space after the {}, or quotes around the first cell",
            comment[0]));
  }

  void feed_line(std::string_view line) {
    if (rows_.separator_ == ' ') {
      // A spreadsheet takes such a line for one cell, and may save empty ones after it.
      untabbed_ = line.substr(0, line.find_last_not_of(",;") + 1);
      std::ranges::replace(untabbed_, '\t', ' ');
      line = untabbed_;
    }
    row_open_ = true;
    feed(line);
    feed("\n");
    if (row_.cells > max_table_columns)
      refuse(fmt::format("more than the limit of {} columns", max_table_columns));
    if (cell_count() > max_table_cells)
      refuse(fmt::format("more than the limit of {} cells", max_table_cells));
    if (!row_open_) finish_row();
  }

  void feed(std::string_view bytes) {
    const auto on_cell = [](void* data, std::size_t size, void* self) {
      static_cast<Parser*>(self)->add_cell(static_cast<const char*>(data), size);
    };
    const auto on_row = [](int, void* self) { static_cast<Parser*>(self)->row_open_ = false; };
    if (csv_parse(&csv_, bytes.data(), bytes.size(), on_cell, on_row, this) == bytes.size()) return;
    if (csv_error(&csv_) == CSV_EPARSE) refuse_open_quote();
    throw std::bad_alloc();
  }

  /// `data` is null if the cell is empty and unquoted.
  void add_cell(const char* data, std::size_t size) {
    if (row_.cells > max_table_columns) return;
    const std::string_view text = trim_cell({data, size});
    if (rows_.separator_ == ' ') {
      if (data == nullptr) return;
      const bool is_unit = text.starts_with('(') || text.starts_with('[');
      if (is_unit && row_.cells > 0) {  // "Time (s)" is one cell.
        rows_.characters_ += ' ';
        rows_.starts_.pop_back();
        --row_.cells;
      }
    }
    rows_.characters_ += text;
    rows_.starts_.push_back(static_cast<std::uint32_t>(rows_.characters_.size()));
    ++row_.cells;
  }

  void finish_row() {
    const bool blank = rows_.starts_[row_.first_cell] == rows_.starts_.back();
    if (blank) {
      rows_.starts_.resize(std::size_t{row_.first_cell} + 1);
    } else {
      rows_.rows_.push_back(row_);
    }
  }

  Rows& rows_;
  csv_parser csv_{};
  Row row_{};
  bool row_open_ = false;
  std::string untabbed_;
};

Rows::Rows(std::string_view text, char separator, std::string source)
    : source_(std::move(source)), separator_(separator) {
  rows_.reserve(count_table_lines(text, source_));
  characters_.reserve(text.size());
  Parser(*this).parse(text);
}

std::size_t Rows::width(std::size_t row) const {
  std::size_t count = cells(row);
  while (count > 0 && cell(row, count - 1).empty()) --count;
  return count;
}

void Rows::remove_if(const std::function<bool(std::size_t)>& unwanted) {
  std::size_t kept = 0;
  for (std::size_t row = 0; row < size(); ++row) {
    if (!unwanted(row)) rows_[kept++] = rows_[row];
  }
  rows_.resize(kept);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(),
                              std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

bool is_comment_line(std::string_view line) {
  if (line.size() == 5 && line.starts_with("sep=")) return true;
  line = trim_cell(line);
  return line.starts_with('%') || line.starts_with("```") ||
         (line.starts_with('#') && !starts_with_spreadsheet_error(line));
}

}  // namespace ramulus
