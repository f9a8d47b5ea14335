"""Choosing features: ranking, subset search and regions."""
