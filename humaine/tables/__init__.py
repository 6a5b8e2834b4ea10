"""Files to frames, frames to files, and the matching of labels."""
