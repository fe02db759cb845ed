"""Labels rated by people: the sample, their ratings, what those show, and the corrections that follow."""
