"""Mining many projects into one data set."""
