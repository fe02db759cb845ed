"""SZZ: the commits that introduced the bugs which fixes removed."""
