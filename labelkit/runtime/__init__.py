"""Processes, clusters, the cache, scratch folders, locks, progress and errors."""
