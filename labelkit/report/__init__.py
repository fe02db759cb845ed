"""Result objects to HTML."""

from labelkit.results.base import Result

_WITHOUT_A_PAGE = ("szz", "clean", "explain")


def render_report(result: Result) -> str | None:
    """The result's page, or None for a command that has none."""
    if result.command in _WITHOUT_A_PAGE:
        return None
    if result.command == "validate":
        from labelkit.report.rating import rating_page
        from labelkit.results.validate import SampleResult

        return rating_page(result) if isinstance(result, SampleResult) else None
    from labelkit.report.pages import page_for
    from labelkit.report.rendering import render_page

    return render_page(result, page_for(result))
