"""The ways of deciding which units are buggy. Each is a function from a `Project` to `Label`s."""
