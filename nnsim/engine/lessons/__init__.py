"""Ways of presenting patterns other than one forward and one backward pass. The one training loop calls them."""
