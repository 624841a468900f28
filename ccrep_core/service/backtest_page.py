"""A backtest as one HTML page that needs no script and no network."""

from collections.abc import Mapping, Sequence
from html import escape

from ccrep_core.service.backtesting import Backtest
from ccrep_core.service.wording import backtest_rows, backtest_summary

Points = Sequence[tuple[float, float]]

_SIDE, _LEFT, _TOP = 240, 52, 12
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1.5rem 0 }
th, td { padding: .3rem 1.5rem .3rem 0; text-align: left; border-bottom: 1px solid #8884 }
figure { display: inline-block; width: 320px; margin: 0 1rem 1rem 0; vertical-align: top }
figcaption { font-weight: 600 }
text { fill: currentColor; font-size: 12px }
polyline { fill: none; stroke-width: 2 }
.grid { stroke: #8883; stroke-width: 1 }
.even { stroke: #888; stroke-dasharray: 2 4; stroke-width: 1 }
.model { stroke: #2f7ed8; color: #2f7ed8 }
.baseline { stroke: #d9730d; color: #d9730d; stroke-dasharray: 6 3 }
"""


def backtest_page(result: Backtest, name: str) -> str:
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(name)}</title>',
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>',
        f"<h1>Defect risk in {escape(name)}</h1><p>{escape(backtest_summary(result))}</p>",
    ]
    if result.model and result.lines_added:
        parts.append('<table><tr><th><th class="model">ccrep<th class="baseline">Lines added')
        parts += ["<tr><td>" + "<td>".join(map(escape, row)) for row in backtest_rows(result)]
        parts.append("</table>")
        for unit in ("commits", "lines"):
            curves = {
                kind: [
                    (place / 20, share)
                    for place, share in enumerate(getattr(ranking, f"caught_by_{unit}"))
                ]
                for kind, ranking in (("baseline", result.lines_added), ("model", result.model))
            }
            parts.append(_plot(f"Defects caught, by {unit} read", f"{unit} read", "caught", curves))
        points = [(one.predicted, one.observed) for one in result.calibration]
        top = next(top for top in (0.2, 0.4, 0.6, 0.8, 1) if top >= max(map(max, points)))
        parts.append(_plot("Calibration", "predicted risk", "needed a fix", {"model": points}, top))
    return "\n".join(parts)


def _plot(title: str, across: str, up: str, curves: Mapping[str, Points], top: float = 1) -> str:
    def place(x: float, y: float) -> tuple[float, float]:
        return round(_LEFT + _SIDE * x / top, 1), round(_TOP + _SIDE * (1 - y / top), 1)

    def line(kind: str, points: Points) -> str:
        listed = " ".join("{},{}".format(*place(*point)) for point in points)
        return f'<polyline class="{kind}" points="{listed}"/>'

    shapes = []
    for tick in (top * quarter / 4 for quarter in range(5)):
        x, y = place(tick, tick)
        shapes += [
            line("grid", [(tick, 0), (tick, top)]),
            line("grid", [(0, tick), (top, tick)]),
            f'<text x="{x}" y="{_TOP + _SIDE + 16}" text-anchor="middle">{tick:.0%}</text>',
            f'<text x="{_LEFT - 5}" y="{y + 4}" text-anchor="end">{tick:.0%}</text>',
        ]
    x, y = place(top / 2, top / 2)
    shapes += [
        line("even", [(0, 0), (top, top)]),
        *(line(kind, points) for kind, points in curves.items()),
        f'<text x="{x}" y="{_TOP + _SIDE + 34}" text-anchor="middle">{across}</text>',
        f'<text transform="translate(12 {y}) rotate(-90)" text-anchor="middle">{up}</text>',
    ]
    picture = f'<svg viewBox="0 0 320 295" role="img" aria-label="{title}">{"".join(shapes)}</svg>'
    return f"<figure><figcaption>{title}</figcaption>{picture}</figure>"
