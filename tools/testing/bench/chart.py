# SPDX-License-Identifier: GPL-2.0
"""A bar chart of ratios, on a logarithmic scale."""

import math

from boot.svg import label, picture

LEFT, DECADE, TOP, BAR, GAP, DECADES = 230, 100, 56, 11, 8, 5
# Where the bars start. One for a ratio below 1 goes to the left.
EVEN = LEFT + 70
COLOURS = ("#1f6fb2", "#d9822b")


def draw(ratios: dict[str, dict[str, float]]) -> str:
    """Takes, for each architecture, the ratio of each kind of work."""
    titles = list(dict.fromkeys(title for series in ratios.values() for title in series))
    pitch = BAR * len(ratios) + GAP
    width, height = EVEN + DECADES * DECADE + 20, TOP + pitch * len(titles) + 8
    parts = [label(10, 20, "Stock ftrace's cost over poketrace's; longer is better")]

    for decade in range(DECADES):
        x = EVEN + decade * DECADE
        parts += [f'<path d="M{x} {TOP - 6}V{height - 8}" stroke="#ccc"/>',
                  label(x, TOP - 12, f"{10 ** decade:,}x", "middle")]
    parts += [label(LEFT - 8, TOP + (row + 0.5) * pitch, title, "end")
              for row, title in enumerate(titles)]

    for index, (arch, series) in enumerate(ratios.items()):
        parts.append(label(EVEN + 3 * DECADE + 70 * index, 20, f"■ {arch}", colour=COLOURS[index]))
        for title, ratio in series.items():
            y, length = TOP + titles.index(title) * pitch + index * BAR, math.log10(ratio) * DECADE
            parts += [f'<rect x="{EVEN + min(length, 0):.0f}" y="{y}" width="{abs(length):.0f}" '
                      f'height="{BAR - 1}" fill="{COLOURS[index]}"/>',
                      label(EVEN + max(length, 0) + 4, y + BAR - 2,
                            f"{ratio:,.{(ratio < 100) + (ratio < 1)}f}", colour=COLOURS[index])]
    return picture(width, height, parts)
