"""Result objects to HTML."""

from labelkit.results.base import Result

_WITHOUT_A_PAGE = ("szz", "clean", "explain")


def render_report(result: Result) -> str | None:
    """The result's page, or None for a command that has none."""
    if result.command in _WITHOUT_A_PAGE:
        return None
    from labelkit.report.pages import page_for
    from labelkit.report.rendering import render_page

    return render_page(result, page_for(result))
