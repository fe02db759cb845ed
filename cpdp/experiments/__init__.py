"""The experiments: methods across projects, and cleaned against noisy labels."""
