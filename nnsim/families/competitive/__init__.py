"""Kohonen maps, counterpropagation and vector quantisers."""
