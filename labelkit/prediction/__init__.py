"""Training, testing and ranking: what joins data sets and repositories to `cpdp`."""
