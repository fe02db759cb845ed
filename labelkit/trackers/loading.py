"""From the user's options to the issues of every source that they name."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from labelkit.runtime.errors import InputError
from labelkit.trackers.addresses import bugzilla_address, github_address, jira_address
from labelkit.trackers.dates import DateFormat
from labelkit.trackers.exports import check_complete, read_export
from labelkit.trackers.issue import Source
from labelkit.trackers.issue_set import IssueSet, gather
from labelkit.trackers.options import TrackerOptions

if TYPE_CHECKING:
    from labelkit.trackers.servers.server import Server


def load_issues(options: TrackerOptions, origin_url: str | None = None) -> IssueSet:
    """All the issues, or an `InputError`. `origin_url` is the repository's, and tells an Apache project."""
    if not options.given:
        if options.bug_types or options.fixed_resolutions or options.date_format:
            raise InputError(
                "--bug-types, --fixed-resolutions and --date-format apply to issues, and no source of them "
                "is named. Add --jira-project, --github, --bugzilla-product or --issues."
            )
        return IssueSet()
    # Files and addresses are checked first, so that no mistake in them shows only after a long download.
    date_format = DateFormat.of(options.date_format)
    sources = [read_export(Path(file), date_format) for file in options.files]
    servers = _servers(options, origin_url, sources)
    with ExitStack() as downloads:
        for server in servers:
            from labelkit.trackers.servers.download import download

            sources.append(downloads.enter_context(download(server)))
        check_complete(sources)
        return gather(sources, options)


def _servers(options: TrackerOptions, origin_url: str | None, files: Sequence[Source]) -> list["Server"]:
    servers: list[Server] = []
    if options.jira_project is None and options.jira_url is not None:
        raise InputError("--jira-url needs the project's key too. Add --jira-project KEY.")
    if options.jira_project is not None:
        if address := jira_address(options.jira_project, options.jira_url, origin_url):
            from labelkit.trackers.servers.jira import Jira

            servers.append(Jira(address))
        else:
            _require_in_files(options.jira_project.strip().upper(), files)
    if options.github is not None:
        from labelkit.trackers.servers.github import GitHub

        servers.append(GitHub(github_address(options.github)))
    if options.bugzilla_url is not None or options.bugzilla_product is not None:
        from labelkit.trackers.servers.bugzilla import Bugzilla

        servers.append(Bugzilla(bugzilla_address(options.bugzilla_product, options.bugzilla_url)))
    return servers


def _require_in_files(project: str, files: Sequence[Source]) -> None:
    if not any(issue.key.startswith(f"{project}-") for file in files for issue in file.issues):
        raise InputError(
            f"Nothing tells which Jira holds {project}. Give its address with --jira-url URL or in JIRA_URL "
            "(for an Apache project: --jira-url https://issues.apache.org/jira), or an export with --issues."
        )
