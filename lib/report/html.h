#pragma once

#include <span>
#include <string>
#include <vector>
#include "report/grid.h"

namespace causalgan {

struct Curve {
  std::string title;
  std::vector<std::pair<double, double>> points;  ///< step and value; one at least
};

/// A value's shares in one or two distributions.
struct Shares {
  std::string label;
  std::vector<double> shares;
};

/// One page without scripts or outside files, which reflows for a phone. Every string that it takes
/// is shown as text, except the SVG of `add_drawing`.
class HtmlPage {
 public:
  explicit HtmlPage(std::string_view title);

  void add_heading(std::string_view text);
  void add_text(std::string_view text);
  /// A box that stands out: in red if `is_alarm`.
  void add_notice(std::span<const std::string> lines, bool is_alarm);
  void add_facts(std::span<const std::pair<std::string, std::string>> facts);
  void add_drawing(std::string_view svg);
  void add_curves(std::span<const Curve> curves);
  /// A table with a bar for each of `names`.
  void add_shares(std::span<const std::string> names, std::span<const Shares> rows);
  /// Side by side where there is room.
  void add_panels(std::span<const Panel> panels);

  std::string text() const { return html_ + "</main></body></html>\n"; }

 private:
  std::string html_;
};

}  // namespace causalgan
