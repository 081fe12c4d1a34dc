# SPDX-License-Identifier: GPL-2.0
"""What the manual's pictures have in common."""

from html import escape


def label(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return (f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">'
            f"{escape(words, quote=False)}</text>")


def picture(width: int, height: int, parts: list[str]) -> str:
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                      'font-family="sans-serif" font-size="11">',
                      f'<rect width="{width}" height="{height}" fill="#fff"/>', *parts, "</svg>\n"])
