"""The HTML of `sonopod report`."""
import base64
import io
import math
import warnings
from html import escape
from typing import Iterable, Sequence

from matplotlib.figure import Figure

from ._c import Array

PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 60em;
       margin: 2em auto; padding: 0 1em }}
h2 {{ margin-top: 1.8em; border-bottom: 1px solid #ccc }}
img {{ display: block; width: 100%; margin: .6em 0 }}
div {{ overflow-x: auto }}
table {{ border-collapse: collapse; margin: 1em 0; font-size: 14px;
         font-variant-numeric: tabular-nums }}
th, td {{ padding: .2em .6em; text-align: right; border-bottom: 1px solid #e4e4e4 }}
th {{ vertical-align: bottom }}
td {{ white-space: nowrap }}
th:first-child, td:first-child {{ text-align: left }}
pre {{ white-space: pre-wrap; overflow-wrap: anywhere; background: #f4f4f4; padding: .7em }}
@media print {{
  body {{ font-size: 10pt; margin: 0; padding: 0 }}
  div {{ overflow: visible }}
  table, pre {{ font-size: 8pt }}
  th, td {{ padding: .2em .4em }}
  h2 {{ margin-top: 1.2em }}
  h2, h2 + p, p:has(+ img), p:has(+ div) {{ break-after: avoid }}
  img, tr {{ break-inside: avoid }}
}}
</style></head><body>
<h1>{title}</h1>
{body}
</body></html>
"""


def page(title: str, body: str) -> str:
    return PAGE.format(title=escape(title), body=body)


def tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def span(time: Array) -> str:
    """From the first time to the last, to a thousandth of that."""
    decimals = max(3 - math.floor(math.log10(time[-1] - time[0] or 1)), 0)
    return f"{time[0]:.{decimals}f} to {time[-1]:.{decimals}f} s"


def sentence(line: str) -> str:
    """A paragraph of what a command printed."""
    return tag("p", line.replace("+-", "±").replace("uPa", "µPa").rstrip(".") + ".")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Its head is printed again on each page."""

    def line(kind: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(tag(kind, cell) for cell in cells)}</tr>\n"

    body = "".join(line("td", row) for row in rows)
    return f"<div><table><thead>{line('th', header)}</thead>{body}</table></div>"


def image(figure: Figure, description: str) -> str:
    data = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(data, format="png")
    text = base64.b64encode(data.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{text}">'
