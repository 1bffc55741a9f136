#pragma once

#include <span>
#include <string>
#include <vector>
#include "causalgan/image/figures/grid.h"
#include "causalgan/run/store/curves.h"

namespace causalgan {

/// A row of a table: the share that one value has in each of one or two distributions.
struct Shares {
  std::string label;
  std::vector<double> shares;
};

/// Builds one HTML page that needs no scripts or outside files, and reflows for a phone. Every
/// string that it takes is escaped and shown as text, except the SVG of `add_drawing`.
class HtmlPage {
 public:
  explicit HtmlPage(std::string_view title);

  void add_heading(std::string_view text);
  void add_text(std::string_view text);
  /// Adds a box that stands out from the text. The box is red if `is_alarm`.
  void add_notice(std::span<const std::string> lines, bool is_alarm);
  void add_facts(std::span<const std::pair<std::string, std::string>> facts);
  void add_drawing(std::string_view svg);
  void add_curves(std::span<const Curve> curves);
  /// Adds a table with a column for each of `names`, in which each share is drawn as a bar.
  void add_shares(std::span<const std::string> names, std::span<const Shares> rows);
  /// Adds a table of texts, whose first row is its header.
  void add_table(std::span<const std::vector<std::string>> rows);
  void add_image(std::string_view png, std::string_view description);
  /// Adds panels of images, which stand side by side where there is room.
  void add_panels(std::span<const Panel> panels);

  std::string text() const { return html_ + "</main></body></html>\n"; }

 private:
  std::string html_;
};

}  // namespace causalgan
