"""How a result shows itself in a notebook."""

import base64
import html
import importlib.util
import io
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result


def _table(rows: Mapping[str, object]) -> str:
    texts = {
        name: f"{value:.4g}" if isinstance(value, float) else str(value)
        for name, value in rows.items()
    }
    cells = (
        f"<tr><th>{html.escape(name)}</th><td>{html.escape(text)}</td></tr>"
        for name, text in texts.items()
    )
    return f"<table>{''.join(cells)}</table>"


def _picture(result: "Result") -> str:
    if not result.arrays or not importlib.util.find_spec("matplotlib"):
        return ""
    import matplotlib.pyplot as plt

    figure, png = result.plot(), io.BytesIO()
    figure.savefig(png, format="png", dpi=80)
    # The notebook would show an open figure a second time.
    plt.close(figure)
    encoded = base64.b64encode(png.getvalue()).decode()
    return f'<img alt="The result" src="data:image/png;base64,{encoded}">'


def as_html(result: "Result") -> str:
    title = type(result).__name__ + (", stopped early" if result.cancelled else "")
    arrays = {name: f"{array.dtype} {array.shape}" for name, array in result.arrays.items()}
    sections = {"Figures": result.figures, "Arrays": arrays, "Settings": result.settings}
    details = (
        f"<details><summary>{name}</summary>{_table(rows)}</details>"
        for name, rows in sections.items()
    )
    return f"<p><b>{html.escape(title)}</b></p>{_picture(result)}{''.join(details)}"
