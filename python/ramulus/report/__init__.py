"""Draws a run or a batch: a page of figures, and each figure as a file with its numbers beside it."""

from ramulus.report.files import Report, write_report

__all__ = ["Report", "write_report"]
