"""Draws docs/images/error-by-tasks.svg from a backtest, and prints its figures."""

import math
from dataclasses import dataclass
from typing import Any

from common import ROOT, data_set, fewrun, print_table

BUDGETS = [1, 2, 5, 10, 20, 50, 100]
LABELLED_BUDGET = 20
MOST_POINTS = 20  # The top of the chart; a curve above it is cut off.
WIDTH, HEIGHT = 760, 400
LEFT, RIGHT, TOP, BOTTOM = 40, 730, 92, 346
# Mid-tones, with a contrast of about 4 to 1 on white and on near-black: a page's theme need not be
# the system's, so an image cannot know its background.
GREY, BLUE, ORANGE = "#747d89", "#2f7bea", "#c4650c"


@dataclass
class Curve:
    name: str
    flags: str
    colour: str
    dashes: str


CURVES = [
    Curve("Random tasks, plain score", "--method sample --select random", GREY, "2 6"),
    Curve("fewrun plan, then estimate", "--method auto --batch", ORANGE, "8 6"),
    Curve("fewrun run", "--method auto --per-dollar", BLUE, "none"),
]


def backtest(curve: Curve) -> Any:
    return fewrun(
        *("backtest", *data_set("openhands-swe-bench"), "--holdout", "rolling", "--no-traces"),
        *(*curve.flags.split(), "--budgets", ",".join(map(str, BUDGETS))),
    )


def x_of(tasks: int) -> float:
    return round(LEFT + 14 + (RIGHT - LEFT - 28) * math.log(tasks) / math.log(BUDGETS[-1]), 1)


def y_of(points: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * points / MOST_POINTS, 1)


def text(x: float, y: float, words: object, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{words}</text>'


def axes() -> list[str]:
    parts = []
    for points in range(0, MOST_POINTS + 1, 5):
        opacity = 0.22 if points else 0.7
        parts += [
            f'<path d="M{LEFT} {y_of(points)}H{RIGHT}" stroke="{GREY}" opacity="{opacity}"/>',
            text(LEFT - 10, y_of(points) + 5, points, 'text-anchor="end"'),
        ]
    parts += [text(x_of(tasks), BOTTOM + 22, tasks, 'text-anchor="middle"') for tasks in BUDGETS]
    return parts


def curve_parts(curve: Curve, errors: dict[int, float], place: int) -> list[str]:
    stroke = (
        f'fill="none" stroke="{curve.colour}" stroke-width="2.5" stroke-linecap="round" '
        f'stroke-linejoin="round" stroke-dasharray="{curve.dashes}"'
    )
    corners = [(x_of(tasks), y_of(error)) for tasks, error in errors.items()]
    line = "L".join(f"{x} {y}" for x, y in corners)
    key_y = TOP + 18 + 19 * place
    bold = f'fill="{curve.colour}" font-weight="600"'
    return [
        f'<g clip-path="url(#plot)" fill="{curve.colour}"><path d="M{line}" {stroke}/>',
        *(f'<circle cx="{x}" cy="{y}" r="3.5"/>' for x, y in corners),
        "</g>",
        f'<path d="M{RIGHT - 270} {key_y - 5}h26" {stroke}/>',
        text(RIGHT - 234, key_y, curve.name, bold),
        text(RIGHT, key_y, f"{errors[LABELLED_BUDGET]:.1f}", bold + ' text-anchor="end"'),
    ]


def picture(errors: list[dict[int, float]], tasks: int) -> str:
    title = "Error of the estimated SWE-bench Verified score, in points"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" font-size="14" fill="{GREY}" role="img" '
        'font-family="Inter, system-ui, -apple-system, Segoe UI, Roboto, sans-serif">',
        f"<title>{title}</title>",
        f'<clipPath id="plot"><rect y="{TOP - 5}" width="{WIDTH}" height="{HEIGHT}"/></clipPath>',
        text(12, 26, title, 'font-size="18" font-weight="600"'),
        text(
            12,
            49,
            "Mean over the agents of the OpenHands Index, each estimated from those dated earlier",
        ),
        *axes(),
        text((LEFT + RIGHT) / 2, BOTTOM + 45, f"Tasks run, of {tasks}", 'text-anchor="middle"'),
        text(RIGHT, TOP - 8, f"at {LABELLED_BUDGET} tasks", 'text-anchor="end" font-size="12"'),
    ]
    for place, (curve, by_budget) in enumerate(zip(CURVES, errors, strict=True)):
        parts += curve_parts(curve, by_budget, place)
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    results = [backtest(curve) for curve in CURVES]
    errors = [{row["budget"]: 100 * row["mae"] for row in result["rows"]} for result in results]
    path = ROOT / "docs/images/error-by-tasks.svg"
    path.parent.mkdir(exist_ok=True)
    path.write_text(picture(errors, results[0]["tasks"]))
    print_table(
        ["tasks", *(curve.name for curve in CURVES)],
        (
            [
                rows[0]["budget"],
                *(
                    f"{100 * one['mae']:.1f} ({one['coverage']:.0%}), ${one['cost_usd']:.0f}"
                    for one in rows
                ),
            ]
            for rows in zip(*(result["rows"] for result in results), strict=True)
        ),
    )


if __name__ == "__main__":
    main()
