"""The version of labelkit, and of the output folders that it writes."""

VERSION = "0.1.0"
OUTPUT_FORMAT = 2
