"""Photos and video: reading them, and writing them back with all that was not rain."""
