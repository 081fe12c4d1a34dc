# SPDX-License-Identifier: GPL-2.0
"""Draws the trampolines and sites of a trace that poketrace timeline wrote, for the README."""

from typing import Any

from .svg import label, picture

LEFT, WIDTH, TOP, ROW = 190, 600, 46, 24
COLOURS = {"trampoline": "#d9822b", "site": "#1f6fb2"}


def draw(trace: dict[str, Any]) -> str:
    events = trace["traceEvents"]
    kinds = {each["pid"]: each["args"]["name"] for each in events if each["name"] == "process_name"}
    shown = [each for each in events if each["ph"] != "M" and kinds.get(each["pid"]) in COLOURS]
    tracks = {each["tid"]: each["args"]["name"].split(" at ")[0] for each in events
              if each["name"] == "thread_name" and kinds[each["pid"]] in COLOURS}
    start = min(each["ts"] for each in shown)
    span = max(each["ts"] + each.get("dur", 0) for each in shown) - start
    height = TOP + ROW * len(tracks) + 10
    parts = [label(10, 16, "Bars are lives and attachments; ticks are changes in a trampoline")]
    for x in range(0, WIDTH + 1, WIDTH // 4):
        parts += [f'<path d="M{LEFT + x} {TOP - 6}V{height - 8}" stroke="#ccc"/>',
                  label(LEFT + x, TOP - 10, f"{x / WIDTH * span / 1000:.0f} ms", "middle")]
    parts += [label(LEFT - 8, TOP + row * ROW + 13, name, "end")
              for row, name in enumerate(tracks.values())]
    for event in sorted(shown, key=lambda each: str(each["ph"])):
        left = LEFT + (event["ts"] - start) / span * WIDTH
        y, length = TOP + list(tracks).index(event["tid"]) * ROW, event.get("dur", 0) / span * WIDTH
        if event["ph"] == "i":
            parts.append(f'<path d="M{left:.0f} {y - 2}v{ROW - 2}" stroke="#222"/>')
            continue
        colour = COLOURS[kinds[event["pid"]]]
        parts.append(f'<rect x="{left:.0f}" y="{y}" width="{max(length, 1):.0f}" '
                     f'height="{ROW - 6}" fill="{colour}"/>')
        if kinds[event["pid"]] == "site":
            parts.append(label(left + length + 6, y + 13, f"calls {event['name']}", colour=colour))
    return picture(LEFT + WIDTH + 30, height, parts)
