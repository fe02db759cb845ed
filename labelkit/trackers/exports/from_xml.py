"""Jira's XML export: RSS, with an item for each issue."""

import io
import re
from datetime import datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from labelkit.runtime.errors import InputError
from labelkit.trackers.causes import blamed_commits
from labelkit.trackers.dates import DateFormat, in_utc
from labelkit.trackers.issue import Issue, Source, expecting, names, optional, web_address
from labelkit.trackers.jira import CAUSE_LINK, jira_key

STARTS = "<"
_ADVICE = "Export it again from Jira's issue search, with Export > XML."
# XML forbids these, but Jira passes them on from pasted logs.
_CONTROL_CHARACTERS = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f]")
_UNRESOLVED_ID = "-1"


def read(path: Path, text: str, date_format: DateFormat) -> Source:
    issues, total = [], None
    with expecting(f"{path} is not an XML export of Jira's", _ADVICE):
        try:
            for _, element in iterparse(io.StringIO(_CONTROL_CHARACTERS.sub("", text))):
                if element.tag == "item":
                    issues.append(_issue(element))
                    element.clear()
                elif element.tag == "issue" and "total" in element.attrib:
                    total = int(element.attrib["total"])
        except ParseError as error:
            raise InputError(f"{path} is cut off, damaged or a web page ({error}). {_ADVICE}") from None
        except DefusedXmlException:
            raise InputError(f"{path} defines entities, which Jira's exports never do. {_ADVICE}") from None
        if element.tag != "rss":
            raise ValueError(f"it starts with <{element.tag:.40}>")
    return Source("xml", path.name, issues, total=total)


def _issue(item: Element) -> Issue:
    key, resolution = item.find("key"), item.find("resolution")
    if key is None:
        raise KeyError("key")
    unresolved = resolution is not None and resolution.get("id") == _UNRESOLVED_ID
    causes = [
        cause.text
        for links in item.iterfind("issuelinks/issuelinktype/*")
        if CAUSE_LINK.fullmatch(links.get("description", ""))
        for cause in links.iter("issuekey")
    ]
    description = re.sub(r"<[^<>]*>", " ", item.findtext("description", ""))
    return Issue(
        key=jira_key(key.text or ""),
        tracker="jira",
        created=_date(item.findtext("created")),
        resolved=_date(item.findtext("resolved")),
        updated=_date(item.findtext("updated")),
        affected=names([version.text for version in item.findall("version")]),
        fix_versions=names([version.text for version in item.findall("fixVersion")]),
        title=item.findtext("summary", "").strip(),
        url=web_address(item.findtext("link", "").strip()),
        kinds=optional(names, item.findtext("type")),
        resolution="" if unresolved else optional(str.strip, item.findtext("resolution")),
        status=optional(str.strip, item.findtext("status")),
        parent=optional(jira_key, item.findtext("parent")),
        id=key.get("id"),
        caused_by=names([*causes, *blamed_commits(description)]),
    )


def _date(text: str | None) -> datetime | None:
    return in_utc(parsedate_to_datetime(text)) if text and text.strip() else None
