"""The picture of the observations' impacts."""

import numpy as np

from .._errors import Error
from .._stored import Source, opened
from ._drawing import Figure, Values, new_figure, values_of

MOST_TYPES = 30


def draw_impacts(sources: list[Source]) -> Figure:
    totals: dict[str, Values] = {}
    for source in sources:
        with opened(source) as dataset:
            types = dataset["types"]
            if "impact" not in types.variables:
                raise Error("a cycle has no impacts; analyse it with the settings under Impact")
            columns = np.transpose([values_of(types[name]) for name in ("impact", "used", "helpful")])
            for name, row in zip(types["name"][:], columns, strict=True):
                totals[name] = totals.get(name, 0) + row
    names = sorted((name for name in totals if totals[name][1]), key=lambda name: -abs(totals[name][0]))[:MOST_TYPES]
    names.sort(key=lambda name: -totals[name][0])
    impacts, used, helpful = np.reshape([totals[name] for name in names], (-1, 3)).T
    figure, (row,) = new_figure(1, 3, 1.5 + 0.3 * len(names))
    panels = {
        "Impact: negative helps": impacts,
        "Impact of one observation": impacts / used,
        "Helpful, in %": 100 * helpful / used,
    }
    for axes, (title, values) in zip(row, panels.items(), strict=True):
        axes.barh(range(len(names)), values, color=np.where(impacts > 0, "tab:red", "tab:blue"))
        axes.set_yticks(range(len(names)), names)
        axes.set(title=title)
    row[2].axvline(50, color="black", linestyle="--", linewidth=1)
    return figure
