"""The parts of a self-contained HTML report. Text that is passed in stays text."""

import base64
from html import escape
from typing import Any

_STYLE = """
body{font:16px/1.45 system-ui,sans-serif;margin:2rem auto;max-width:70rem;padding:0 1rem;color:#1c2430}
h1{margin-bottom:0;overflow-wrap:anywhere}h2{font-size:1.1rem}img{width:100%}
.figures,.pair{display:grid;gap:1rem;grid-template-columns:repeat(auto-fit,minmax(9rem,1fr))}
.pair{grid-template-columns:repeat(auto-fit,minmax(18rem,1fr))}
.figures div{background:#eef2f6;border-radius:.5rem;padding:.7rem}.figures b{display:block;font-size:1.5rem}
.wide{overflow-x:auto}table{border-collapse:collapse;white-space:nowrap}
td,th{padding:.3rem .8rem;border-bottom:1px solid #d5dbe3;text-align:right}
td:first-child,th:first-child{text-align:left}
"""


def page(title: str, body: str) -> str:
    """`body` is HTML."""
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>
<meta name="viewport" content="width=device-width,initial-scale=1"><style>{_STYLE}</style>
<h1>{escape(title)}</h1>{body}</html>
"""


def shown(value: str | float | None, unit: str = "", decimals: int = 1) -> str:
    if value is None:
        return "&ndash;"
    return f"{value:.{decimals}f}{unit}" if isinstance(value, float) else escape(f"{value}{unit}")


def table(title: str, heads: list[str], rows: list[list[Any]], decimals: int = 1) -> str:
    head = "".join(f"<th>{escape(name)}" for name in heads)
    body = "".join("<tr>" + "".join(f"<td>{shown(value, decimals=decimals)}" for value in row) for row in rows)
    return f'<h2>{escape(title)}</h2><div class="wide"><table><tr>{head}{body}</table></div>' if rows else ""


def image(content: bytes, kind: str, description: str) -> str:
    """`kind` is png or jpeg."""
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'
