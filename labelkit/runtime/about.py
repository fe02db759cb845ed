"""The version of labelkit, and of the output folders that it writes."""

VERSION = "0.2.0"
OUTPUT_FORMAT = 2
