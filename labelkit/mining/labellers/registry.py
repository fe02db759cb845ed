"""The labellers by name. It imports none of them, so the command line can list them at no cost."""

LABELLERS = {
    "content": "labelkit.mining.labellers.content:content",
    "szz": "labelkit.mining.labellers.szz:szz",
    "time-window": "labelkit.mining.labellers.time_window:time_window",
    "affected-version": "labelkit.mining.labellers.affected_version:affected_version",
}
