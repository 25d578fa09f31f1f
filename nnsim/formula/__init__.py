"""One language for activations, losses and optimisers: numpy code, traced once into a graph."""
