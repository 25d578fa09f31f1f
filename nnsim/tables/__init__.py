"""Tables, and the recipe that turns their rows into patterns and outputs into answers."""
