"""Results drawn with matplotlib and seaborn. Each function returns a Figure."""
