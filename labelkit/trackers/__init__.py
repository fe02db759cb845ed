"""Trackers and export files, all read into one `Issue`: all the issues, or a clear error."""

from labelkit.trackers.issue import Issue
from labelkit.trackers.issue_set import IssueSet, load_issues
from labelkit.trackers.registry import (
    KEYWORDS,
    PROJECT_KEYWORDS,
    SHARED_KEYWORDS,
    TrackerOptions,
    mention_finder,
)
from labelkit.trackers.tracker import Mention

__all__ = [
    "KEYWORDS",
    "PROJECT_KEYWORDS",
    "SHARED_KEYWORDS",
    "Issue",
    "IssueSet",
    "Mention",
    "TrackerOptions",
    "load_issues",
    "mention_finder",
]
