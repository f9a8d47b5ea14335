"""Notebooks to browsable reports."""

from msnb.reports._page import Page

__all__ = ["Page"]
