"""Is the error real? Comparison, chance, learning curves, surrogates and doubtful labels."""
