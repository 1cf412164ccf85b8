"""Seeded rain, made a batch at a time on the training device."""
