"""Pages and error responses."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from humaine.study.web.markdown import rendered

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"rater_id": None, "source": None}  # of a page that is nobody's own
_TEMPLATES.filters["markdown"] = rendered
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["chance"] = lambda p: "<1%" if p < 0.01 else ">99%" if p > 0.99 else f"{p:.0%}"
_TEMPLATES.filters["moment"] = lambda at: f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}}
_HEADERS[503] = {"Retry-After": "2"}


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    html = _TEMPLATES.get_template(template).render(study=request.app.state.study, **values)
    return HTMLResponse(html, status, _HEADERS.get(status))


def go_to(address: str) -> Response:
    return RedirectResponse(address, 303)


def refused(request: Request, status: int, message: str, passing: bool = False) -> Response:
    """An error, as JSON for programs and as a page for people. One that is `passing` reloads."""
    path = request.scope["path"]
    if path.startswith("/api") or path.endswith("/messages"):
        return JSONResponse({"detail": message}, status, _HEADERS.get(status))
    if status == 401:
        return page(request, "sign_in.html", status, message=message)
    # An address is the visitor's to make up, so the way back is never copied from it unchecked.
    key = request.path_params.get("key", "")
    back = f"/p/{key}" if key.isalnum() and status not in (404, 429, 503) else None
    back = "/dashboard" if path.startswith("/dashboard/") else back
    values = {"message": message, "back": back, "again": status > 428, "passing": passing}
    return page(request, "notice.html", status, **values)


def remember(request: Request, response: Response, name: str, value: str, **options: Any) -> None:
    """Set a cookie that scripts cannot read, and that keeps to TLS if it came by TLS."""
    response.set_cookie(name, value, httponly=True, secure=request.url.scheme == "https", **options)
