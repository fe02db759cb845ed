"""Writing output folders whole."""
