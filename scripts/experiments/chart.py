"""Draws TVD curves as SVG."""

WIDTH, HEIGHT = 640, 400
LEFT, RIGHT, TOP, BOTTOM = 60, 30, 20, 50
COLOURS = ("#0072b2", "#d55e00", "#009e73")

Curve = dict[int, float]


def draw_curves(curves: dict[str, Curve], marks: dict[str, Curve]) -> str:
    """Draws `curves` as lines, and the `marks` that have the same names as circles."""
    last = max(step for curve in curves.values() for step in curve)
    highest = max(tvd for curve in curves.values() for tvd in curve.values())
    tenths = max(int(highest * 10) + 1, 3)

    def x(step: float) -> float:
        return round(LEFT + (WIDTH - LEFT - RIGHT) * step / last, 1)

    def y(tvd: float) -> float:
        return round(HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * tvd * 10 / tenths, 1)

    def text(left: float, top: float, anchor: str, words: object, colour: str = "#222") -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
        f' width="{WIDTH}" font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        text(x(last / 2), HEIGHT - 10, "middle", "step"),
        text(4, y(tenths / 20) + 4, "start", "TVD"),
    ]
    for level in (tenth / 10 for tenth in range(tenths + 1)):
        parts.append(f'<path d="M{x(0)} {y(level)}H{x(last)}" stroke="#ddd"/>')
        parts.append(text(LEFT - 6, y(level) + 4, "end", level))
    for step in range(0, last + 1, 1000 * max(last // 6000, 1)):
        parts.append(text(x(step), HEIGHT - BOTTOM + 18, "middle", f"{step:,}"))
    for line, ((name, curve), colour) in enumerate(zip(curves.items(), COLOURS, strict=True)):
        points = " ".join(f"{x(step)},{y(tvd)}" for step, tvd in curve.items())
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        parts += [
            f'<circle cx="{x(step)}" cy="{y(tvd)}" r="4" fill="#fff" stroke="{colour}"/>'
            for step, tvd in marks[name].items()
            if step <= last
        ]
        parts.append(text(x(last), TOP + 18 * (line + 1), "end", name, colour))
    parts.append(text(x(last), TOP + 18 * (len(curves) + 1), "end", "circles: the authors' logs"))
    return "\n".join([*parts, "</svg>", ""])
