"""Fully recurrent networks."""
