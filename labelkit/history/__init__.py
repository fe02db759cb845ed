"""git: objects, the commit graph, changes, releases and blame."""

from labelkit.history.changes import FileAt, FileChange
from labelkit.history.commits import Commit, CommitGraph
from labelkit.history.repository import Repository

__all__ = ["Commit", "CommitGraph", "FileAt", "FileChange", "Repository"]
