"""The labellers, levels and formats by name. It imports nothing, so the command line lists them cheaply."""

LABELLERS = {
    "content": "labelkit.mining.labellers.content:content",
    "szz": "labelkit.mining.labellers.szz:szz",
    "time-window": "labelkit.mining.labellers.time_window:time_window",
    "affected-version": "labelkit.mining.labellers.affected_version:affected_version",
}
LEVELS = ("file", "method", "commit")
FORMATS = ("csv", "parquet")
