"""A plot of one share against another, in SVG."""

from collections.abc import Iterable
from typing import NamedTuple

_WIDTH, _HEIGHT = 480, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 460, 12, 246
_TICKS = 5
# Each divides into ticks at whole percentages.
_FLOORS = (0.95, 0.9, 0.75, 0.5, 0.0)


class Plot(NamedTuple):
    """Both axes end at 100%. The upright one starts at ``floor``."""

    across: str
    up: str
    floor: float = 0.0

    def fitted_to(self, lowest: float) -> "Plot":
        return self._replace(floor=next(floor for floor in _FLOORS if floor <= lowest))

    def line(self, points: Iterable[tuple[float, float]], kind: str) -> str:
        places = " ".join(f"{self._x(x)},{self._y(y)}" for x, y in points)
        return f'<polyline class="{kind}" points="{places}"/>'

    def dot(self, x: float, y: float, radius: float, tip: str) -> str:
        return (
            f'<circle cx="{self._x(x)}" cy="{self._y(y)}" r="{radius:.1f}">'
            f"<title>{tip}</title></circle>"
        )

    def draw(self, marks: Iterable[str]) -> str:
        axes = []
        for tick in range(_TICKS + 1):
            x, y = tick / _TICKS, self.floor + (1 - self.floor) * tick / _TICKS
            axes += [
                self.line([(0, y), (1, y)], "grid"),
                f'<text x="{self._x(x)}" y="{_BOTTOM + 20}">{x:.0%}</text>',
                f'<text class="end" x="{_LEFT - 8}" y="{self._y(y) + 4:.1f}">{y:.0%}</text>',
            ]
        return (
            f'<svg class="plot" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
            f'aria-label="{self.up} against {self.across.lower()}">{"".join(axes)}'
            f'<text x="{self._x(0.5)}" y="{_HEIGHT - 5}">{self.across}</text>'
            f'<text transform="translate(12 {(_TOP + _BOTTOM) // 2}) rotate(-90)">{self.up}</text>'
            f"{''.join(marks)}</svg>"
        )

    def _x(self, share: float) -> float:
        return round(_LEFT + share * (_RIGHT - _LEFT), 1)

    def _y(self, share: float) -> float:
        return round(_BOTTOM - (share - self.floor) / (1 - self.floor) * (_BOTTOM - _TOP), 1)
