"""``python -m humaine``."""

from humaine.cli import main

main()
