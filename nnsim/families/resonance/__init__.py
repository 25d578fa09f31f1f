"""Adaptive resonance: ART1, ART2 and ARTMAP, which open a new class for a pattern that fits none."""
