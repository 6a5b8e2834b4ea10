"""Figures, the HTML page, and the folder that a run writes."""
