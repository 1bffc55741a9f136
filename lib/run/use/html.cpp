#include "causalgan/run/use/html.h"
#include <fmt/format.h>
#include <algorithm>
#include "causalgan/core/hash.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

constexpr std::string_view kStyle = R"css(
body { margin: 0; color: #1c1e21; background: #fff; font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
main { max-width: 60rem; margin: auto; padding: 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
figure { margin: 0 }
figcaption { font-weight: 600; font-size: .9rem }
.notice { margin: 1rem 0; padding: .1rem 1rem; border-left: 4px solid #2563eb; background: #eff4ff }
.alarm { border-color: #c2410c; background: #fff4ed }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1rem }
dt { color: #555 } dd { margin: 0 }
.drawing { text-align: center } .drawing svg { max-width: 100%; height: auto }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 15rem), 1fr)); gap: 1rem; margin: 1rem 0 }
.panels { grid-template-columns: repeat(auto-fit, minmax(min(100%, 10rem), 1fr)) }
.panels img { width: 100%; image-rendering: pixelated }
.panels figure { display: grid; grid-row: span 2; grid-template-rows: subgrid; gap: .2rem; align-items: end }
.curve text { font-size: 11px; fill: #555 }
table { width: 100%; border-collapse: collapse; table-layout: fixed; font-size: .9rem }
th { text-align: left } td, th { padding: .15rem .4rem .15rem 0 }
td + td { border-right: .4rem solid #fff; font-variant-numeric: tabular-nums; background: linear-gradient(#bfd3ff, #bfd3ff) 0 50% / var(--share) 70% no-repeat }
.texts { table-layout: auto; overflow-wrap: normal } .texts td { background: none; border-top: 1px solid #eee }
.wide { overflow-x: auto } .wide img { max-width: 100% }
)css";

std::string curve_svg(const Curve& curve) {
  constexpr std::size_t kMostPoints = 400;
  const auto [low, high] =
      std::ranges::minmax(curve.points, {}, [](const auto& point) { return point.second; });
  const double last = std::max(curve.points.back().first, 1e-9);
  const std::size_t stride = curve.points.size() / kMostPoints + 1;
  std::string points;
  for (std::size_t i = 0; i < curve.points.size(); i += stride) {
    const auto& [step, value] = curve.points[i];
    const double height =
        high.second > low.second ? (value - low.second) / (high.second - low.second) : 0.5;
    points += fmt::format("{:.1f},{:.1f} ", 50 + 200 * step / last, 108 - 100 * height);
  }
  return fmt::format(
      R"svg(<svg class="curve" viewBox="0 0 256 128" role="img"><path d="M50 8V108H250" fill="none" stroke="#bbb"/>)svg"
      R"svg(<polyline points="{}" fill="none" stroke="#2563eb" stroke-width="1.5" stroke-linejoin="round"/>)svg"
      R"svg(<g text-anchor="end"><text x="46" y="14">{:.3g}</text><text x="46" y="110">{:.3g}</text><text x="250" y="123">{} {:.0f}</text></g></svg>)svg",
      points, high.second, low.second, xml_text(curve.unit), last);
}

}  // namespace

HtmlPage::HtmlPage(std::string_view title)
    : html_(fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head>
<body><main><h1>{0}</h1>
)",
                        xml_text(title), kStyle)) {}

void HtmlPage::add_heading(std::string_view text) {
  html_ += fmt::format("<h2>{}</h2>\n", xml_text(text));
}

void HtmlPage::add_text(std::string_view text) {
  html_ += fmt::format("<p>{}</p>\n", xml_text(text));
}

void HtmlPage::add_notice(std::span<const std::string> lines, bool is_alarm) {
  if (lines.empty()) return;
  html_ += fmt::format(R"(<div class="notice{}">)", is_alarm ? " alarm" : "");
  for (const std::string& line : lines) add_text(line);
  html_ += "</div>\n";
}

void HtmlPage::add_facts(std::span<const std::pair<std::string, std::string>> facts) {
  html_ += "<dl>";
  for (const auto& [name, value] : facts)
    html_ += fmt::format("<dt>{}</dt><dd>{}</dd>", xml_text(name), xml_text(value));
  html_ += "</dl>\n";
}

void HtmlPage::add_drawing(std::string_view svg) {
  html_ += fmt::format(R"(<div class="drawing">{}</div>)", svg);
}

void HtmlPage::add_curves(std::span<const Curve> curves) {
  html_ += R"(<div class="grid">)";
  for (const Curve& curve : curves)
    html_ += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", xml_text(curve.title),
                         curve_svg(curve));
  html_ += "</div>\n";
}

void HtmlPage::add_shares(std::span<const std::string> names, std::span<const Shares> rows) {
  html_ += R"(<table><tr><th style="width: 42%"></th>)";
  for (const std::string& name : names) html_ += fmt::format("<th>{}</th>", xml_text(name));
  for (const auto& [label, shares] : rows) {
    html_ += fmt::format("</tr>\n<tr><td>{}</td>", xml_text(label));
    for (const double share : shares)
      html_ += fmt::format(R"(<td style="--share: {:.1f}%">{:.3f}</td>)", 100 * share, share);
  }
  html_ += "</tr></table>\n";
}

void HtmlPage::add_table(std::span<const std::vector<std::string>> rows) {
  html_ += R"(<div class="wide"><table class="texts">)";
  for (const char* tag = "th"; const std::vector<std::string>& row : rows) {
    html_ += "<tr>";
    for (const std::string& cell : row) html_ += fmt::format("<{0}>{1}</{0}>", tag, xml_text(cell));
    html_ += "</tr>\n";
    tag = "td";
  }
  html_ += "</table></div>\n";
}

void HtmlPage::add_image(std::string_view png, std::string_view description) {
  html_ += fmt::format(R"(<p class="wide"><img alt="{}" src="data:image/png;base64,{}"></p>)",
                       xml_text(description), base64(png));
}

void HtmlPage::add_panels(std::span<const Panel> panels) {
  html_ += R"(<div class="grid panels">)";
  for (const Panel& panel : panels) {
    html_ += fmt::format(
        R"(<figure><figcaption>{0}</figcaption><img alt="{0}" src="data:image/png;base64,{1}"></figure>)",
        xml_text(panel.caption), base64(encode_png(draw_tiles(panel))));
  }
  html_ += "</div>\n";
}

}  // namespace causalgan
