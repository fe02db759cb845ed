"""From issues and messages to fixes, and from each fix to the fault that it mended."""

from labelkit.fixes.fix import Fix, FixedFile, fixed_files

__all__ = ["Fix", "FixedFile", "fixed_files"]
