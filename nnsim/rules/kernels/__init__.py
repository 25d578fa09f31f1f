"""The compiled inner loops of the rules that add units."""
