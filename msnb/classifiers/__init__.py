"""Single estimators."""
